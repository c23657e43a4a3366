"""All that knows Snakemake. Only `internals` touches Snakemake's own objects."""
