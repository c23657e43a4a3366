records:
  train:
    count: 34
    first: '{"input_ids": {"int32": [380, 117, 115, 101, 114, 10, 82, 111, 112, 101, 32, 99, 97, 112, '
    content: 48bef3beb6f8a31fe4a9
    order: 5b357dc68abafe02288a
  validation:
    count: 7
    first: '{"input_ids": {"int32": [380, 117, 115, 101, 114, 10, 87, 275, 116, 101, 114, 271, 275, 10'
    content: 8549d638757bc75ae8d0
    order: 2a47652cb93a553caa2d
counts:
  train:
    all: 59 read, 34 documents, 2 duplicate, 23 overlong
    sources:
      chats: 45 read, 27 documents, 18 overlong
      sharegpt: 14 read, 7 documents, 2 duplicate, 5 overlong
  validation:
    all: 8 read, 7 documents, 1 duplicate
    sources:
      chats: 7 read, 7 documents
      sharegpt: 1 read, 0 documents, 1 duplicate
origins:
  train:
    0:
    - From chats.jsonl, line 1 (source chats)
    14:
    - From chats.jsonl, line 27 (source chats)
    15:
    - From chats.jsonl, line 30 (source chats)
    26:
    - From chats.jsonl, line 48 (source chats)
    27:
    - From sharegpt.json, record 6 (source sharegpt)
    33:
    - From sharegpt.json, record 15 (source sharegpt)
  validation:
    0:
    - From chats.jsonl, line 15 (source chats)
    2:
    - From chats.jsonl, line 25 (source chats)
    3:
    - From chats.jsonl, line 28 (source chats)
    6:
    - From chats.jsonl, line 51 (source chats)
shards:
  train:
    mds:
    - 15 ca9b6a72cc58a5f3bf8f249f8b506d8d91451bc54b6e9d454063dc09fb5c7993
    - 12 05eb49fed1d26ed1172b82c56ef4c53728f8093bef2f8dba06252faaa7ac9728
    - 7 2c677cf55df59999bcb26aa86d552309f75569d0078526d17e910b7d82b749d5
  validation:
    mds:
    - 3 3dd77bdb0b89c9cdb52eaaaca5b64a8e48e6e5f94b2df565724e03eefb18e433
    - 4 cd89a1e04893878df69c3fa8e6c30e7fb00e733831efe4fafbe4d0498e145e8d
streams: {}
