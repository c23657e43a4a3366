# Three sources, filtered, near-deduplicated, decontaminated, mixed to a budget, shuffled and packed.
input:
  - {path: data/web, weight: 0.6, filters: [fineweb]}     # Common Crawl's WET files
  - {path: data/wiki, weight: 0.3}                        # wikiextractor's output
  - {path: data/books.zip, weight: 0.1, max_repeats: 4}   # a document per file
dedup: near
decontaminate: [{path: data/evals/*.jsonl, text: question}]
token_budget: 1B
validation: 0.01

tokenizer: openai-community/gpt2
sequence_length: 1024
columns: [input_ids, attention_mask, labels]
shuffle: true
formats: [parquet]
