records:
  train:
    count: 408
    first: '{"id": 138, "body": "34-138 в 渡し船は九時に出ます costs € 1200 in уходит and", "score": 34.625, "si'
    content: 536f3e26661726bb00c5
    order: 80c684291a575c35f34d
  validation:
    count: 52
    first: '{"id": 21, "body": "32-21 fog Größe; bread returns dusk", "score": 5.375, "site": "site 1"'
    content: 600fdf08594ac028b41c
    order: 1adeeb5fb984bb07180a
  test:
    count: 10
    first: '{"id": 3, "body": "37-3 ferry wait brûlée the € at € it ferry 🚢", "score": 0.875, "site": '
    content: 396a657232d9fe22f7d2
    order: 8f769359b050fefe33d1
counts:
  train:
    all: 413 read, 408 documents, 5 duplicate
    sources:
      records: 126 read, 121 documents, 5 duplicate
      table: 141 read, 141 documents
      file: 146 read, 146 documents
  validation:
    all: 52 read, 52 documents
    sources:
      records: 19 read, 19 documents
      table: 19 read, 19 documents
      file: 14 read, 14 documents
  test:
    all: 10 read, 10 documents
    sources:
      records: 10 read, 10 documents
origins:
  train:
    0:
    - From file.arrow, row 139 (source file)
    54:
    - From table.parquet, row 84 (source table)
    55:
    - From file.arrow, row 23 (source file)
    103:
    - From records/a.jsonl, line 93 (source records)
    104:
    - From records/a.jsonl, line 106 (source records)
    163:
    - From records/a.jsonl, line 16 (source records)
    164:
    - From table.parquet, row 111 (source table)
    214:
    - From table.parquet, row 77 (source table)
    215:
    - From file.arrow, row 122 (source file)
    270:
    - From records/a.jsonl, line 80 (source records)
    271:
    - From file.arrow, row 137 (source file)
    320:
    - From records/a.jsonl, line 108 (source records)
    321:
    - From records/a.jsonl, line 126 (source records)
    407:
    - From records/a.jsonl, line 130 (source records)
  validation:
    0:
    - From table.parquet, row 22 (source table)
    51:
    - From table.parquet, row 32 (source table)
  test:
    0:
    - From records/test.parquet, row 4 (source records)
    9:
    - From records/test.parquet, row 5 (source records)
shards:
  train:
    mds:
    - 55 dcf3050de72a037aa94501f3c0c84b06393844c261ac795f50aa005c030b2ad3
    - 49 fc189b7fbf5afb6b23e69688063070b1fae4a1fde79ab159ce9e462e02e37171
    - 60 c8e9bc76cc7873b59864a3cf41101e9fdde74bcdd07546434b405a529befad89
    - 51 a93754223a0afffca2eab8e8a4273fd016ccec422b65883dbc90310c5205542c
    - 56 11fbd33fa20a2fb9f3c80b3663907554521c60b65c99eb7710718be803f53888
    - 50 6fbeb19c1f868d8f2d5daddce861e8a27a6c1b3af78a5015ae86e13ef72e1d1e
    - 87 ca40b3e3ccfc61e9fafbcd55506897a8e735f0224cf1e4106367dbc4b7950534
    lmdb:
    - 55 70220f793dcc18d013a79aa98177ad47c3334d8aaa89edb14612a835d19473f2
    - 49 89b2c4ae2b8a0cde01392986af04172867a90fb1ba7036de7374c52d26e846a2
    - 60 8e30fbc0f696cc2760ffafeea7f0e5b4ea61bb828a2e2b8f8452587bf5d88360
    - 51 4a564d1580f05a10805405f95029846e54e23d0e58696e3de56e5ca54cbeadcf
    - 56 7b4be60d369709279f7596957788f52b4544efa6e92de66dbf491316ecc5ba47
    - 50 4f9bfa622bb3b7f9072be90f2cf7ce4d8f4e7563e19fa7fa896922a9aed8cdc0
    - 87 d7f72501ce5c35934dcd27e1132245bb015301202cd4df45465239ca18307f17
    litdata:
    - 55 4c985e9128454463aba859f958df8454bd3f865d4171fb1181a59c9bfcc4d5e1
    - 49 cc03b9ee32431611643c1cdd212aa9a2e27b89ef460dd26a638c4bb9c65a21ca
    - 60 4a7b746aa4e05c1f011af673264d47a0d05a66651459fbf521045f7f3febb54a
    - 51 c3c8ce34636d4ea07674ca22503e64d5676ff9d07bbac7bca8441292faac8fe1
    - 56 c6c24ee8dd10a2b57a2343ebc2fca6ac03ac81b22be6433bc7f16e6442b2bdf7
    - 50 a4ba5dce7ba44e829034041b6d287b88e1aedb53ad3fa84a48fa9468fe7247b0
    - 87 c1a59d22db68d43cb17a50fb1ac35202edc90c41dc6f5fde6e2b92093ee637af
  validation:
    mds:
    - 52 91040a2d53f2a9d29fafa2d2d49650bdfab6cb8ad29c6a871ef7f60be3149b3b
    lmdb:
    - 52 bc0100618ec94eec2a7b1ae335647a03d67e4acf0b15a629b297e5af1aaa1ba0
    litdata:
    - 52 5a301faa490865222f5093214e9447f7ffb49fdd87461922027d37b9efb044e0
  test:
    mds:
    - 10 dd0b3b3a997fe827d4148573b904d4da43b6b37dd49a158b9add84838114f54e
    lmdb:
    - 10 aed71dfe66ec0a11bb57e508b4117505fd41ff590466d49727e4bb66f82495eb
    litdata:
    - 10 3ede9d743fca4cc773aac60a3640661f48e423501993b5172b9cb1160509a414
streams:
  batches:
    before: 87d404ae49cea48a280e
    state:
      version: 1
      data: 895819eb100a79a3d3cf
      seed: 4
      epoch: 0
      world_size: 1
      batch_size: 5
      weights: null
      remainder: fill
      buffer_size: 256000000
      in_groups_for_s3: false
      step: 5
    after: 0be939b89bd362063cc2
