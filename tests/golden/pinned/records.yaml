records:
  train:
    count: 413
    first: '{"id": 137, "body": "34-137 7 for in nine 🚢 Straße,\nwhere the в at € девять € wait Crème\'
    content: 28c2827987ec5aab6544
    order: d76402c37c126b13bf17
  validation:
    count: 47
    first: '{"id": 56, "body": "32-56 costs уходит the gulls costs by returns dusk bread в 7\n7 it hol'
    content: 4edfb77d7b8706ecfa10
    order: 26c6b60914e451bf1107
  test:
    count: 10
    first: '{"id": 3, "body": "37-3 ferry wait brûlée the € at € it ferry 🚢", "score": 0.875, "site": '
    content: 396a657232d9fe22f7d2
    order: 8f769359b050fefe33d1
counts:
  train:
    all: 417 read, 413 documents, 4 duplicate
    sources:
      records: 126 read, 122 documents, 4 duplicate
      table: 146 read, 146 documents
      file: 145 read, 145 documents
  validation:
    all: 48 read, 47 documents, 1 duplicate
    sources:
      records: 19 read, 18 documents, 1 duplicate
      table: 14 read, 14 documents
      file: 15 read, 15 documents
  test:
    all: 10 read, 10 documents
    sources:
      records: 10 read, 10 documents
origins:
  train:
    0:
    - From file.arrow, row 138 (source file)
    53:
    - From table.parquet, row 84 (source table)
    54:
    - From file.arrow, row 24 (source file)
    102:
    - From records/a.jsonl, line 94 (source records)
    103:
    - From records/a.jsonl, line 105 (source records)
    163:
    - From records/a.jsonl, line 15 (source records)
    164:
    - From table.parquet, row 107 (source table)
    218:
    - From table.parquet, row 79 (source table)
    219:
    - From file.arrow, row 124 (source file)
    275:
    - From records/a.jsonl, line 83 (source records)
    276:
    - From file.arrow, row 137 (source file)
    326:
    - From records/a.jsonl, line 107 (source records)
    327:
    - From records/a.jsonl, line 125 (source records)
    412:
    - From records/a.jsonl, line 129 (source records)
  validation:
    0:
    - From table.parquet, row 57 (source table)
    46:
    - From table.parquet, row 15 (source table)
  test:
    0:
    - From records/test.parquet, row 4 (source records)
    9:
    - From records/test.parquet, row 5 (source records)
shards:
  train:
    mds:
    - 54 c33ba713fbec6c57bb10cab412b3206e4e89cd5eea51db77389055bcfe857208
    - 49 61be0ad06ae4c66379ce1625e71f609998fdd267db9cd5ec3cd6d2cc9cf292d5
    - 61 5d64f46ad4da8f929c6407b36b41fbdcc38968e3b9fb1d59fe4d003b90ecda1b
    - 55 0ad75d6322b0c2ae684048a0a29ea4fd1f4fcf79654d3c32b6d208532928a676
    - 57 93fe8b30cddc98838ea8a9fc6f4cb8b1fee8a16308ddef7d2acb50bc215f845a
    - 51 91998560f36d5143488ac0dc08c8b19ad3318690f6c56506dc13c934c1ee0233
    - 86 7ea09b35701cc1546717c568d07201a05c057c36db8fa31f06e3134812c7974a
    lmdb:
    - 54 bb4c335f881feada35aebb8c3644f3d25bc7dc8fed68f167ad5ef4c90dd8c3df
    - 49 b948c20da93bbecfef57d389f53dd0a4478792d64a1696fe94c5891b953579fd
    - 61 3c6b03c691736a67cac0488afdf4f08e8d9fa1cadd684b97e182d33a735da68e
    - 55 327627fd9560b470e75ca5409e67500969035edab1e20147f4c9e49cdf5cc2e5
    - 57 0ff88d500f32ee4a302a0c7800faac79dbe3293686d14d29aa311f8828d2a0fa
    - 51 fe18b87799beb5e602214fff2706d9835fc3d4f9d46cbfa69ebad0a71201c424
    - 86 d620c147535d97265c7fdc96060924859da6b0c4c678f57e5512e06015f9b380
    litdata:
    - 54 0922e2b187f48b65364ee84acf5675dd18e4674467096f4c4a0111d853bba16b
    - 49 07b91de71e97fd5beabbcf3bfe68fd18adf1356200835bdb127e2698aa2255b8
    - 61 66551882d1bed6c557b16eef86be3a6b634938de8d52484bfffb14e5986cc9f1
    - 55 9d9aca88725b581f694efab0496ada2009f8577ec1fa1adf35515a1ae4b6d384
    - 57 5ac629d6b39cf6f5520cb7217fc68c25cf6d7d8ee1207be68cee71311d417879
    - 51 12a277cfc6d150b4ee5e43e38c436f9ab6152059590a6d2aa9ea7ba14763d9e7
    - 86 d0796251fe0f5d49b9c4a61e4353d59540097e6a34205b9c34a3c87c25ebcd0e
  validation:
    mds:
    - 47 e08350ff87db8eac0d68c1b0fb385676418b06d35e87793facca9c8f69b77af7
    lmdb:
    - 47 053712edd02aff8f69d5e3afb4cf994e961670c6f1e7afeef1a217d9b0dbce0e
    litdata:
    - 47 3d92accc8bffe5b6913b6b128af4921aa066395728828b10b8059815a901d4b9
  test:
    mds:
    - 10 dd0b3b3a997fe827d4148573b904d4da43b6b37dd49a158b9add84838114f54e
    lmdb:
    - 10 aed71dfe66ec0a11bb57e508b4117505fd41ff590466d49727e4bb66f82495eb
    litdata:
    - 10 3ede9d743fca4cc773aac60a3640661f48e423501993b5172b9cb1160509a414
streams:
  batches:
    before: d48a9c31ad13bb9fa45a
    state:
      version: 1
      data: d4333de6622469c90928
      seed: 4
      epoch: 0
      world_size: 1
      batch_size: 5
      weights: null
      remainder: fill
      buffer_size: 256000000
      in_groups_for_s3: false
      step: 5
    after: 5fe8decd95fbc5a4d956
