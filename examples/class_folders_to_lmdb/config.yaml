# A tar of class folders, such as pets/train/cat/1.jpg, to one LMDB database per split. load.py reads it.
input: data/pictures.tar
tokenizer: none
columns: {image: image.bytes, label: label}
formats: [lmdb]
lmdb: {merge: true}
