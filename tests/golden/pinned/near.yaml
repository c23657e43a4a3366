records:
  train:
    count: 66
    first: '{"tokens": {"uint16": [77, 263, 374, 103, 32, 115, 117, 109, 109, 101, 114, 32, 112, 97, 2'
    content: d3fa6a5a1daa967a348f
    order: aaacbfa5bd8c15555495
  validation:
    count: 5
    first: '{"tokens": {"uint16": [81, 117, 105, 101, 116, 336, 262, 311, 262, 311, 271, 97, 116, 99, '
    content: c64b4a6fba24c454de29
    order: 2e97195fda1e8a5f22df
counts:
  train:
    all: 71 read, 66 documents, 1 duplicate, 4 near_duplicate
    sources:
      pages: 60 read, 56 documents, 1 duplicate, 3 near_duplicate
      more-pages: 11 read, 10 documents, 1 near_duplicate
  validation:
    all: 5 read, 5 documents
    sources:
      pages: 5 read, 5 documents
      more-pages: 0 read, 0 documents
origins:
  train:
    0:
    - From pages.jsonl, line 1 (source pages)
    16:
    - From pages.jsonl, line 18 (source pages)
    17:
    - From pages.jsonl, line 19 (source pages)
    29:
    - From pages.jsonl, line 32 (source pages)
    30:
    - From pages.jsonl, line 34 (source pages)
    43:
    - From pages.jsonl, line 48 (source pages)
    44:
    - From pages.jsonl, line 49 (source pages)
    55:
    - From pages.jsonl, line 61 (source pages)
    56:
    - From more-pages.jsonl, line 1 (source more-pages)
    65:
    - From more-pages.jsonl, line 10 (source more-pages)
  validation:
    0:
    - From pages.jsonl, line 16 (source pages)
    1:
    - From pages.jsonl, line 22 (source pages)
    2:
    - From pages.jsonl, line 33 (source pages)
    3:
    - From pages.jsonl, line 41 (source pages)
    4:
    - From pages.jsonl, line 53 (source pages)
shards:
  train:
    npz:
    - 17 1c1ba23dd7db36f5bf92f2d75e7a64e25d522d5a33739f5cdada2ec179278608 20b38de2704adc33aae4227d64af61c3f53a873edb770ada9e03ce490695ce91
    - 13 3822f60a55bb9300de84c5f2d44475924fdb14da8b6a179e155a79e826c993fb a8ac498c8ce85364fcb56f1e1f05ddc8a7895e96edfaf9f6db895116ebf95c4f
    - 14 392286a61fb6cbba5e7a72e5aecadc135682434eaf935d2e4b9880e1678daade b09c23b9233b075c9a92f328d7b1989a9854a9d1c8dc98b67582aa70c189dae7
    - 12 ce9a005c804829c9865b9648f66ddcdaac1cdb481cd00e275b06d9daa0b13a34 70522f5636578f29814b73d64452736039c2e7aabea3cbea922d746181ee5dfc
    - 10 7509825ed6ef2c0a47560a8dd821934314c9982c5dcf9d1dd980e4f01ecf3b85 6b2df8ce2c52d4103f9ee14d21461c81f690730de0003b69f01afca552bc45c9
  validation:
    npz:
    - 1 ef5df246eca5bd178b7adfdcfaed987a69cfd941f9a2d0af3f1fa7a3a1c7c1ab 3b3b2c787cada7a75b961944347a50fc7571a0bd4b60c0b5976c7cfbd5e40758
    - 1 390427509badb2fd09898fb9fca83c697450120fdfaafc4162d01f2a1ec37d62 dc6a9783fb1ad12b1a474b2aaf98d39bb0b0eba1c524c9a49965aa068143b840
    - 2 53361cb2f3da950bd943d59a478cae938907a12b9bc8aceeb80f32661b68aef2 dc08b9ef80d7c9e510d256e6926613973d622cd464b77a1f2296d6d0ebfab7ba
    - 1 367dc131c40bfd64f943149c4365ed3fee0c222485bd3ae7f2cf0df90463f5e1 62ac316d7bd5d9c7d357a372a029559767388fb8925b1d8b6e607d75c8ecfe7e
streams: {}
