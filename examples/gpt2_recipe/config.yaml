# The GPT-2 SentencePiece recipe: <|n|> after each line, <|endoftext|> after each file.
#   shardsmith run config.yaml && python hparams.py results
# The trainer then takes results/train/npz as its data set, and results/tokenizer as its model folder.
input: data/
tokenizer: {train: bpe, vocab_size: 50257, special_tokens: ["<|n|>", "<|endoftext|>"]}
newline: "<|n|>"
eos: "<|endoftext|>"
formats: [npz]
