usage:
  mandatory-flags:
    desc: The workflow needs the Python package `shardsmith` of the same release beside Snakemake. See config/README.md.
    flags: []
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
