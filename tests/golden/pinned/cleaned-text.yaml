records:
  train:
    count: 10
    first: '{"id": 0, "text": "36-0 🚢 x[0]+=1 渡し船は九時に出ます паром девять the", "score": 0.125, "meta": {"'
    content: 757cbf2953dc7a9b0616
    order: 757cbf2953dc7a9b0616
  test:
    count: 10
    first: '{"id": 0, "text": "37-0 at 7 уходит уходит bread 7 harbour Crème nine or costs", "score": '
    content: 4965cf4d85a99093e649
    order: 4965cf4d85a99093e649
counts:
  train:
    all: 145 read, 10 documents, 135 seen_text
    sources:
      records: 145 read, 10 documents, 135 seen_text
  test:
    all: 10 read, 10 documents
    sources:
      records: 10 read, 10 documents
origins:
  train:
    0:
    - From records/b.json, record 6 (source records)
    9:
    - From records/b.json, record 15 (source records)
  test:
    0:
    - From records/test.parquet, row 1 (source records)
    9:
    - From records/test.parquet, row 10 (source records)
shards:
  train:
    jsonl:
    - 10 b2ee3ac881597f1657fc8ab028f9ff5b925784f7dc11e3f6851d11883a6c1606 fa50c47a0ce97b8affc4e4564fbfb0a1761cd502acbe30293c926ff843c442e5
    arrow:
    - 10 66818587290165877631953158e74cd3e34e5dff8a1758fccd64d43aa3a92709
  test:
    jsonl:
    - 10 2ddfc32137bffba906492ea659904d7d3821b2934b2e73480c66cef0a5b2846c 3f8aead3a97bfd90a30027a2c678aef4ec3541c8dc3cd9dd99a78a0dab804ede
    arrow:
    - 10 9dd2c5efeb5a440277e35b428b90fff34244417fcf19f34f95050c8cc75a6665
streams: {}
