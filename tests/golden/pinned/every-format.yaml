records:
  train:
    count: 210
    first: '{"tokens": {"uint16": [49, 49, 45, 49, 49, 51, 326, 305, 379, 262, 258, 187, 108, 195, 169'
    content: 7a697e23c9d009bef8ec
    order: 0f13b8b2450a9e512832
  validation:
    count: 41
    first: '{"tokens": {"uint16": [50, 52, 45, 50, 396, 319, 362, 352, 261, 111, 103, 32, 83, 116, 114'
    content: 3ecccdb0400c467b212b
    order: 8b9c4f85a51fe0ab4097
  test:
    count: 13
    first: '{"tokens": {"uint16": [50, 51, 45, 56, 363, 261, 111, 103, 379, 392, 261, 111, 103, 352, 3'
    content: 770471291385610151d5
    order: d50dbdb200524687b7af
counts:
  train:
    all: 249 read, 208 documents, 40 duplicate, 1 empty
    sources:
      web: 174 read, 173 documents, 1 empty
      copies: 74 read, 34 documents, 40 duplicate
      long: 1 read, 1 documents
  validation:
    all: 44 read, 41 documents, 3 duplicate
    sources:
      web: 28 read, 28 documents
      copies: 16 read, 13 documents, 3 duplicate
      long: 0 read, 0 documents
  test:
    all: 13 read, 13 documents
    sources:
      copies: 13 read, 13 documents
origins:
  train:
    0:
    - From web.jsonl, line 114 (source web)
    38:
    - From web.jsonl, line 42 (source web)
    39:
    - From web.jsonl, line 16 (source web)
    71:
    - From web.jsonl, line 136 (source web)
    72:
    - From copies/train.jsonl, line 41 (source copies)
    106:
    - From web.jsonl, line 1 (source web)
    107:
    - From copies/train.jsonl, line 35 (source copies)
    140:
    - From web.jsonl, line 100 (source web)
    141:
    - From web.jsonl, line 14 (source web)
    165:
    - From web.jsonl, line 55 (source web)
    166:
    - From web.jsonl, line 32 (source web)
    209:
    - From web.jsonl, line 178 (source web)
  validation:
    0:
    - From copies/valid.jsonl, line 3 (source copies)
    23:
    - From web.jsonl, line 171 (source web)
    24:
    - From web.jsonl, line 159 (source web)
    40:
    - From copies/valid.jsonl, line 2 (source copies)
  test:
    0:
    - From copies/test.jsonl, line 9 (source copies)
    12:
    - From copies/test.jsonl, line 1 (source copies)
