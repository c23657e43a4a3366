records:
  train:
    count: 63
    first: '{"tokens": {"uint16": [77, 263, 374, 103, 32, 115, 117, 109, 109, 101, 114, 32, 112, 97, 2'
    content: e449f2280c7f1b437031
    order: 409bfbee6b1400df1390
counts:
  train:
    all: 65 read, 63 documents, 2 contaminated
    sources:
      pages: 65 read, 63 documents, 2 contaminated
origins:
  train:
    0:
    - From pages.jsonl, line 1 (source pages)
    17:
    - From pages.jsonl, line 18 (source pages)
    18:
    - From pages.jsonl, line 19 (source pages)
    31:
    - From pages.jsonl, line 32 (source pages)
    32:
    - From pages.jsonl, line 33 (source pages)
    45:
    - From pages.jsonl, line 48 (source pages)
    46:
    - From pages.jsonl, line 49 (source pages)
    62:
    - From pages.jsonl, line 65 (source pages)
shards:
  train:
    npz:
    - 18 3bdcd6981791397a5d2ae079ebd584dfcd94bad95622a41da77ac55682780e22 127ca84bd18211df8bb0c356629f519fa39463a98c864e6d7071cf56697b6bb2
    - 14 e95b191e74efb9fdbc53897600f90bbe0dabe872c7496eddbe634184f2a1a33c 655d738718ed0179e0fa71c9cf3e68e60129942e1567478cdff84ef170f9e830
    - 14 79b871dd35c3df04f9ef19800744d41a1f24771f256960b0e94469a0befc84fe e5699c18ace5d32df7e8dc2994215d8569b3f61fba09f0d46166d155dfbabbc6
    - 17 3f5439b9272d2da8da95d581aae96c1dfd4c98cdb26a6c4c2f47315bb5d3309a 0f5407290c8c7501fb6cc9b9b192dec6b1339ace4d3045e646ee74ef02d91ca4
streams: {}
