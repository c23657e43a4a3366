records:
  train:
    count: 210
    first: '{"id": "0", "text": "30-0 fog ferry € by unless where € 🚢 wait", "score": "0.125"}'
    content: 08be5d0785ca0cf3fb3e
    order: 7a42d1c265c9aab075b4
counts:
  train:
    all: 211 read, 210 documents, 1 invalid
    sources:
      csv: 201 read, 200 documents, 1 invalid
      tsv: 10 read, 10 documents
origins:
  train:
    0:
    - From table.csv, line 2 (source csv)
    209:
    - From table.tsv, line 11 (source tsv)
shards:
  train:
    lmdb:
    - 210 d7405405f0e06f76615a0aae61959997503e39dc36767896be9a72de19f03106
    mds:
    - 101 027d03d854de0b26c44567e65100b0ebf96b995b8b19a8fc51cb687dee32f305
    - 99 1de36cceed304dcf1c98fcafd8d8aefa4fb51933b25afa2a58b2b26d221a069e
    - 10 d9c000350b9bbc78ff079b10c73e092d1d9020721ffe437d4fc145af300db98e
streams: {}
