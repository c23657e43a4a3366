# Records that are tokenized already, with their ids in `input_ids`, packed into rows.
input: data/
tokenizer: none
sequence_length: 2048
packing: best-fit
pad_id: 50256
columns: [input_ids, labels, position_ids]  # those that the records lack are made from the ids
