"""The usual script for fine-tuning data: `datasets.map` around `apply_chat_template` with masks.

map_chats.py CHATS.jsonl OUT TOKENIZER TAGGED_TEMPLATE
"""

import sys
from pathlib import Path
from typing import Any

import datasets
import transformers

if __name__ == "__main__":
    chats, out, name, template = sys.argv[1:]
    # The model's own class would ignore the splitter in its tokenizer.json, and give other ids before a digit.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(name)
    tokenizer.chat_template = Path(template).read_text()

    def encode(batch: dict[str, Any]) -> dict[str, Any]:
        found = tokenizer.apply_chat_template(batch["messages"], return_assistant_tokens_mask=True, return_dict=True)
        return {"input_ids": found["input_ids"], "mask": found["assistant_masks"]}

    rows = datasets.load_dataset("json", data_files=chats, split="train", cache_dir=f"{out}/cache")
    rows.map(encode, batched=True, num_proc=2, remove_columns=rows.column_names).save_to_disk(f"{out}/saved")
