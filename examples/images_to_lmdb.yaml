# Hugging Face image Parquet to one LMDB database per split, at results/<split>/lmdb/.
# A value unpickles to {"image": bytes, "label": int}. Splits come from names such as test-00000-of-00001.parquet.
input: data/*.parquet
tokenizer: none
columns: {image: image.bytes, label: label}
formats: [lmdb]
lmdb: {value: pickle, merge: true}
