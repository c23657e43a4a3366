records:
  train:
    count: 173
    first: '{"tokens": {"uint16": [379, 49, 49, 45, 48, 262, 348, 302, 257, 277, 34, 271, 366, 262, 31'
    content: 2bfe771344d1811d9ad5
    order: a04fb5d168ecaaef69db
  validation:
    count: 28
    first: '{"tokens": {"uint16": [379, 49, 49, 45, 51, 32, 378, 377, 317, 32, 357, 59, 261, 369, 276,'
    content: 743eef4049b186f3c313
    order: a890763de22da7ea61bb
counts:
  train:
    all: 174 read, 173 documents, 1 empty
    sources:
      web: 174 read, 173 documents, 1 empty
  validation:
    all: 28 read, 28 documents
    sources:
      web: 28 read, 28 documents
origins:
  train:
    0:
    - From web.jsonl, line 1 (source web)
    91:
    - From web.jsonl, line 101 (source web)
    92:
    - From web.jsonl, line 102 (source web)
    172:
    - From web.jsonl, line 202 (source web)
  validation:
    0:
    - From web.jsonl, line 4 (source web)
    8:
    - From web.jsonl, line 93 (source web)
    9:
    - From web.jsonl, line 106 (source web)
    27:
    - From web.jsonl, line 199 (source web)
shards:
  train:
    npz:
    - 92 17f44f736a2a93b995843f1d9f8b2759ccc64c83cbed4e8c00f1794555fac8c3 c7f69b4a71d7e408b51b155faea9f5513a6d9ca8af9d931344b3b8b40c384bbb
    - 81 a757e0716f7670534313e084a41f34768bdec2b0eab2653fae486779b84bcd82 41284f0bd766557fe25f199b6cd6633f16f98b9994711e27aa26c20a91a0df89
    nanogpt:
    - 173 aec3ca8b36d9bf20d49a0ef1112d7512004c238f79d8929f24d77c8d3d2eee87 7ac3eb45dc11e7eeecc4ede3be205fc1b56210d7eb7ef5f253c0d3c1c399576e
    llmc:
    - 92 041488f37709c596fcb9a20ad70856a5e2eb850417d32363c9ce9af0c466a034 c7f69b4a71d7e408b51b155faea9f5513a6d9ca8af9d931344b3b8b40c384bbb
    - 81 99bcbcf68866442f91cc4341cb38db891e6c8628f9b02867bcc8abb52261089f 41284f0bd766557fe25f199b6cd6633f16f98b9994711e27aa26c20a91a0df89
  validation:
    npz:
    - 9 35ce67d3cd65957918346c49787a3ad37a8fa83d5b42d90ece88e01a17b77716 b8f6d9af08dd5bfaf6e05349ca6efae180af6d1040c12159950107f945aa2d83
    - 19 014bf3802996c7f7fdf34223d6540efdf0fcf831e36ba5c63b188462fd840a9e db91c3325ac7b46b737bfa7cbe25ef042e425de99797ed0c8196968b12733244
    nanogpt:
    - 28 38e697bb924d54cc719d0b7386f3dc7dd0c6f09fa01b974a229e95de3c39aed2 b8d62ae24c5d03a0ad2fec79661b0c74d23e3c7d0678968b62831f2d96d7e37f
    llmc:
    - 9 6a8c06145c9dab9f360202cfda464769ae461dfe2efb9f88444303cb0203f419 b8f6d9af08dd5bfaf6e05349ca6efae180af6d1040c12159950107f945aa2d83
    - 19 c45e24ea12c2f88ea3c789ae8be362ed582db6825d2a21c56b7d6229284ea9ab db91c3325ac7b46b737bfa7cbe25ef042e425de99797ed0c8196968b12733244
streams: {}
