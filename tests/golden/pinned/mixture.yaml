records:
  train:
    count: 194
    first: '{"tokens": {"uint16": [49, 49, 45, 49, 57, 53, 358, 32, 120, 91, 48, 93, 43, 61, 49, 32, 3'
    content: 57f56dba3f63c2bb341e
    order: b1ad6ea1a2de51ae5ad3
  validation:
    count: 33
    first: '{"tokens": {"uint16": [49, 49, 45, 49, 50, 54, 32, 240, 159, 154, 162, 261, 369, 373, 32, '
    content: bd358eb688958014fed7
    order: 0c81a3ca2b42b8ae69ec
counts:
  train:
    all: 245 read, 185 documents, 1 empty, 59 mixture
    sources:
      pages: 60 read, 20 documents, 40 mixture
      more-pages: 11 read, 11 documents
      web: 174 read, 154 documents, 1 empty, 19 mixture
  validation:
    all: 33 read, 33 documents
    sources:
      pages: 5 read, 5 documents
      more-pages: 0 read, 0 documents
      web: 28 read, 28 documents
origins:
  train:
    0:
    - From web.jsonl, line 196 (source web)
    19:
    - From web.jsonl, line 100 (source web)
    20:
    - From web.jsonl, line 86 (source web)
    41:
    - From web.jsonl, line 12 (source web)
    42:
    - From web.jsonl, line 184 (source web)
    63:
    - From web.jsonl, line 79 (source web)
    64:
    - From web.jsonl, line 180 (source web)
    93:
    - From web.jsonl, line 99 (source web)
    94:
    - From web.jsonl, line 109 (source web)
    114:
    - From web.jsonl, line 3 (source web)
    115:
    - From more-pages.jsonl, line 11 (source more-pages)
    131:
    - From web.jsonl, line 118 (source web)
    132:
    - From web.jsonl, line 202 (source web)
    155:
    - From web.jsonl, line 188 (source web)
    156:
    - From web.jsonl, line 42 (source web)
    177:
    - From web.jsonl, line 84 (source web)
    178:
    - From web.jsonl, line 158 (source web)
    193:
    - From web.jsonl, line 115 (source web)
  validation:
    0:
    - From web.jsonl, line 127 (source web)
    32:
    - From web.jsonl, line 170 (source web)
shards:
  train:
    npz:
    - 20 678f3f169537b1723f80544e72fa44d9ea5f77da6918ae1b7e4404d217b5e270 0d3a3dc1c87feeed4e52ee212b71055be19c6631e89e1c8eb1c1428ceda76da2
    - 22 773cd68d4aecc71b0b080ca94ae16333ad366e8e8b562e8c7286466ea47677c5 867a0fc0d52c16d5d639d96f72ccea422ccae82e72970d251907fbd89f1a21da
    - 22 4a74c148619b953c3aefaa219df0060443d1b066e8a1a728d3396b808b237df1 43d2f28459e07f94db2e76054bfed0c56a0ee2321ed0a4a58942443c041b5690
    - 30 7fe898fc9ee282474dac4045546afea8c72b5ec79b1be0decbba96b010fa7ae1 31fa9c935de2e89e8c820134cfa863848e54407fdd88c4813f85328cb2aa1981
    - 21 fe0edddd87b3961a5257f269dc7742da3d36ddb43741a5b6007a420f6e936d48 52a1039064bcdc76bd21522caf2a6f6fc26709b8ba5c52a8040669cb0328c907
    - 17 80cd0b8e67f481abb7902a3b275dfae96475329d63907ca88af98f5f03c701b3 c0ff0d1dd1100fb4b11eb53a5e17e8a9ea4374119069051517acdd7602b8bdfd
    - 24 37e717e409585168ff78b679428bbcb9258ed6e3c01b8cfbe3b5b0ef21cf183c a7dc55b091ec2a1dd592230a796471b13c3d8ec9612ba5d9c304e4887e3c8122
    - 22 cf4f77e24a089bc448210dc07db93182f6f575a0e3fd617575a0c5149e5af0e3 2440529af236aba8b858f908a175c213bfe26010f72279058e3c049aa8069783
    - 16 2f2223c1579bbb78eb8e5709cb8fad0ce7dbb8aead080ef1a569380649122c9a 5820afece13a5bce26855eeeb2a5286f099ae78e0f63f5d6e08b7c13124bd840
  validation:
    npz:
    - 33 98fa04c5db712de035dd1b4569f33d492375091a3f99c414ff6ae494e519cd80 4e2edb1d6e1d4b620c1aaa565c69bd8487362226775b786c8aa690edc1205f9e
streams: {}
