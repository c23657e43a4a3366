# Records like {"translation": {"en": "...", "de": "..."}}, with a token column for each language.
input: data/
text: {source: translation.en, target: translation.de}
tokenizer: google-t5/t5-small
max_length: 256  # a pair is dropped if either side is longer
formats: [parquet]
