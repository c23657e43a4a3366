records:
  train:
    count: 203
    first: '{"tokens": {"uint16": [49, 49, 45, 48, 262, 348, 302, 257, 277, 34, 271, 366, 262, 311, 35'
    content: ace926d36d4d6ae48c20
    order: 35ffb97b3928321e4d67
counts:
  train:
    all: 203 read, 202 documents, 1 empty
    sources:
      web: 202 read, 201 documents, 1 empty
      separated: 1 read, 1 documents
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
    201:
    - From separated.txt, line 1 (source separated)
    202:
    - From separated.txt, line 275 (source separated)
shards:
  train:
    litdata:
    - 101 ca6353417c79a26d5436e270906418cc3cf657870537ea594d56951d0b1929b6
    - 100 76f92c9b68351a99cd4248f0ad18b0ea0e127b14a1171f687de502a53438aae5
    - 1 0ed9509992ef03ba9644ac06ed4fcb8463fdca4c2aed71ce7783be1114825b8f
    - 1 2b9a278969cea0f5fcf746f5fb8373a95a398b493913f8d7989ce97211dd410a
streams: {}
