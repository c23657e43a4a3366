records:
  train:
    count: 30
    first: '{"prompt_ids": {"int32": [380, 117, 115, 101, 114, 10, 77, 101, 370, 115, 32, 121, 101, 10'
    content: 69b546a533944ba8783e
    order: e68257e94d10374e82a0
counts:
  train:
    all: 30 read, 30 documents
    sources:
      answers: 30 read, 30 documents
origins:
  train:
    0:
    - From answers.jsonl, line 1 (source answers)
    29:
    - From answers.jsonl, line 30 (source answers)
shards:
  train:
    mds:
    - 30 13de54f3a1bc365786c8f0224ccd894d7e887056fc71eaee381109eddb4b4437
streams: {}
