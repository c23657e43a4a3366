records:
  train:
    count: 55
    first: '{"tokens": {"uint16": [52, 48, 45, 48, 371, 349, 261, 369, 32, 120, 91, 48, 93, 43, 61, 49'
    content: 48822a081b8591ed3e3f
    order: 2868fa1a9575f30a6a3c
  validation:
    count: 3
    first: '{"tokens": {"uint16": [52, 49, 45, 48, 32, 100, 117, 115, 107, 373, 32, 230, 184, 161, 256'
    content: a0c4acaec1ca213db714
    order: a0c4acaec1ca213db714
counts:
  train:
    all: 55 read, 55 documents
    sources:
      packed: 55 read, 55 documents
  validation:
    all: 3 read, 3 documents
    sources:
      packed: 3 read, 3 documents
origins:
  train:
    0:
    - From packed/books.zip/train/00.txt, line 1 (source packed)
    54:
    - From packed/wiki_00, record 5 (source packed)
  validation:
    0:
    - From packed/books.zip/validation/00.txt, line 1 (source packed)
    2:
    - From packed/books.zip/validation/02.txt, line 1 (source packed)
shards:
  train:
    npz:
    - 55 f7ff424891420c4038d406b64d4916287f94adcb9829383e83dd27d2545a5596 be1e8705a6b029aba3ff09bba61c4e57f16e19185aa218d3a04d636fd6075853
    webdataset:
    - 55 b16a5b318ea89f9c6c66ad689ffca423529bad0d5ede68184a64f5391abcd48a e6c19968bf0bb94907eefc50e8d59c5ccd27191ab8dc4247b0797e15e6cb57f2
  validation:
    npz:
    - 3 8056d7a5ea485b006bdfc4e33f5f6caabe437791f4847b5106c75962ecdac971 981c49de666ec063cead2f3f5782714eaf646f74edfb568f0de9dd41b73ad6e8
    webdataset:
    - 3 ef567d6d08ee4d72034aefbe3092fa5e636056cd37d61dae24a22a10b972c658 06f3146e0aa35009c05d6573515a4486693367ce56cb9e54c13be3465266d64c
streams: {}
