# Hundreds of millions of short strings, one to a line, to litdata chunks.
# Read them with litdata.StreamingDataset("results/train/litdata").
input: data/*.txt
documents: line
tokenizer: none
formats: [litdata]
shard_size: 64MB
