records:
  train:
    count: 131
    first: '{"tokens": {"uint16": [370, 115, 32, 99, 97, 370, 274, 46, 10, 76, 97, 110, 116, 101, 114,'
    content: 17bdd7c887317158f66f
    order: 0bc8d716533c9c33deda
counts:
  train:
    all: 292 read, 246 documents, 40 duplicate, 6 mixture
    sources:
      web-tokens: 281 read, 241 documents, 40 duplicate
      more-pages: 11 read, 5 documents, 6 mixture
origins:
  train:
    0:
    - Tokens 0-127 from more-pages.jsonl, line 6 (source more-pages)
    44:
    - Tokens 0-8 from web-tokens (train), record 43 (source web-tokens)
    - Tokens 9-72 from web-tokens (train), record 44 (source web-tokens)
    - Tokens 73-86 from web-tokens (train), record 45 (source web-tokens)
    - Tokens 87-111 from web-tokens (train), record 46 (source web-tokens)
    - Tokens 112-127 from web-tokens (train), record 47 (source web-tokens)
    45:
    - Tokens 0-49 from web-tokens (train), record 47 (source web-tokens)
    - Tokens 50-70 from web-tokens (train), record 48 (source web-tokens)
    - Tokens 71-127 from web-tokens (train), record 49 (source web-tokens)
    85:
    - Tokens 0-72 from web-tokens (train), record 41 (source web-tokens)
    - Tokens 73-97 from web-tokens (train), record 42 (source web-tokens)
    - Tokens 98-127 from web-tokens (train), record 43 (source web-tokens)
    86:
    - Tokens 0-35 from web-tokens (train), record 106 (source web-tokens)
    - Tokens 36-82 from web-tokens (train), record 107 (source web-tokens)
    - Tokens 83-118 from web-tokens (train), record 108 (source web-tokens)
    - Tokens 119-127 from web-tokens (train), record 109 (source web-tokens)
    130:
    - Tokens 0-127 from more-pages.jsonl, line 3 (source more-pages)
shards:
  train:
    npz:
    - 45 f92e9badaae193214432372d9aa67df39e35aa0a7daac6da359492af3069608e
    - 41 59483419c16c3c8849f1676ce757ab2ea88c93da1fd6847ddf04db89833e05d9
    - 45 a3d900b4de7a590c96488e9160374d06b767b07c5b3e130864f12d8b47484c79
streams: {}
