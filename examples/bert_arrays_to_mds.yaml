# Fixed-length arrays that are already tokenized, as `save_to_disk` wrote them, to MDS. Their types are kept.
# Read them with streaming.StreamingDataset(local="results/train/mds").
input: data/
tokenizer: none
columns: [input_ids, attention_mask, token_type_ids, special_tokens_mask]
formats: [mds]
