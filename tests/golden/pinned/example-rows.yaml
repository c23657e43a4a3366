records:
  train:
    count: 36
    first: '{"input_ids": {"int32": [380, 117, 115, 101, 114, 10, 82, 111, 112, 101, 32, 99, 97, 112, '
    content: c8828c1e49c68cca8549
    order: 245d73ac7ecbe02914dc
counts:
  train:
    all: 82 read, 64 documents, 18 overlong
    sources:
      chats: 52 read, 34 documents, 18 overlong
      answers: 30 read, 30 documents
origins:
  train:
    0:
    - Tokens 0-311 from chats.jsonl, line 1 (source chats)
    12:
    - Tokens 0-316 from chats.jsonl, line 25 (source chats)
    13:
    - Tokens 0-317 from chats.jsonl, line 28 (source chats)
    24:
    - Tokens 0-300 from chats.jsonl, line 49 (source chats)
    25:
    - Tokens 0-130 from answers.jsonl, line 1 (source answers)
    - Tokens 131-262 from answers.jsonl, line 2 (source answers)
    - Tokens 263-389 from answers.jsonl, line 14 (source answers)
    35:
    - Tokens 0-141 from answers.jsonl, line 24 (source answers)
    - Tokens 142-284 from answers.jsonl, line 28 (source answers)
shards:
  train:
    mds:
    - 13 9bf919395733a2798376d2fc9cc4cacc6c8e93896196302af56c98e963d5ee78
    - 12 bc39d1f6014a7873901e892d932d86c20273a3dad09c2385a88672ba0ea2d5e4
    - 11 cff525d873e8ceece320e37aa9db90ef4048d0ba04520c61620d5d6f287d7d30
streams: {}
