"""Runs the calls that the runs have printed, with a tiny random model, and checks the batches that the model gets."""

import json
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import datasets
import torch
import transformers
import trl

import shardsmith

SETTINGS = {"num_train_epochs": 1, "use_cpu": True, "bf16": False, "report_to": [], "save_strategy": "no"}
SETTINGS |= {"per_device_train_batch_size": 2, "learning_rate": 1e-9, "gradient_checkpointing": False}
CALLS = json.loads(Path("calls.json").read_text())
TOKENIZER = transformers.AutoTokenizer.from_pretrained(sys.argv[1])


def lines(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def rendered(messages, **more):
    return TOKENIZER.apply_chat_template(messages, tokenize=False, **more)


def save_tiny_model():
    transformers.set_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(TOKENIZER), initializer_range=0.5, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained("tiny")
    TOKENIZER.save_pretrained("tiny")


def run(name, kind=transformers.AutoModelForCausalLM, **options):
    """Return each sequence that the model got in training, with the state that the model made of its last token."""
    model, seen, targets = kind.from_pretrained("tiny", **options), [], []

    def note(module, arguments, keywords, output):
        if not torch.is_grad_enabled() or module is not model.model:
            return
        batch = arguments[0] if arguments else keywords["input_ids"]
        mask, positions = keywords.get("attention_mask"), keywords.get("position_ids")
        for row, ids in enumerate(batch):
            length = len(ids) if mask is None else int(mask[row].sum())
            starts = [0] if positions is None else (positions[row] == 0).nonzero().flatten().tolist()
            for start, stop in zip(starts, [*starts[1:], length], strict=True):
                if set(ids[start:stop].tolist()) != {TOKENIZER.pad_token_id}:
                    seen.append((ids[start:stop], output.last_hidden_state[row, stop - 1].detach()))

    def noting_labels(made):
        def make(*arguments, **keywords):
            trainer = made(*arguments, **keywords)
            collate = trainer.data_collator

            def collator(rows):
                if "labels" in (batch := collate(rows)):
                    targets.extend(batch["labels"][batch["labels"] >= 0].tolist())
                return batch

            trainer.data_collator = collator
            return trainer

        return make

    model.model.register_forward_hook(note, with_kwargs=True)
    kinds = "SFT", "DPO", "KTO", "Reward"
    stock = {f"{own}Config": partial(getattr(trl, f"{own}Config"), **SETTINGS) for own in kinds}
    stock |= {f"{own}Trainer": noting_labels(getattr(trl, f"{own}Trainer")) for own in kinds}
    with_trainer = {
        "Trainer": noting_labels(transformers.Trainer),
        "DataCollatorForSeq2Seq": transformers.DataCollatorForSeq2Seq,
    }
    names = {"trl": SimpleNamespace(**stock), "transformers": SimpleNamespace(**with_trainer), "datasets": datasets}
    arguments = transformers.TrainingArguments("model", **SETTINGS)
    exec(CALLS[name], {**names, "model": model, "arguments": arguments, "tokenizer": TOKENIZER})

    with torch.no_grad():
        for ids, state in seen:
            alone = model.model(ids[None]).last_hidden_state[0, -1]
            assert torch.allclose(alone, state, atol=1e-3), f"{name}: an example attends to another"
    return Counter(TOKENIZER.decode(ids) for ids, _ in seen), Counter(targets)


def answers_of(chats):
    texts = [own["content"] + "<|im_end|>" for chat in chats for own in chat if own["role"] == "assistant"]
    return Counter(id for ids in TOKENIZER(texts)["input_ids"] for id in ids)


def main():
    save_tiny_model()
    chats = [own["messages"] for own in lines("chats.jsonl")]
    ids = TOKENIZER.apply_chat_template(chats)["input_ids"]
    assert max(map(len, ids)) > 1024 and [own["input_ids"].tolist() for own in shardsmith.open("sft")] == ids
    assert transformers.AutoTokenizer.from_pretrained("sft/tokenizer").chat_template == TOKENIZER.chat_template
    assert len(shardsmith.open("packed")) < len(chats) > len(shardsmith.open("rows"))
    for name in "sft TRL", "sft transformers", "packed TRL", "rows transformers":
        assert run(name) == (Counter(map(rendered, chats)), answers_of(chats)), name

    # With an attention mask, the examples of a row do attend to each other.
    CALLS["masked"] = CALLS["rows transformers"].replace(
        "\nmodel.", '\nrows = rows.map(lambda own: {"attention_mask": [1] * len(own["labels"])})\nmodel.'
    )
    try:
        run("masked")
    except AssertionError as error:
        assert "attends to another" in str(error)
    else:
        raise SystemExit("The check of attention cannot fail.")

    pairs = lines("pairs.jsonl")
    sides = [own["conversations"] + [own[side]] for own in pairs for side in ("chosen", "rejected")]
    assert run("dpo TRL's DPO")[0] == Counter(map(rendered, sides))
    scorer = transformers.AutoModelForSequenceClassification
    assert run("reward TRL's reward trainer", scorer, num_labels=1)[0] == Counter(map(rendered, sides))

    labelled = lines("labelled.jsonl")
    assert run("kto TRL's KTO")[0] == Counter(rendered(own["messages"]) for own in labelled)
    rows = datasets.load_dataset("parquet", data_dir="kto/train/parquet", split="train")
    assert [(own["prompt"] + own["completion"], own["label"]) for own in rows] == [
        (own["messages"], own["label"]) for own in labelled
    ]


if __name__ == "__main__":
    main()
