# A title and a body with a label, as BERT's padded rows. transformers.Trainer trains on shardsmith.open("results").
input: data/
text: "{title}\n\n{body}"
keep: [label]
tokenizer: google-bert/bert-base-uncased
bos: true
max_length: 128
overlong: truncate
sequence_length: 128
packing: pad
columns: [input_ids, attention_mask]
