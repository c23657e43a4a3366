# Text to BERT's fixed-length arrays, in MDS.
input: data/
tokenizer: google-bert/bert-base-uncased
bos: true
sequence_length: 512
packing: best-fit
columns: [input_ids, attention_mask, token_type_ids, special_tokens_mask]
formats: [mds]
