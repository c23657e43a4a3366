# This example runs as it is, with no download. docs/reference/config.md has every key.

# A file, folder or glob, or a list of them: text, JSON Lines (also compressed), Parquet or Arrow.
# stdlib:// is the folder of Python's own standard library.
input: stdlib://*.py
# text: text          # the field that holds the text
# documents: file     # in plain text, a document is a: file | line | paragraph

# A SentencePiece model, a tokenizer.json, a hub name such as google-t5/t5-small, none, or how to train one.
tokenizer: {train: bpe, vocab_size: 4000}
eos: true

formats: [npz, lmdb]  # also: mds, litdata, megatron, parquet, nanogpt, llmc, webdataset, arrow, olmo, nanotron, nanochat, jsonl
shard_size: 2MB       # of input per shard; leave this out for a real corpus, to get 128MB
output: results
