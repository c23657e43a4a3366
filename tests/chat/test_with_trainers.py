"""Against transformers and trl themselves, in the trainer's environment."""

import json
from collections import Counter
from pathlib import Path

from chat_cases import MODEL, chat
from stage_runs import build, put

import environments
import runs

HERE = Path(__file__).parent


def test_every_stock_template_of_trl(tmp_path):
    done = runs.command(tmp_path, [environments.python("trainer", tmp_path), HERE / "compare_templates.py"])
    verdicts = {name: verdict for name, (verdict, _) in json.loads(done.last_line).items()}
    # The counts are those of trl 1.20, which docs/fine-tuning.md gives. A later release may add templates.
    assert set(verdicts.values()) <= {"agrees", "differs", "twin has other text", "no twin", "refused"}, verdicts
    assert Counter(verdicts.values())["agrees"] >= 69 + 12
    assert {verdicts[name] for name in ("llama3_1", "gemma3", "gptoss", "qwen2_5", "mistral")} == {"agrees"}


def test_ids_losses_and_training_steps(tmp_path):
    texts = runs.texts(24)
    put("chats.jsonl", [chat(*texts[start : start + 2 + start % 3 * 2]) for start in range(16)])
    put(
        "pairs.jsonl",
        [{"chosen": chat("Q", own)["messages"], "rejected": chat("Q", "No")["messages"]} for own in texts],
    )
    config = {"input": "chats.jsonl", "tokenizer": MODEL, "chat": True}
    assert "slower" not in runs.run(tmp_path, config).text
    columns = ["input_ids", "labels", "position_ids", "seq_lengths"]
    build(**config, sequence_length=1024, packing="best-fit", columns=columns, output="packed")
    build(**config | {"input": "pairs.jsonl"}, output="pairs")
    runs.command(tmp_path, [environments.python("trainer", tmp_path), HERE / "train_on_chats.py", MODEL])
