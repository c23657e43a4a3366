records:
  train:
    count: 2052
    first: '{"tokens": {"uint16": [1, 403, 419, 421, 412, 301, 354, 451, 355, 277, 2]}}'
    content: 45407096e75816273408
    order: dc736dc9ed0d19047461
  validation:
    count: 1
    first: '{"tokens": {"uint16": [1, 403, 430, 421, 412, 392, 395, 378, 356, 300, 340, 307, 299, 285,'
    content: 1dba8e2fdc4b799cc830
    order: 1dba8e2fdc4b799cc830
  test:
    count: 1
    first: '{"tokens": {"uint16": [1, 403, 469, 421, 412, 332, 282, 318, 285, 378, 2]}}'
    content: 5f023778e1088cd81e99
    order: 5f023778e1088cd81e99
  extra:
    count: 10
    first: '{"tokens": {"uint16": [1, 403, 419, 470, 421, 412, 363, 306, 274, 259, 432, 406, 420, 367,'
    content: 9ad894ef3023f34d6ea1
    order: 3537196a29b8176123bc
counts:
  train:
    all: 2057 read, 2049 documents, 4 empty, 4 invalid
    sources:
      small: 46 read, 45 documents, 1 empty
      long: 1 read, 1 documents
      lines: 402 read, 401 documents, 1 empty
      paragraphs: 200 read, 200 documents
      separated: 180 read, 180 documents
      encodings: 2 read, 2 documents
      web: 202 read, 201 documents, 1 empty
      faulty: 16 read, 12 documents, 1 empty, 3 invalid
      large: 220 read, 220 documents
      archives: 17 read, 17 documents
      array: 80 read, 80 documents
      csv: 201 read, 200 documents, 1 invalid
      tsv: 10 read, 10 documents
      parquet: 160 read, 160 documents
      stream: 160 read, 160 documents
      file: 160 read, 160 documents
  validation:
    all: 1 read, 1 documents
    sources:
      small: 1 read, 1 documents
  test:
    all: 1 read, 1 documents
    sources:
      small: 1 read, 1 documents
  extra:
    all: 10 read, 10 documents
    sources:
      nested: 10 read, 10 documents
origins:
  train:
    0:
    - From small/000.txt, line 1 (source small)
    19:
    - From small/019.txt, line 1 (source small)
    20:
    - From small/020.txt, line 1 (source small)
    39:
    - From small/039.txt, line 1 (source small)
    40:
    - From small/040.txt, line 1 (source small)
    44:
    - From small/044.txt, line 1 (source small)
    45:
    - From long.txt, line 1 (source long)
    46:
    - From long.txt, line 238 (source long)
    47:
    - From long.txt, line 464 (source long)
    48:
    - From lines.txt, line 1 (source lines)
    256:
    - From lines.txt, line 209 (source lines)
    257:
    - From lines.txt, line 210 (source lines)
    448:
    - From lines.txt, line 402 (source lines)
    449:
    - From paragraphs.txt, line 1 (source paragraphs)
    550:
    - From paragraphs.txt, line 404 (source paragraphs)
    551:
    - From paragraphs.txt, line 409 (source paragraphs)
    648:
    - From paragraphs.txt, line 796 (source paragraphs)
    649:
    - From separated.txt, line 1 (source separated)
    740:
    - From separated.txt, line 273 (source separated)
    741:
    - From separated.txt, line 276 (source separated)
    828:
    - From separated.txt, line 537 (source separated)
    829:
    - From encodings/cp1252.txt, line 1 (source encodings)
    830:
    - From encodings/utf-16.txt, line 1 (source encodings)
    831:
    - From web.jsonl, line 1 (source web)
    931:
    - From web.jsonl, line 101 (source web)
    932:
    - From web.jsonl, line 102 (source web)
    1031:
    - From web.jsonl, line 202 (source web)
    1032:
    - From faulty.jsonl, line 1 (source faulty)
    1039:
    - From faulty.jsonl, line 11 (source faulty)
    1040:
    - From faulty.jsonl, line 12 (source faulty)
    1044:
    - From faulty.jsonl, line 16 (source faulty)
    1045:
    - From large.jsonl.gz, line 1 (source large)
    1151:
    - From large.jsonl.gz, line 107 (source large)
    1152:
    - From large.jsonl.gz, line 108 (source large)
    1264:
    - From large.jsonl.gz, line 220 (source large)
    1265:
    - From archives/a.jsonl.gz, line 1 (source archives)
    1281:
    - From archives/d.txt.xz, line 1 (source archives)
    1282:
    - From array.json, record 1 (source array)
    1322:
    - From array.json, record 41 (source array)
    1323:
    - From array.json, record 42 (source array)
    1361:
    - From array.json, record 80 (source array)
    1362:
    - From table.csv, line 2 (source csv)
    1462:
    - From table.csv, line 201 (source csv)
    1463:
    - From table.csv, line 203 (source csv)
    1561:
    - From table.csv, line 399 (source csv)
    1562:
    - From table.tsv, line 2 (source tsv)
    1571:
    - From table.tsv, line 11 (source tsv)
    1572:
    - From table.parquet, row 1 (source parquet)
    1651:
    - From table.parquet, row 80 (source parquet)
    1652:
    - From table.parquet, row 81 (source parquet)
    1731:
    - From table.parquet, row 160 (source parquet)
    1732:
    - From stream.arrow, row 1 (source stream)
    1811:
    - From stream.arrow, row 80 (source stream)
    1812:
    - From stream.arrow, row 81 (source stream)
    1891:
    - From stream.arrow, row 160 (source stream)
    1892:
    - From file.arrow, row 1 (source file)
    1971:
    - From file.arrow, row 80 (source file)
    1972:
    - From file.arrow, row 81 (source file)
    2051:
    - From file.arrow, row 160 (source file)
  validation:
    0:
    - From small/dev/a.txt, line 1 (source small)
  test:
    0:
    - From small/test-0.txt, line 1 (source small)
  extra:
    0:
    - From nested.jsonl, line 1 (source nested)
    9:
    - From nested.jsonl, line 10 (source nested)
