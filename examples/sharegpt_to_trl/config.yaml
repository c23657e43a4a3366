# ShareGPT conversations to packed rows, with the loss on the assistant's turns. train.py gives them to TRL.
input: data/sharegpt.json
chat: true
tokenizer: HuggingFaceTB/SmolLM2-135M-Instruct
sequence_length: 2048
packing: best-fit
columns: [input_ids, labels, position_ids, seq_lengths]
