records:
  train:
    count: 57
    first: '{"tokens": {"uint16": [77, 263, 374, 103, 32, 115, 117, 109, 109, 101, 114, 32, 112, 97, 2'
    content: f011d53c7366e7378186
    order: 94a3c6691536707ac31f
counts:
  train:
    all: 76 read, 57 documents, 1 c4:drop_curly_bracket, 1 c4:drop_lorem_ipsum, 1 fineweb_quality:min_punctuated_lines, 1 gopher_quality:max_ellipsis_lines, 1 gopher_quality:min_stop_words, 1 gopher_repetition:max_duplicate_lines,
      1 gopher_repetition:max_top_2gram, 11 length:max_chars, 1 length:max_words
    sources:
      pages: 65 read, 57 documents, 1 c4:drop_curly_bracket, 1 c4:drop_lorem_ipsum, 1 fineweb_quality:min_punctuated_lines, 1 gopher_quality:max_ellipsis_lines, 1 gopher_quality:min_stop_words, 1 gopher_repetition:max_duplicate_lines,
        1 gopher_repetition:max_top_2gram, 1 length:max_words
      more-pages: 11 read, 0 documents, 11 length:max_chars
origins:
  train:
    0:
    - From pages.jsonl, line 1 (source pages)
    17:
    - From pages.jsonl, line 18 (source pages)
    18:
    - From pages.jsonl, line 19 (source pages)
    24:
    - From pages.jsonl, line 25 (source pages)
    25:
    - From pages.jsonl, line 33 (source pages)
    40:
    - From pages.jsonl, line 48 (source pages)
    41:
    - From pages.jsonl, line 49 (source pages)
    56:
    - From pages.jsonl, line 65 (source pages)
shards:
  train:
    npz:
    - 18 3bdcd6981791397a5d2ae079ebd584dfcd94bad95622a41da77ac55682780e22 127ca84bd18211df8bb0c356629f519fa39463a98c864e6d7071cf56697b6bb2
    - 7 93b7ad6a086d1797c374b51342962b9967cbd3a0b13758e2a32354c9d7de45bc 3053909c55709bea4b0cdc55b4b9dea87d5ea77647878ca2e7c17900439ee0d9
    - 16 27dbfd386ef12fcffe1927e2106bba98854245a6a5428d938af3a7d792c808ca e639504f4c10eade29023ab7bf58f9ab81dc524cfd688e70bc41f5118043d4ac
    - 16 b60da24c38ff4eba01308961c21cf87bfe281fa7f4bcd60826eef1e39b91ba85 5afb756042579e596532c62b59a5ec458cf131b2e7a4caad9353eafe97191982
streams: {}