shards:
  train:
    npz:
    - 20 7776312b645cb7535347af635526c035b032a56a8e80c58962fdb2707aa6b207 ea8bf901e4641e0c6e021930223277aeee0e6419aba9778df35fe2857ccefd1c
    - 20 429b21839562118dc48d3fa4572166d5a0f0cd4ba0f7a56900f37ad5879147df e5f08144e68cb241df1634983411653c390235685ee8034cbc4cd3a17ad04e26
    - 5 7fadfba03df4b163747863886f7c36118d71c1ce51bcfc1a38bc711b980f60f9 4c6c829ab9cc3769194a4f04144755ca54a206f12f925357ea46a41c48a547cb
    - 1 676f3089c433894435b0aa9486508c661114c1d58fed3e96e173500b58ae4d2b 38e6352caa7bed9814cb5731eaa0ee5b958a03e2817a4d8f1f06a8ae21a16f1f
    - 1 d01df46b03fc01a9e99b311da06904033b0e84e834851ec1f5d5f7993ba4685a cb285241d00e63ccdd51b085ae03fa485dca935f703542090a4033b07b6c9143
    - 1 4ba0b9f28b7145f5bcdcb77cdaddce83565383d8cf312b92b092082d97f413a3 c1cf87850ca2b4f2ae2b046c763a0eb86203cdb7393aa8e9e6e7164cd136266b
    - 209 713836fc36e6b8027d59473f7481c247dc8a684ca2efdde4e7e82cbb160f7490 56c39991dec63763bbdfc89eeeb3fba5b11bf64ee124e2e252bc525843a2814b
    - 192 780dc8d052e22b22372afb7d2275c2109c15f8867c4a434f8e694a2a1fbff6e8 18f204c141ab8bc4dcaa2aab8f00e91c3fa96c49646b85dfd648cd9fc34d13a7
    - 102 7d85db65598bbb1fd18cd91412174bfc7bf9906b77c1dddf240c5aa168906a4d 680a19fb4c61c409b6159286c7bec96be42dc6332c22e5d910a9d273f3d0cb88
    - 98 ada4959e5e0777c43c249567ed93b32a4dfc62215adc504a85147e4840d427fb be0838549262648503a5c3fa13de0db94318c32288dbbc9a2553c4f2de33f195
    - 92 e2c9ad95e263a44444e2f52ef2214c234787360bb4b3b004a2beb73ddc451f25 26863771cd86da809c66283e11af8237f702c465940601b47b1477f7632e5d70
    - 88 7ddda2c8f310d3f5b2186b3756411ebeeb7fb8ada30b099cddd216b190b70943 0095b560e6b28d409f7f546ecc6e6637f1c034e1c257221c681ad34ee98571d1
    - 2 aaefe78a3060907019d718ea298d59a1bd5b0a2f60682f5d2b861be2769085ec 698d2f45fe909888541b1b05e2bc02fde47fbbf6a08635bf58005f0e952d241d
    - 101 502ed0b644255f67f4a7b40bdf044f25bf596d1f781fce1ac493615b2d682594 43ebfd138ebb22c7cfe3ed55fa906cc51fbe23ead8ccb00f2e4cfc560e5ab4f7
    - 100 9caa14828078a57c833794a6a874674b67b0267cee14c9ec9cf9a6c09e1ce208 a901d9026230fcf0d52d54912ffa6cf821b7fd5d45a9ec6080a00556b28735a4
    - 8 428742ec25aa515c76b3ec25cb037639f162c691ef140e00a818ce73fac3384f 14eb69401df4c466c086f0ab407e08b469a8d87a2bedc739ff5a2bebdeaea457
    - 5 596517ffd2d132ac238b63acaeac7cdf4e4fdaddabd135ab6091bb665193b543 697bf34a010b20655cb208baf5f16d1dd478d45ed0f37fd7f5b650de9dc7e52e
    - 107 22d0da8b4befbe532b481f0e6da31c90baf920c64c1e1e9a4617d07e728c1f52 ed70028c0b0b340cbd1cc93e26c072f460bfc76bd9d95931b923ba45f4166119
    - 113 c4fad1cd6790dccf772240282f27e2bb1961d4f5ad12ba319a3f498b189c0667 33ef0bf3136f389aba868bb570072f666ae8099d68967d3000d05edd7214d798
    - 17 b2b33c026f767da9f03070ec6d4ff1c9f461fc8f07cbc15d5b47c84be794d405 bdb2796a1167f5b14e5b22227e83f49b67728eccc70d00b0d55c21118021caa8
    - 41 615a4165d3f156663fcb25a1d59e274a3392e9bcb9b13968c64ad02101fdfd7c 61b3e7c2dc104d28686649243422889b2308b31d019ab8cae2f2888dcffaeb27
    - 39 d87fdb43f43f4f32a6a12da622d0f06cbc9da3f20a0a096c6989bb6a9489f36f af83d31f6fd0a0b2e9207051258d26c7fa733ada051113c9f00d66b1f3af0ed8
    - 101 40642deddb079901840f7b753f087ac70110bb15ea3b9e5be4942875ddaa15f4 37a4eb039a42f555b7069f5debf87d3021256ebfad3f6b8da906b85cc958a269
    - 99 f3f71b371d4911cc370c6dd6ec35b3e5e9302801505ba50e46d365f5c05acd62 918abd2153b26958b2db655574ee716f4628b993c49599c8e3d70244c862887b
    - 10 cee1de4245eaeeb3d596569179589d5fbfc8251d016733b60237296bee686826 45d19c09007a7585cdd21e03a346e0e211fa1134368f50ada15430c0d878e440
    - 80 0a8c38af674b0c844ca1702f7eefc88ce2ac15dea88574fd4678655064a43958 3126edc56c03f8641770ddc48570a10eae9c7510794564b1076249aafa5c955d
    - 80 8e279a14123b7f2d60362694e718ccaa528b104a594d52b49f471ab0a6ee74f0 c879bc85427558c63ae04a5f28b69a85440d997cb90639320e1685bc98d91fb1
    - 80 ece38fa9f0616e48c91e7e8594bc2fe4f6f81e54092a854d9eae1b6b597097d2 c1c4c7d29b2b29b8f09f149b4368be59521165e8e2601d77559e41144a8fa850
    - 80 ba56549b28d402c8b0a358cf7ce182567824d6f1c50a13be22b7eeae00e2f8a0 4da2d7b8dbdf1b0e33b527e25bbc484ccffe4664106f08306369b38c00a122a3
    - 80 b3d2ef962811558a14947e69c6d5451c8d1de0b42ef6682e37a82863872f3998 bd753b89a9e3672de399a4bd6aaf5a755b4aa63bed25929e32d1dc7924d35979
    - 80 d4af5b48f7b424680e31e91856f6da8b78859ae9d718f00c01e2b53948d5c187 293208c15c795d5c36c4658e43903efc76312f2a1ab3ce6fdff57c6b3798e906
  validation:
    npz:
    - 1 cf0c11e87a5d5cb11091a425c590867d4d09810954c83cb2996d81f9f9e18b1e 65a867b65b0d44aa30aa736b4a805b22330692829f41079beb453bcc94eec259
  test:
    npz:
    - 1 c8dd7774a270fca55630dc46cf8e74440662eadc78af34c5b953c6dd6d84d201 fcacfa73d9a12b91ad9a547fdd03d5ff097bde8bf918a622db0fa02af58ef4fc
  extra:
    npz:
    - 10 1fc81e5dcb02e3bd7678cf2f737df5ee2ef22eb2542b46161d212fa210e56476 7fbc7e1dc40a249bb1aa98ed1804f008b2ac357bc90dfb6bbe2b6aaa2e7733e2
streams:
  records:
    before: 8d9cb001c7c9fde1f44f
    state:
      version: 1
      data: 9f287d47469a5b7b7691
      seed: 1
      epoch: 0
      world_size: 1
      batch_size: null
      weights: null
      remainder: fill
      buffer_size: 256000000
      in_groups_for_s3: false
      step: 5
    after: 94ac53c0f636a3d61898
  small buffers:
    before: 38525fdbf15630c881ac
    state:
      version: 1
      data: 9f287d47469a5b7b7691
      seed: 2
      epoch: 3
      world_size: 1
      batch_size: 8
      weights: null
      remainder: fill
      buffer_size: 64000
      in_groups_for_s3: false
      step: 5
    after: 82561e66697ea8dc556b
  windows:
    before: 3db04d4d2fe3ec0035ec
    state:
      version: 1
      tokens: 77491
      length: 33
      batch_size: 4
      seed: 3
      step: 5
    after: 3d585a3b028815b48eb2
