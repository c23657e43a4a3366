records:
  train:
    count: 8
    first: '{"image": {"bytes": {"bytes": "5035203630203530203235350a04fb04fb04fb04fb04fb04fb04fb04fb0'
    content: 809379c4b07df4b9ba78
    order: c0974756b2f0fe9845c4
  validation:
    count: 8
    first: '{"image": {"bytes": {"bytes": "5035203630203530203235350a0cf30cf30cf30cf30cf30cf30cf30cf30'
    content: 7ce55584c61d2e8af604
    order: 61edc5976e0ce9dbcf24
counts:
  train:
    all: 8 read, 8 documents
    sources:
      images: 8 read, 8 documents
  validation:
    all: 8 read, 8 documents
    sources:
      images: 8 read, 8 documents
origins:
  train:
    0:
    - From images/train/ferry/0.pgm (source images)
    7:
    - From images/train/gull/3.pgm (source images)
  validation:
    0:
    - From images/val/ferry/0.pgm (source images)
    7:
    - From images/val/gull/3.pgm (source images)
shards:
  train:
    lmdb:
    - 8 5aa43f1532e1e12cab200435d6b41184c1d1c7030cac88da99c4dbcefaca35d5
  validation:
    lmdb:
    - 8 01a0f86884211ac38fabb430bad223fe44f21e0c7bd911c21550d48613718e5a
streams: {}
