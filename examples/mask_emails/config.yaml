# Keeps the well-scored English and German pages, masks their e-mail addresses, and stores each page's URL.
# Run it in this folder. Add `--limit 1000` to try it on the first records.
input: data/
where: "score >= 3 and language in ('en', 'de')"
transform: tidy.py:mask_emails
keep: [url]
tokenizer: openai-community/gpt2
formats: [parquet]
