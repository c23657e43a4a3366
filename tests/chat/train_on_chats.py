"""Checks the data sets results, packed and pairs with transformers and trl, and a tiny random model."""

import json
import math
import sys
from pathlib import Path

import datasets
import torch
import transformers
import trl
from trl.trainer.dpo_trainer import DataCollatorForPreference

import shardsmith

SETTINGS = {"max_steps": 3, "use_cpu": True, "bf16": False, "report_to": [], "save_strategy": "no"}
SETTINGS |= {"per_device_train_batch_size": 1, "learning_rate": 0.01}


def table(folder):
    return datasets.load_dataset("parquet", data_dir=f"{folder}/train/parquet", split="train", cache_dir="cache")


def tiny_model(tokenizer):
    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), use_cache=False, initializer_range=0.5, **sizes)
    return transformers.LlamaForCausalLM(config)


def total_loss(model, records, *columns):
    total = 0.0
    with torch.no_grad():
        for record in records:
            batch = {name: torch.tensor(record[name].tolist())[None] for name in ("input_ids", "labels", *columns)}
            total += model(**batch).loss.item() * (batch["labels"][0, 1:] >= 0).sum().item()
    return total


def trains(trainer):
    before = trainer.model.lm_head.weight.detach().clone()
    return math.isfinite(trainer.train().training_loss) and not trainer.model.lm_head.weight.equal(before)


def main(name):
    tokenizer, apart, packed = (
        transformers.AutoTokenizer.from_pretrained(name),
        *map(shardsmith.open, ["results", "packed"]),
    )
    chats = [json.loads(line)["messages"] for line in Path("chats.jsonl").read_text().splitlines()]
    assert [record["input_ids"].tolist() for record in apart] == tokenizer.apply_chat_template(chats)["input_ids"]
    assert transformers.AutoTokenizer.from_pretrained("results/tokenizer").chat_template == tokenizer.chat_template

    model = tiny_model(tokenizer)
    expected = total_loss(model, apart)
    assert len(packed) < len(apart) and math.isclose(total_loss(model, packed, "position_ids"), expected, rel_tol=1e-6)
    assert not math.isclose(total_loss(model, packed), expected, rel_tol=1e-5), "the comparison cannot tell"

    arguments = transformers.TrainingArguments("model", **SETTINGS)
    assert trains(transformers.Trainer(tiny_model(tokenizer), arguments, train_dataset=packed))
    for folder, more in ("results", {}), ("packed", {"padding_free": True, "max_length": None}):
        rows, arguments = table(folder), trl.SFTConfig("model", **SETTINGS, **more)
        trainer = trl.SFTTrainer(tiny_model(tokenizer), arguments, train_dataset=rows, processing_class=tokenizer)
        batch = trainer.data_collator([trainer.train_dataset[0]])
        assert batch["labels"][0].tolist() == rows[0]["labels"] and trains(trainer)

    pair = table("pairs")[0]
    batch = DataCollatorForPreference(tokenizer.pad_token_id)([pair])
    assert batch["input_ids"][0].tolist() == pair["prompt_ids"] + pair["chosen_ids"]


if __name__ == "__main__":
    main(sys.argv[1])
