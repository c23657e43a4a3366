# The libraries that a job can import, for `--sdm conda`. Shardsmith itself is loaded from where it is installed.
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - pip:
      - botocore>=1.36
      - chardet>=7.8
      - huggingface_hub>=0.30
      - isal>=1.4
      - jinja2>=3.1.6
      - lmdb>=1.4.1
      - msgpack>=1.0.5
      - numpy>=2
      - pandas>=2.2.2
      - pillow>=9.3
      - protobuf>=4.22
      - py3langid>=0.4
      - pyarrow>=19
      - pydantic>=2.11
      - pyyaml>=6
      - sentencepiece>=0.2.0
      - tiktoken>=0.12
      - tokenizers>=0.22
      - warcio>=1.7.4
      - xxhash>=3.2
      - zstandard>=0.19
