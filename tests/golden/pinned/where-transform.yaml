records:
  train:
    count: 69
    first: '{"tokens": {"uint16": [403, 406, 259, 405, 403, 470, 61, 403, 469, 476, 421, 419, 470, 403'
    content: bfb17e3ea4c4764851f0
    order: 56aecb7d3e21800867a3
counts:
  train:
    all: 180 read, 69 documents, 16 transform, 95 where
    sources:
      a: 130 read, 29 documents, 6 transform, 95 where
      table: 50 read, 40 documents, 10 transform
origins:
  train:
    0:
    - From records/a.jsonl, line 15 (source a)
    13:
    - From records/a.jsonl, line 62 (source a)
    14:
    - From records/a.jsonl, line 72 (source a)
    28:
    - From records/a.jsonl, line 123 (source a)
    29:
    - From table.parquet, row 1 (source table)
    68:
    - From table.parquet, row 50 (source table)
shards:
  train:
    mds:
    - 14 ef171025fe3745f19e027025d862c6906cdc38e0622125fd45b350d8930ae480
    - 15 969b7f9a36a1875574fe02f4e9172dce1f70c85255a3cea117af52dfd83cb356
    - 40 3745f4ca88c3d057d242e12e4cf94a8d29d44a32b0df7f9fc486463b4ef8da5b
streams: {}
