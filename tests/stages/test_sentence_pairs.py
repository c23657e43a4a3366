"""A pair in `text` gets the ids, types and truncation that transformers gives it."""

import json
import os
import random
import subprocess

import pytest
from stage_runs import build, failure, put, records, refusal, texts, totals

import environments
import runs
from shardsmith.tokenizers import hub, locate
from shardsmith.tokenizers.post_processor import pair_template_of

BERT, ROBERTA, GPT2 = "google-bert/bert-base-uncased", "FacebookAI/roberta-base", "openai-community/gpt2"
COLUMNS = ["input_ids", "token_type_ids", "attention_mask", "special_tokens_mask"]
TEXT = ["premise", "hypothesis"]
WORDS = "the ferry leaves at nine and returns by day".split()
PAIRS = [
    *([" ".join(random.Random(n).choices(WORDS, k=n)) for n in (a, b)] for a in range(1, 17) for b in range(1, 17)),
    *zip(runs.texts(20), runs.texts(20, seed=1), strict=True),
]
CASES = {
    "whole": ({}, {}),
    "even": ({"max_length": 16, "overlong": "truncate"}, {"truncation": True, "max_length": 16}),
    "odd": ({"max_length": 15, "overlong": "truncate"}, {"truncation": True, "max_length": 15}),
    "rows": (
        {"sequence_length": 16, "overlong": "truncate"},
        {"truncation": True, "max_length": 16, "padding": "max_length"},
    ),
}
SCRIPT = """
import json, sys
from transformers import AutoTokenizer
folders, pairs, cases = json.load(sys.stdin)
found, masks = {}, {"return_token_type_ids": True, "return_special_tokens_mask": True}
for name, folder in folders.items():
    tokenizer = AutoTokenizer.from_pretrained(folder)
    found[name] = {
        case: [dict(tokenizer(*pair, **masks, **options)) for pair in pairs]
        for case, options in cases.items()
    }
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folders = {name: str(hub.fetch(locate.OnHub(name, None)).model.path.parent) for name in (BERT, ROBERTA)}
    asked = json.dumps([folders, PAIRS, {case: options for case, (_, options) in CASES.items()}])
    python = environments.python("trainer", tmp_path_factory.mktemp("peer"))
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run([python, "-c", SCRIPT], input=asked, env=offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def put_pairs(pairs):
    put("data/a.jsonl", [{"premise": a, "hypothesis": b, "label": n % 3} for n, (a, b) in enumerate(pairs)])


@pytest.mark.parametrize("name", [BERT, ROBERTA])
def test_pairs_are_those_of_transformers(name, expected):
    put_pairs(PAIRS)
    for case, (keys, _) in CASES.items():
        build(tokenizer=name, text=TEXT, columns=COLUMNS, **keys)
        assert records() == expected[name][case], case


def test_a_long_pair_is_dropped_and_never_runs_on_into_another_row(capsys):
    put_pairs([("a b", "c"), ("a b c d", "e f g h"), ("a", "b c"), ("a b", "c")])
    build(tokenizer=BERT, text=TEXT, keep=["label"], sequence_length=8, dedup=True)
    assert totals() == (4, 2, {"overlong": 1, "duplicate": 1})
    assert records()[1] == {
        "input_ids": [101, 1037, 102, 1038, 1039, 102, 0, 0],
        "token_type_ids": [0, 0, 0, 1, 1, 1, 0, 0],
        "attention_mask": [1, 1, 1, 1, 1, 1, 0, 0],
        "label": 2,
    }
    assert texts() == ["a b c", "a b c"] and "No EOS" not in capsys.readouterr().err


def test_pairs_that_share_a_row_keep_their_types():
    put_pairs([("a", "b"), ("a b", "c")])
    build(tokenizer=BERT, text=TEXT, sequence_length=12, packing="best-fit", shuffle=True)
    assert [own["token_type_ids"] for own in records()] == [[0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0]]


def test_without_a_template_each_text_is_framed_as_a_document(model):
    put_pairs([("the ferry", "leaves")])
    build(tokenizer=GPT2, text=TEXT)
    ids, types = [1169, 26450, 50256, 293, 3080, 50256], [0, 0, 0, 1, 1, 1]
    assert records() == [{"input_ids": ids, "token_type_ids": types, "attention_mask": [1] * 6}]
    build(tokenizer=model, text=TEXT, bos=True)
    first, second = runs.library_ids(model, ["the ferry", "leaves"], bos=True)
    assert records()[0]["input_ids"] == first + second


def test_the_tokenizer_json_beside_a_sentencepiece_file_gives_the_template():
    put_pairs([("a", "b")])
    build(tokenizer="google-t5/t5-small", text=TEXT)
    assert set(records()[0]["token_type_ids"]) == {0}


@pytest.mark.parametrize(("kind", "ids", "types"), [("Bert", [7, 8, 8], "00011"), ("Roberta", [7, 8, 8, 8], "000000")])
def test_the_post_processors_of_the_older_file_format(kind, ids, types):
    items = pair_template_of({"type": f"{kind}Processing", "cls": ["<s>", 7], "sep": ["</s>", 8]})
    assert [item.id for item in items if not item.sentence] == ids
    assert "".join(str(item.type_id) for item in items) == types


def test_what_cannot_hold_for_a_pair_is_an_error():
    put_pairs([("a b", "c d")])
    assert "two texts of a pair" in refusal(tokenizer=BERT, text=[*TEXT, "label"])
    assert "`packing: pad`" in refusal(tokenizer=BERT, text=TEXT, sequence_length=8, packing="concat")
    assert "only some sources" in refusal(tokenizer=BERT, input=["data", {"path": "data", "text": TEXT}])
    assert "Leave `bos` and `eos` out" in failure(tokenizer=BERT, text=TEXT, eos=False)
    assert "no room" in failure(tokenizer=BERT, text=TEXT, max_length=4, overlong="truncate")
    build(tokenizer=BERT, text=TEXT)
    assert "made only from their texts" in failure(input="results", output="again")
