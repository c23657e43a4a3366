"""Write the data sets of a new format_version. Those of a released one are never written again."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from shardsmith.dataset.manifest import FORMAT_VERSION

TEXTS = [f"Ferry {number} leaves at nine.\nПаром уходит в девять." for number in range(12)]
RECORDS = [
    {"text": text, "label": number, "scores": [number / 2] * (1 + number % 3)} for number, text in enumerate(TEXTS)
]
TOKENIZER = {"train": "byte-bpe", "vocab_size": 270}
CONFIGS = {
    "tokens": {"tokenizer": TOKENIZER, "formats": ["npz", "lmdb", "mds", "litdata", "megatron", "parquet"]},
    "rows": {
        "tokenizer": TOKENIZER,
        "formats": ["npz", "mds"],
        "sequence_length": 96,
        "packing": "pad",
        "columns": ["input_ids", "attention_mask"],
    },
    "records": {"tokenizer": "none", "formats": ["lmdb", "mds", "litdata", "parquet"], "lmdb": {"merge": True}},
}

if __name__ == "__main__":
    for name, config in CONFIGS.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "data.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
            Path(folder, "config.yaml").write_text(json.dumps({"input": "data.jsonl", **config}))
            subprocess.run(["shardsmith", "run"], cwd=folder, check=True)
            target = Path(__file__).parent / str(FORMAT_VERSION) / name
            shutil.copytree(Path(folder, "results"), target, ignore=shutil.ignore_patterns(".*", "report.html"))
