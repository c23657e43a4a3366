records:
  train:
    count: 278
    first: '{"tokens": {"uint32": [2, 66031, 66067, 66080, 66030, 1, 1, 66012, 66059, 1, 66022, 1, 660'
    content: 4d279753cb9132a9773b
    order: 5f23f789c136fad137ff
  test:
    count: 20
    first: '{"tokens": {"uint32": [2, 66032, 66069, 66080, 66030, 66027, 1, 66030, 1, 1, 1, 66031, 1, '
    content: ed2019dba45f72f17a7d
    order: 6fddafa7c40c959a8a0f
counts:
  train:
    all: 202 read, 201 documents, 1 empty
    sources:
      web: 202 read, 201 documents, 1 empty
  test:
    all: 13 read, 13 documents
    sources:
      test: 13 read, 13 documents
origins:
  train:
    0:
    - Tokens 0-34 from web.jsonl, line 1 (source web)
    139:
    - Tokens 0-56 from web.jsonl, line 101 (source web)
    140:
    - Tokens 0-63 from web.jsonl, line 102 (source web)
    277:
    - Tokens 0-31 from web.jsonl, line 202 (source web)
  test:
    0:
    - Tokens 0-52 from copies/test.jsonl, line 1 (source test)
    19:
    - Tokens 0-14 from copies/test.jsonl, line 13 (source test)
shards:
  train:
    megatron:
    - 140 f3ea64e3494d87bd4ad550074e94b7f932ccb35a0a3531accdd1fb463b272820 987879ee1fcd5dc37c80454927dbe5bd94e0987caa0fc8c9cb4232db3465b24e
    - 138 2c0abab90d484473aea98e11623108bf0ac1dd656fd2c52a8b9bc48a7691229c e06953cf60e415973b93c28430f898abf18a401dfe44dbe4a9fb1be7b75e6cfd
    npz:
    - 140 3bf3946ebc3af1c054fc6282ee8af4fccd668835aea32b85f28d715a7ce4cf2b
    - 138 a9c19e0cc987b71a4641217f03daac50d6cbf5e4532cdad5fe826bf8196eb6fb
    lmdb:
    - 278 eb0e5f6af68d1faeb0be47b93de28254c0cb71821788f4de6b7221e13030dcce
    mds:
    - 140 48650e06896a482af608c6eaec8c440bd73b2e0c614a307d223f94324f7a1791
    - 138 7bb156f74191a364ed87f3138c3c3448d55934103dee0828dfef1266ee0c9b44
    litdata:
    - 140 db6f96814d573a5a15d597a44b298cd6352791cc19741723d17fe62bde09e820
    - 138 d4ca514fa73e5734bbe7d941ed3d3ea00d8002ab8acc52676368b174f3f9cd26
  test:
    megatron:
    - 20 cf2e8c23d33972f2b690392c437d0a3618e4ae62cfdf9d6b3c008666ecfa1c29 cfc17fe0e5884c4d81bd4c69eba462381acd0f4e56ff0205e8d30d56f65cfcad
    npz:
    - 20 afdbe37a434c568a2783d4ae49b74b3b0aac7f96219c56a6d83501e670283060
    lmdb:
    - 20 2df21b29f5e4eebc0e2c2b250216e1a46970f2777e12270eecba82eba2455df4
    mds:
    - 20 b9ff63068353cbb0df5d3510c30f93fc750cf68ba67d0f2f7cd8eeb4c5634943
    litdata:
    - 20 40e052e5254bd0d6fd484e6cfd56aaf612855f5ada770660e3927f9bab313116
streams: {}
