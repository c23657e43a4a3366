# Rows with labels, for transformers.Trainer(model, args, train_dataset=shardsmith.open("results")).
input: data/
tokenizer: openai-community/gpt2
sequence_length: 1024
columns: [input_ids, attention_mask, labels]