shards:
  train:
    npz:
    - 39 33cea852cf40ad2db18a01894d22e0525c2ed5ff0e5d0588db994e195b6b3832 dd4723a26c881a91ede70f280f93cdfc2d18c1dd2474bae4bb3071928ffa9821
    - 33 57fefb69beb9a528714b1c63efa08348af60569e1524962e4f4d9b88208f1b6a 9b102fb0624bf865111c44bc543befe71107f5e59dcbc751532b84e02f6c54e3
    - 35 bfbf652c2cd0bf585b799d9100d6b77f4807aefd4335d826dde6fb9e27fa8e2b 77f7141eccf67e8767cdb6d859e09d7cceb8bf639f44c5b56b07655eca2fd28e
    - 34 420756b486c8a030aafc4eb42f710c259f3834a14f2451260401c4c80f3329f3 988368fef8cec8600d0ba4f0c4ff94b9cf913390a28500139702472b7b7934e3
    - 25 ef7651e7357e8f5a9d312b40191d7440240eaf3315810ab73b9ef0ff9af42485 c8bc9f7887d3215edb83315a2362117dce12c06c359d1e753ed03c1621acb866
    - 44 92c7f37e6252d7ce48809a235a2d6cf1dd0a50c5da21751e2e2e1af3dae9fe61 7207e4a3e56c8f65420a55ecdd845e36b93c95c2c7a9a26f484c4f2f4fcc54ee
    lmdb:
    - 39 bfef0b026c7974704545a4d5ec638bf86acec0ff6b542f99185974a0e5cb195b
    - 33 78ca9366f42a5004f012dcc19c9de5b5b5e5fb1a115970a37e0575a2baee58f3
    - 35 d43d09bdc15beecaa116aa37f9a1d25f9fd1b0899483eb48cadfbe1efc47d323
    - 34 ba9cb942623fcfef6836a2c335e0851bdfce487e28b801f3dd11f8487eb1fe34
    - 25 326c4a116ae82180f4229baac31933545a07deeea9ddc14678973c710567e164
    - 44 37fe786082f3e280013368defec472f8b89ed8515477374e8557d7ae36502e17
    mds:
    - 39 9c0bf345a7e79211174c51ae2ba83d5f030ae0d6b751d061d0ac3aeb78b5bcd0
    - 33 2e13465e86589338c0102ac2065383a6c5e3fa25c79537bdb62ab5ce1e0fb494
    - 35 403fafac96f95ed72a6626efaaf0595f2a3fe7295b83f5f25e362ce35467bdd6
    - 34 51928f4386c72ea0b232917bf2e88103bc27366587397bd2b1ebf506c51e390e
    - 25 feb590f928aab627b5e31562d637538d4106b6cd31185990fc8a613ac4974a57
    - 44 6d088d3d20a8d77a9744d94bb1247f8960ccd04f6721d878550079eb62535216
    litdata:
    - 39 a2ed742c105f27334b910fa412df8f56f8346d347347796574f222bac557a2cd
    - 33 04f433277470081602d601aaf0421d962aea70baddf2cccedbb37036053ea92d
    - 35 6e8c44e64bbd8d42183a75c4c81d3ce5c3c91362d9989f4bf4260695a20b1a3d
    - 34 2542d4b2d0be3c162a99100f6098c398b9d537861aa7ad425a98b0214b7259a8
    - 25 1a4d3b48b55419c2fa633194fcbfb3890daf9b9af00de9349ceaadaddf7763a7
    - 44 35f646241f637cb2ba33d966b2df0482b4746dc28cc72475afb6eb5d2f95cb4d
    megatron:
    - 39 0d383f646c5723d685b682e1bb7ca26f2ea71d46491869abb9f4c9bdec81b4b5 a14258f9dd3ed42eabc711b17ba03b395fa2ec8ffca5476a58238c7e7849e2fe
    - 33 7b77cb2d7bfa41eb4ecba4d7bfd56b2cb5ddce4a847fde258cf61ba73a7379de 50012ba0a50fecef203bd42a656c469ffce737d15a85da67fa47bc30d81f18f6
    - 35 95e6eadf7c09349993bf11a97b98492b34c8129b6b467782126a2b83d8b90fb1 a8e78874e04c28c27b0ffccdbe796679e25d2eaff99c793a99d7a3b0a3669e61
    - 34 f60abbee1e316eb406c91ba4cacb4717d46423141256843b3eb0ce744fbace83 aec9984329fd750ab61a57e50227f1cbb32793bc4a821191787de93129d55e0f
    - 25 0c2b85b28d0f686dddf5be3561ce0e7235b2f876627de626ea5d7072a2af7ac8 86559bde87d75dce1b273c206596f53df4fe5e9f6a9199f278399f7eb9a983e5
    - 44 75ad78f4b8b2a626616ebce06fbcf42c7f145697db2d13cb9652a1fe92c4f48b e95a183b89f449bca7374f8935f46969f9089bdad71886d77079e83e6b4df4b5
  validation:
    npz:
    - 24 82f4127b12781f0a0c4d1eb2883ae92964fdf08c72db1af0f5440d61a0a6c719 6e6bd8a61fe6e47aac6d0923aecc954d9517e6da1b253bb9af7b1608d2e3cd14
    - 17 99f20334c76a718ff5dc45ebf2d90c2c7dad5050d972a829a4dcc0b7dc59073c 5c6a604dbb2ada072827dccd445eb15c65016c2fcc565498fc2121b880b2393e
    lmdb:
    - 24 c6e5fa2bbd66764a03dc5dd0caa2e079f332a28d826dee1a4059553f323a518d
    - 17 cfcbe77a4ab5cafdf6c9440f451203ef93bea9a977776c14fab8babf8db79bf9
    mds:
    - 24 9b1699a7ade5bc34026ed2d1dd129ecb99bb1c5ba45e5d4816eefdec06a5ebed
    - 17 5f225f221b94bd6ff54174fa15d461b1c2a4d23d9ba5446b53538d066e38adf2
    litdata:
    - 24 fc1961507ffad09a2a3247f6e685c43bc5d10dd8da3c3c3940ba33144f8c76c2
    - 17 ba5177cf6fd271ae85f7289e093ce10eb24e220563748eb9db2b92e1a380de57
    megatron:
    - 24 b1249566d1c1c5a7ac5eec614ce27dfd14aa2b4223fb43a24ca355cf09af0e82 03a1e9fcd3a3acd1410326e55ef81cb5adc08bcceef402730ec43daebceab804
    - 17 1b9edf40ece494683032b440cfc120650f07d57debbaae25ee7b2bf0f43e3205 6499fd33206ff49bc4ac998abae63a945d17eb9302073fa15adfccda33edfb36
  test:
    npz:
    - 13 b6ca27f351a4baa2dc6d1fbc236b86894c177c5e460286a29f74e108f0cebd79 3e6a00d5e55015b3c7713aeafd7e9d28bb53016f97ebb4c453e9604b7a4a8891
    lmdb:
    - 13 173268301e0141fa68286c253b49b9a1a29b6e20641a00c804d0a6c15dfa8679
    mds:
    - 13 91fe719d2c16c2cb6d8091fa3e6f7d36185394174b70e7cadecc76985471d9db
    litdata:
    - 13 5e8595d5f991bb7a003f057f7048bca323f5e071a00011cf3b6cff8c9ed0ae86
    megatron:
    - 13 c2004272735049c432ddee1402f78b20396b9febf941a3fa325c266a5a893efa a495c5c52c4f83fa44819baea8360d4a9606194ce15af4188892cb7b31daa46a
streams:
  fill:
    before: a3fafc2c57bdbf0ec355
    state:
      version: 1
      data: d4c58a9fa4335b2af3e0
      seed: 0
      epoch: 0
      world_size: 3
      batch_size: 7
      weights: null
      remainder: fill
      buffer_size: 256000000
      in_groups_for_s3: false
      step: 5
    after: ec113ac45e6e46351774
  drop:
    before: 28a461a71ea0f8dab3eb
    state:
      version: 1
      data: 7f966c8b07d87abcbc18
      seed: 0
      epoch: 0
      world_size: 3
      batch_size: 7
      weights: null
      remainder: drop
      buffer_size: 256000000
      in_groups_for_s3: false
      step: 5
    after: 4d3163b5d7a431ff4116
  uneven:
    before: 909b0ac2fd81294148eb
    state:
      version: 1
      data: 645f4d0319ca168c8b8a
      seed: 0
      epoch: 0
      world_size: 2
      batch_size: null
      weights: null
      remainder: uneven
      buffer_size: 256000000
      in_groups_for_s3: false
      step: 5
    after: 9a228e14a5996623f149
  windows:
    before: d88d68759d5588254eb1
    state:
      version: 1
      tokens: 24268
      length: 9
      batch_size: 2
      seed: 0
      step: 5
    after: 33ac15c6b3c98ed06dcf
