"""The examples that choose, change and label records, as they stand. The real trainer takes some steps on them."""

import json
import shutil

import numpy as np
import pytest

import environments
import runs
import shardsmith
from runs import jsonl, texts, write

EXAMPLES = runs.ROOT / "examples"
TRAIN = """
import json, sys
import shardsmith, transformers as t

task, data = sys.argv[1], shardsmith.open("results")
vocabulary = data.manifest["tokenizer"]["vocab_size"]
t.set_seed(0)
if task == "classify":
    sizes = dict(hidden_size=16, num_hidden_layers=1, num_attention_heads=1, intermediate_size=16)
    model = t.BertForSequenceClassification(t.BertConfig(vocab_size=vocabulary, num_labels=3, **sizes))
else:
    model = t.GPT2LMHeadModel(t.GPT2Config(vocab_size=vocabulary, n_embd=8, n_layer=1, n_head=1))
settings = dict(max_steps=3, per_device_train_batch_size=1, learning_rate=0.05, logging_steps=1, save_strategy="no")
trainer = t.Trainer(model, t.TrainingArguments("model", use_cpu=True, report_to=[], **settings), train_dataset=data)
before = trainer.evaluate(data[:2])["eval_loss"]
trainer.train()
json.dump([before, trainer.evaluate(data[:2])["eval_loss"]], open("losses.json", "w"))
"""


def run_example(folder, name, records, *arguments):
    write(folder / "data/a.jsonl", "".join(json.dumps(record) + "\n" for record in records).encode())
    runs.command(folder, [*runs.SHARDSMITH, str(EXAMPLES / name), "-j", "2", *arguments])
    return shardsmith.open(folder / "results")


def losses(folder, task):
    runs.command(folder, [environments.python("trainer", folder), "-c", TRAIN, task])
    return json.loads((folder / "losses.json").read_text())


def test_mask_emails(tmp_path):
    shutil.copy(EXAMPLES / "mask_emails/tidy.py", tmp_path)
    pages = [("Write to a.b+c@mail.example.org.", 3, "en"), ("Spam", 1, "en"), ("Bonjour", 5, "fr"), ("Hallo", 4, "de")]
    records = [{"text": text, "score": score, "language": own, "url": own} for text, score, own in pages * 2]
    data = run_example(tmp_path, "mask_emails/config.yaml", records, "--limit", "4")
    assert [(data.decode(n), data[n]["url"]) for n in range(len(data))] == [
        ("Write to <email>.", "en"),
        ("Hallo", "de"),
    ]


def test_bert_classification(tmp_path):
    posts = [{"title": "Hello", "body": "world " * size, "label": 2} for size in (1, 500)]
    short, long = run_example(tmp_path, "bert_classification.yaml", posts)
    assert short["input_ids"].tolist() == [101, 7592, 2088, 102] + [0] * 124 and short["attention_mask"].sum() == 4
    assert long["input_ids"].tolist() == [101, 7592, *[2088] * 125, 102] and long["label"] == 2
    before, after = losses(tmp_path, "classify")
    assert before == pytest.approx(np.log(3), abs=0.05) and after < before


def test_causal_lm_rows(tmp_path):
    data = run_example(tmp_path, "causal_lm_rows.yaml", map(json.loads, jsonl(texts(25)).splitlines()))
    last = data[-1]
    assert np.array_equal(last["labels"], np.where(last["attention_mask"], last["input_ids"], -100))
    assert last["labels"][last["attention_mask"].sum() - 1] == last["input_ids"][-1] == 50256
    before, after = losses(tmp_path, "generate")
    assert before == pytest.approx(np.log(50257), abs=0.1) and after < before


def test_translation_pairs(tmp_path):
    pairs = [("Hello world.", "Hallo Welt."), ("Short.", "Sehr lang. " * 200), ("Alone.", "")]
    data = run_example(tmp_path, "translation_pairs.yaml", [{"translation": {"en": en, "de": de}} for en, de in pairs])
    (record,) = data
    assert [data.tokenizer.decode(record[side]) for side in ("source", "target")] == list(pairs[0])
    assert record["source"][-1] == record["target"][-1] == 1
    assert data.manifest["splits"]["train"]["dropped"] == {"empty": 1, "overlong": 1}


def test_ids_to_rows(tmp_path):
    (row,) = run_example(tmp_path, "ids_to_rows.yaml", [{"input_ids": [5] * 1000}, {"input_ids": [6] * 1040}])
    assert row["input_ids"].tolist() == [5] * 1000 + [6] * 1040 + [50256] * 8
    assert row["labels"].tolist() == [-100] + [5] * 999 + [-100] + [6] * 1039 + [-100] * 8
    assert row["position_ids"].tolist() == [*range(1000), *range(1040), *[0] * 8]
