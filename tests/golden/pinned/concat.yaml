records:
  train:
    count: 198
    first: '{"tokens": {"uint16": [17, 4, 5, 6, 58, 58, 119, 58, 62, 63, 17, 23, 31, 31, 4, 5, 6, 58, '
    content: dd45d1e2edd87d40d3cc
    order: ec9ea604d209f0ab315d
counts:
  train:
    all: 282 read, 281 documents, 1 empty
    sources:
      web: 202 read, 201 documents, 1 empty
      train: 80 read, 80 documents
origins:
  train:
    0:
    - Tokens 0-2 from web.jsonl, line 156 (source web)
    - Tokens 3-15 from web.jsonl, line 157 (source web)
    - Tokens 16-46 from web.jsonl, line 158 (source web)
    - Tokens 47-47 from web.jsonl, line 159 (source web)
    65:
    - Tokens 0-47 from copies/train.jsonl, line 66 (source train)
    66:
    - Tokens 0-29 from copies/train.jsonl, line 20 (source train)
    - Tokens 30-47 from copies/train.jsonl, line 21 (source train)
    129:
    - Tokens 0-20 from web.jsonl, line 105 (source web)
    - Tokens 21-47 from web.jsonl, line 106 (source web)
    130:
    - Tokens 0-15 from copies/train.jsonl, line 54 (source train)
    - Tokens 16-32 from copies/train.jsonl, line 55 (source train)
    - Tokens 33-47 from copies/train.jsonl, line 56 (source train)
    197:
    - Tokens 0-38 from copies/train.jsonl, line 63 (source train)
    - Tokens 39-47 from copies/train.jsonl, line 64 (source train)
shards:
  train:
    npz:
    - 66 7bd202654ec88987a0ba5208f9c6703d0d9667aa5c18031c21f5e70e56999706
    - 64 52af02cd203cd91e427de58e9830685a9fc49189eb066ffa7888fd7a44421cc7
    - 68 b40daad515e740e7f5d7174c056205fe7837bb1c659e83838609d0ebff7123ec
    lmdb:
    - 66 bf4ce999ee899109900565e916836799d0c8720e4fc77b670b99c3a832313cf5
    - 64 25b3257f96a983c3f26c551985524a1b7aef863bf0d26b9dd1a891141d8e3d63
    - 68 30a2e54a12558f6b88ef212252032dbb8dc68068d3638058cdb7fcad354f743b
    mds:
    - 66 34b3977a89e50ca1514763a1827bacf63462661616d75476fe097aef7d9306df
    - 64 da89a939aacfafad24484896d4cc2b7169e01555c4e34f8d13aedad2f5326edb
    - 68 0d04922b31e0a194f6a4e16b79428dcb1e5deb9a1d1942e2da8f80d20914d644
    litdata:
    - 66 15920650ed1e35dcb61d794ce5ac473acd59344e3a3169125673e1868321c960
    - 64 d55588448bb9c61485006d2182d9ae271fad36ec65d29a3fa65cc3a61c84fbe0
    - 68 10369d6170109c9df106fdb0837291e95b67c764d0b97981b767bb671e704506
streams: {}
