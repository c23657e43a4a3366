records:
  train:
    count: 131
    first: '{"tokens": {"uint16": [49, 49, 45, 48, 262, 348, 302, 257, 277, 34, 271, 366, 262, 311, 35'
    content: 17bdd7c887317158f66f
    order: 957b7c1ed361b9a99e69
counts:
  train:
    all: 292 read, 246 documents, 40 duplicate, 6 mixture
    sources:
      web-tokens: 281 read, 241 documents, 40 duplicate
      more-pages: 11 read, 5 documents, 6 mixture
origins:
  train:
    0:
    - Tokens 0-19 from web-tokens (train), record 0 (source web-tokens)
    - Tokens 20-65 from web-tokens (train), record 1 (source web-tokens)
    - Tokens 66-127 from web-tokens (train), record 2 (source web-tokens)
    41:
    - Tokens 0-37 from web-tokens (train), record 100 (source web-tokens)
    42:
    - Tokens 0-72 from web-tokens (train), record 101 (source web-tokens)
    - Tokens 73-99 from web-tokens (train), record 102 (source web-tokens)
    - Tokens 100-127 from web-tokens (train), record 103 (source web-tokens)
    81:
    - Tokens 0-3 from web-tokens (train), record 198 (source web-tokens)
    - Tokens 4-33 from web-tokens (train), record 199 (source web-tokens)
    - Tokens 34-69 from web-tokens (train), record 200 (source web-tokens)
    82:
    - Tokens 0-40 from web-tokens (train), record 231 (source web-tokens)
    - Tokens 41-97 from web-tokens (train), record 232 (source web-tokens)
    - Tokens 98-127 from web-tokens (train), record 233 (source web-tokens)
    98:
    - Tokens 0-7 from web-tokens (train), record 268 (source web-tokens)
    - Tokens 8-103 from web-tokens (train), record 269 (source web-tokens)
    - Tokens 104-118 from web-tokens (train), record 270 (source web-tokens)
    99:
    - Tokens 0-127 from more-pages.jsonl, line 2 (source more-pages)
    130:
    - Tokens 0-71 from more-pages.jsonl, line 8 (source more-pages)
shards:
  train:
    npz:
    - 42 f890c2b9f1a862b00f2e20ad360ce8acaa90bf87b0172f82b4c60021e86dc7d2
    - 40 674a7c3a6c22e94fba3f32b920f3a539f7a980bc95a0166aa82682b73e55bf63
    - 17 a095da07047c0fc46c59cbeab14078c70163edcab008898588d4660a826516b8
    - 32 436fd3cd9d68db75e49ed0856613348993797ea1d9ee6fa46a82721c9224e5d6
streams: {}
