records:
  train:
    count: 12
    first: '{"__key__": "000", "cls": 0, "pgm": {"bytes": "503520312031203235350a00"}, "txt": "46-0 wh'
    content: 97b91c1a19e9d7a63b1a
    order: 97b91c1a19e9d7a63b1a
counts:
  train:
    all: 12 read, 12 documents
    sources:
      samples: 12 read, 12 documents
origins:
  train:
    0:
    - From samples.tar, record 1 (source samples)
    5:
    - From samples.tar, record 6 (source samples)
    6:
    - From samples.tar, record 7 (source samples)
    11:
    - From samples.tar, record 12 (source samples)
shards:
  train:
    lmdb:
    - 6 99f23b4e9cd6da2c73ece1f143ddec30351c5e21ebee9ae31e1e4f91f4c64022
    - 6 725200c2465cadc7521527bd454e9dffb2d37ce2786a3ee237c1a9957c3d36e9
streams: {}
