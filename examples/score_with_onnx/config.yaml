# Removes copies, scores each page with a small ONNX model, and keeps the pages that are about science.
# Run it in this folder, after `pip install onnxruntime`. Changing the cut scores nothing again.
input: data/
steps:
  - dedup
  - transform:
      call: score.py:Scorer
      with:
        model: Xenova/all-MiniLM-L6-v2
        topic: A textbook explains physics, chemistry and biology.
      adds: {score: float32}
      resources: {mem_mb: 2000}
  - where: score > 0.1
keep: [score]
tokenizer: openai-community/gpt2
formats: [parquet]
