"""Three whole jobs from examples/, from the files as downloaded to the trainer, in an environment with transformers."""

import json
import math
import re
import shutil
from pathlib import Path

import pytest
from curation_cases import prose
from layout_cases import png, put, tar, wet, wiki, zipped

import environments
import runs
import shardsmith

EXAMPLES = runs.ROOT / "examples"
TINY_MODEL = """
import transformers
sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=49152, **sizes)).save_pretrained("tiny")
"""


@pytest.fixture
def python(tmp_path):
    return environments.python("trainer", tmp_path)


def run(python, *arguments):
    return runs.command(Path(), [python.with_name("shardsmith"), "run", *arguments])


def test_a_curated_mixture(python):
    pages, question = list(map(prose, range(300))), prose(7).split("\n")[3]
    spoilt = [
        *(page + "\nRead more of the harbour." for page in pages[20:25]),
        *(f"Home | Log in | {n}" for n in range(9)),
    ]
    put({"web/a.warc.wet.gz": wet(pages[:150]), "web/b.warc.wet.gz": wet(pages[150:] + spoilt)})
    put({"wiki/AA/wiki_00": wiki(map(prose, range(1000, 1150)))})
    put({"books.zip": zipped({f"books/{n}.txt": prose(n) for n in range(2000, 2020)})})
    put({"evals/quiz.jsonl": json.dumps({"question": question})})
    run(python, EXAMPLES / "curated_mixture.yaml", "--config", "token_budget=50K")

    data = shardsmith.open("results")
    train = data.manifest["splits"]["train"]
    dropped = train["dropped"]
    assert (dropped["near_duplicate"], dropped["contaminated"]) == (5, 1)
    assert sum(count for reason, count in dropped.items() if ":" in reason) >= 9
    assert math.isclose(sum(int(row["attention_mask"].sum()) for row in data), 50_000, rel_tol=0.01)
    text = "".join(map(data.decode, range(len(data))))
    assert {row["input_ids"].shape for row in data} == {(1024,)}
    assert not any(stray in text for stray in (question, "WARC", "<doc", "Log in"))


def test_sharegpt_to_trl(python):
    shutil.copytree(EXAMPLES / "sharegpt_to_trl", ".", dirs_exist_ok=True)
    turns = [[{"from": "human", "value": f"Question {n}?"}, {"from": "gpt", "value": prose(n)}] for n in range(30)]
    put({"sharegpt.json": json.dumps([{"id": n, "conversations": own} for n, own in enumerate(turns)], indent=2)})
    run(python, "--config", "sequence_length=512")
    data = shardsmith.open("results")
    trained = "".join(data.tokenizer.decode(row["labels"][row["labels"] >= 0]) for row in data)
    assert "Question" not in trained and all(prose(n) in trained for n in range(30))

    script = f"{TINY_MODEL}\nimport runpy, sys\nsys.argv[1:] = 'tiny', '2'\nrunpy.run_path('train.py')"
    loss = re.search(r"^2 steps, loss (.*)", runs.command(Path(), [python, "-c", script]).text, re.MULTILINE)[1]
    assert math.isclose(float(loss), math.log(49152), rel_tol=0.05)


def test_a_tar_of_class_folders_to_a_data_loader(python):
    shutil.copytree(EXAMPLES / "class_folders_to_lmdb", ".", dirs_exist_ok=True)
    shades = {"train/dog": [200] * 30, "train/cat": [40] * 50, "val/dog": [200]}
    files = {f"pets/{folder}/{n}.png": png(shade) for folder, own in shades.items() for n, shade in enumerate(own)}
    put({"pictures.tar": tar(files | {"pets/README.md": "Pets"})})
    run(python)
    assert list(shardsmith.open("results", "validation")) == [{"image": png(200), "label": 1}]
    lines = runs.command(Path(), [python, "load.py"]).text.splitlines()
    assert lines[-2:] == ["cat: 50 images, mean brightness 40", "dog: 30 images, mean brightness 200"]
