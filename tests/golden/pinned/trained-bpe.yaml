records:
  train:
    count: 201
    first: '{"input_ids": {"int32": [267, 387, 356, 372, 397, 261, 438, 375, 397, 330, 263, 367, 365, '
    content: 274ca7dff04445cc67cf
    order: 7b9894e1c6cad1f29956
counts:
  train:
    all: 202 read, 201 documents, 1 empty
    sources:
      web: 202 read, 201 documents, 1 empty
origins:
  train:
    0:
    - From web.jsonl, line 1 (source web)
    100:
    - From web.jsonl, line 101 (source web)
    101:
    - From web.jsonl, line 102 (source web)
    200:
    - From web.jsonl, line 202 (source web)
shards:
  train:
    litdata:
    - 101 5e3a1b7028456238ee26a4108b30720ef3f829d37c2d23c8ddd91b0cbd40233f
    - 100 3eacb18d7ad2e3921999de4ae878f3dcd105418f2d8617dfcbb21e8beb4c8368
    lmdb:
    - 101 12c683e4126a018b1e485310b11b861fbcb485fef3ef2bd1b833bf7e622f4d4c
    - 100 8d0441da780327a824bca84d345f280f6f184e66ad76499171a96edaae6a81f9
    megatron:
    - 101 189ddb110cc376fef2a21112de56efa9487bbb610f86aac634b92fc950a22e50 649a64912889c9a297e1918ed3377ee95ec055bcf2a221741209f6aeadaf60c4
    - 100 1b7e8216585448375d96d76591e4f2f63d8381d8bb41465a7742e0fecf4d7db7 c659618cbacd903db597c2cb098fd1b37266d42ae09c1856a76f1c0206045a1c
streams: {}
