# The libraries that jobs import, for `--sdm conda`. Shardsmith itself is loaded from where it is installed.
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - pip:
      - botocore>=1.36
      - huggingface_hub>=0.30
      - isal>=1.7
      - lmdb>=3
      - markupsafe>=2
      - msgpack>=1
      - numpy>=2
      - pillow>=10
      - protobuf>=5
      - pyarrow>=21
      - requests>=2.31
      - sentencepiece>=0.2.3
      - tokenizers>=1
      - xxhash>=3
      - zstandard>=0.23
