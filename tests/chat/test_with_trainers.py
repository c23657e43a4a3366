"""Against transformers and trl themselves, in the trainer's environment."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import yaml
from chat_cases import chat, model
from stage_runs import build, put

import environments
import runs
from shardsmith import trainers
from shardsmith.cli.survey.proposal import propose

HERE = Path(__file__).parent


def test_every_stock_template_of_trl(tmp_path):
    done = runs.command(tmp_path, [environments.python("trainer", tmp_path), HERE / "compare_templates.py"])
    verdicts = {name: verdict for name, (verdict, _) in json.loads(done.last_line).items()}
    # The counts are those of trl 1.20: 69 agree with a twin, and 12 have their own tags. A later release may add more.
    assert set(verdicts.values()) <= {"agrees", "differs", "twin has other text", "no twin", "refused"}, verdicts
    assert Counter(verdicts.values())["agrees"] >= 69 + 12
    assert {verdicts[name] for name in ("llama3_1", "gemma3", "gptoss", "qwen2_5", "mistral")} == {"agrees"}


def small_tokenizer(folder):
    """The model's tokenizer with its first thousand tokens, since logits for all of them would take minutes."""
    shutil.copytree(model(), folder)
    whole = json.loads((folder / "tokenizer.json").read_text())
    vocabulary = whole["model"]["vocab"] = {token: id for token, id in whole["model"]["vocab"].items() if id < 1000}
    whole["model"]["merges"] = [pair for pair in whole["model"]["merges"] if pair.replace(" ", "") in vocabulary]
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer.json").write_text(json.dumps(whole))
    return str(folder)


def test_the_printed_calls_give_each_stock_trainer_whole_examples(tmp_path):
    texts, tokenizer = runs.texts(12), small_tokenizer(tmp_path / "small")
    long = chat(" ".join(["and so on,"] * 270), "The end.")
    put("chats.jsonl", [*(chat(*texts[start : start + 2 + start % 2 * 2]) for start in range(5)), long])
    answers = [{"role": "assistant", "content": own} for own in texts]
    questions = [chat("P", "B", "Q")["messages"], long["messages"][:1]]
    pairs = zip(questions, answers, answers[2:], strict=False)
    put("pairs.jsonl", [{"conversations": one, "chosen": good, "rejected": bad} for one, good, bad in pairs])
    labelled = [chat("Q", own, label=number % 2 == 0) for number, own in enumerate(texts[:4])]
    labelled[0]["messages"][1]["reasoning_content"] = labelled[0]["messages"][1]["thinking"] = (
        "So the messages are JSON."
    )
    put("labelled.jsonl", labelled)

    def config(file, trainer, output, **changes):
        proposed = yaml.safe_load(propose(file, Path("config.yaml"), trainer))
        proposed["tokenizer"] = "none" if proposed["tokenizer"] == "none" else tokenizer
        return proposed | {"output": output} | changes

    printed = runs.run(tmp_path, config("chats.jsonl", "trl", "sft")).text
    assert "slower" not in printed
    configs = [
        config("chats.jsonl", "trl", "packed", sequence_length=1200),
        config("chats.jsonl", "transformers", "rows", sequence_length=1200),
        config("pairs.jsonl", "trl-dpo", "dpo"),
        config("pairs.jsonl", "trl-reward", "reward"),
        config("labelled.jsonl", "trl-kto", "kto"),
    ]
    for own in configs:
        build(**own)
    outputs = [
        trainers.Output(name, runs.manifest(Path(name))) for name in ("sft", *(own["output"] for own in configs))
    ]
    calls = {f"{own.place} {title}": call for own in outputs for title, call in trainers.calls(own).items()}
    assert all(line in printed for line in calls["sft TRL"].splitlines())
    Path("calls.json").write_text(json.dumps(calls))
    command = [environments.python("trainer", tmp_path), HERE / "train_on_chats.py", tokenizer]
    runs.command(tmp_path, command, env={**os.environ, "HF_DATASETS_CACHE": str(tmp_path / "cache")})
