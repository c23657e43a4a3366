"""Fine-tunes a model on `results` with TRL. Usage: python train.py MODEL [STEPS]"""

import sys

import datasets
import torch
import transformers
import trl

rows = datasets.load_dataset("parquet", data_dir="results/train/parquet", split="train")
has_gpu = torch.cuda.is_available()
settings = trl.SFTConfig(
    "model",
    padding_free=True,  # The rows are packed already.
    max_length=None,
    per_device_train_batch_size=1,
    max_steps=int(sys.argv[2]) if sys.argv[2:] else -1,
    use_cpu=not has_gpu,
    bf16=has_gpu,
)
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1])
tokenizer = transformers.AutoTokenizer.from_pretrained("results/tokenizer")
result = trl.SFTTrainer(model, settings, train_dataset=rows, processing_class=tokenizer).train()
print(f"{result.global_step} steps, loss {result.training_loss:.3f}")
