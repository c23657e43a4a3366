records:
  train:
    count: 40
    first: '{"ids": {"int32": [0, 1, 2, 3, 4, 5, 6, 7]}, "label": true}'
    content: 49eac5f470689a35ccb3
    order: 872878963d73061cd250
counts:
  train:
    all: 40 read, 40 documents
    sources:
      arrays: 40 read, 40 documents
origins:
  train:
    0:
    - From arrays.arrow, row 1 (source arrays)
    39:
    - From arrays.arrow, row 40 (source arrays)
shards:
  train:
    npz:
    - 40 25d171c4b93d93feef859179e2c1b1f38ce54d8bf7b234d3c8dab662c53bceec
    mds:
    - 40 92453ce6f960bddefc8b40303fb1505709d8cd284ecb46f8f25b88da9d597fc7
    litdata:
    - 40 8dc3495a0f37fa1d45296db7033245998dd554f71d22ef5473ecfd0d5c96b1a5
streams: {}
