records:
  train:
    count: 175
    first: '{"input_ids": {"int32": [359, 289, 289, 344, 293, 359, 348, 357, 310, 353, 311, 358, 359, '
    content: 91689431337778679ddf
    order: ac04a66c92ebe8888122
  validation:
    count: 45
    first: '{"input_ids": {"int32": [359, 289, 289, 344, 291, 264, 281, 359, 308, 357, 307, 338, 358, '
    content: 6bba543f077cfebfb616
    order: 564815c50727e23c7975
counts:
  train:
    all: 223 read, 192 documents, 30 duplicate, 1 empty
    sources:
      web: 158 read, 157 documents, 1 empty
      train: 65 read, 35 documents, 30 duplicate
  validation:
    all: 59 read, 49 documents, 10 duplicate
    sources:
      web: 44 read, 44 documents
      train: 15 read, 5 documents, 10 duplicate
origins:
  train:
    0:
    - Tokens 0-29 from web.jsonl, line 1 (source web)
    - Tokens 30-63 from web.jsonl, line 43 (source web)
    70:
    - Tokens 0-63 from web.jsonl, line 99 (source web)
    71:
    - Tokens 0-63 from web.jsonl, line 102 (source web)
    140:
    - Tokens 0-39 from web.jsonl, line 197 (source web)
    141:
    - Tokens 0-46 from copies/train.jsonl, line 31 (source train)
    - Tokens 47-63 from copies/train.jsonl, line 43 (source train)
    174:
    - Tokens 0-41 from copies/train.jsonl, line 69 (source train)
  validation:
    0:
    - Tokens 0-24 from web.jsonl, line 4 (source web)
    - Tokens 25-63 from web.jsonl, line 56 (source web)
    16:
    - Tokens 0-63 from web.jsonl, line 87 (source web)
    17:
    - Tokens 0-58 from web.jsonl, line 104 (source web)
    - Tokens 59-62 from web.jsonl, line 117 (source web)
    39:
    - Tokens 0-16 from web.jsonl, line 199 (source web)
    - Tokens 17-56 from web.jsonl, line 202 (source web)
    40:
    - Tokens 0-19 from copies/train.jsonl, line 37 (source train)
    - Tokens 20-56 from copies/train.jsonl, line 38 (source train)
    44:
    - Tokens 0-63 from copies/train.jsonl, line 65 (source train)
shards:
  train:
    mds:
    - 71 2753042c01af258a94fd3dfc3e17dde212d415079474738abd84ae669b9f4a1d
    - 70 660e4ce280f2215ea9fad2168382596d2162f6a1c30e85157df67314302fea61
    - 34 0b24c855316e427476a108dd582c748bea192355d236fde4cf3ef86e2774edbd
    lmdb:
    - 71 99cedb396188f77305b467b5386e27a62cc8c44d4d1475c935853f1e14d506df
    - 70 7083c190666940dc0d0169b2ebcaf200ecb067fbd814816f6d1243255a8322e9
    - 34 6c0b0ed9044e4a00846054df503ba6f4b450cb0589747df7f0393cf1e71658b8
  validation:
    mds:
    - 17 1f597680b77d4d257e8b7bcbc6161fa3aac7bd68fdda86b69857e0c3bf9ceeee
    - 23 f1b4688cfeb2c76566b091ea076d88eac07549b5029315ec2a75bf72aebcb844
    - 5 ef085ed86f66a6a103516a330eead24abee66d6f668b4f3de30abf7a5a73b723
    lmdb:
    - 17 5ce61c4201ff1daedfa9a0b77bae172c5cd5c5c5556985aac225f7dbc84a42ff
    - 23 af2e7abc06935f4fa582cddfa1f067e5f84cc55d8e13c6157a667ebc863e6307
    - 5 d0e4fa22e5180d8008d9640a1aff7c00ad783f3a90024141b2ac11fc30816163
streams:
  weights:
    before: 7ed68ef2ce2cf9c7867c
    state:
      version: 1
      data: c458202f0bcd73caa28c
      seed: 0
      epoch: 1
      world_size: 1
      batch_size: 4
      weights:
        web: 0.3
        train: 0.7
      remainder: fill
      buffer_size: 256000000
      in_groups_for_s3: false
      step: 5
    after: 704e38ee3157b7be3510
  windows:
    before: 8808a86d4b7ba3081c7b
    state:
      version: 1
      tokens: 11200
      length: 100
      batch_size: 2
      seed: 0
      step: 5
    after: 06fb03304595341d33a2
