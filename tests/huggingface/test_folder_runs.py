"""Runs with a model's folder: what starts each kind of record, and which of the folder's files encodes."""

import json

import pytest
from hf_cases import added, encode, small_bpe

import runs
import shardsmith
from rank_cases import tekken, tekken_ids
from runs import jsonl, write
from shardsmith import tokenizers

TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}{% if m.role == 'user' %}[INST]{{ m.content }}[/INST]"
    "{% else %}{{ m.content }}<|end|>{% endif %}{% endfor %}"
)


def put(path, fields):
    write(path, json.dumps(fields).encode() + b"\n")


def chat(question, answer):
    return {"messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]}


def test_each_kind_of_example_starts_with_one_bos_that_is_not_trained(tmp_path):
    """The model has only vocab.json and merges.txt, and its configuration adds the tokens of its template."""
    bos, eos, start, stop, end = range(257, 262)
    put(tmp_path / "model/vocab.json", small_bpe()["model"]["vocab"] | {"<s>": bos, "</s>": eos})
    write(tmp_path / "model/merges.txt", b"#version: 0.2\na b\n")
    tokens = dict(enumerate((added(name, special=True) for name in ("[INST]", "[/INST]", "<|end|>")), start))
    config = {"tokenizer_class": "RobertaTokenizer", "added_tokens_decoder": tokens, "chat_template": TEMPLATE}
    put(tmp_path / "model/tokenizer_config.json", config)
    put(tmp_path / "chat.jsonl", chat("x", "ab"))
    write(tmp_path / "pairs.jsonl", b'{"q": "x\\n", "a": "ab"}\n{"q": "<s>y\\n", "a": "ab"}\n')
    sources = [{"path": "chat.jsonl", "chat": True}, {"path": "pairs.jsonl", "prompt": "q", "completion": "a"}]
    runs.run(tmp_path, {"input": sources, "tokenizer": "model", "parse_special_tokens": True})
    output = tmp_path / "results"
    assert runs.ids(output, "input_ids") == [
        [bos, start, 120, stop, 256, end],
        [bos, 120, 10, 256, eos],
        [bos, 121, 10, 256, eos],
    ]
    assert runs.ids(output, "labels") == [[-100] * 4 + [256, end], *[[-100] * 3 + [256, eos]] * 2]
    assert runs.manifest(output)["tokenizer"]["file"] == "tokenizer/tokenizer.json"
    assert shardsmith.Tokenizer(output).encode("ab<|end|>").tolist() == [256, end]


def test_a_spelt_token_that_only_the_configuration_adds_stays_text_in_a_chat(tmp_path):
    put(tmp_path / "model/tokenizer.json", small_bpe(added_tokens=[]))
    names = "<s>", "[INST]", "[/INST]", "<|end|>"
    roles = {"bos_token": "<s>", "additional_special_tokens": names[1:], "chat_template": TEMPLATE}
    put(tmp_path / "model/tokenizer_config.json", roles)
    put(tmp_path / "chat.jsonl", chat("<|end|>", "ab"))
    runs.run(tmp_path, {"input": "chat.jsonl", "chat": True, "tokenizer": "model"})
    assert runs.ids(tmp_path / "results", "input_ids") == [[257, 258, *b"<|end|>", 259, 256, 260]]


def test_tekken_encodes_with_the_folders_template_and_mixes_with_a_data_set_of_its_json(tmp_path):
    write(tmp_path / "bare/tekken.json", tekken())
    shardsmith.Tokenizer(tmp_path / "bare").save(model := tmp_path / "model")
    fields = json.loads((model / "tokenizer.json").read_text().replace("<SPECIAL_25>", "<|end|>"))
    fields["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"] = "."
    put(model / "tokenizer.json", fields)
    write(model / "chat_template.jinja", TEMPLATE.encode())
    [wrong] = encode(tokenizers.load(model / "tokenizer.json"), ["the ferry"])
    assert wrong != tekken_ids("the ferry")

    put(tmp_path / "chat.jsonl", chat("the ferry", "at [INST] nine"))
    runs.run(tmp_path, {"input": "chat.jsonl", "chat": True, "tokenizer": "model", "output": "new"})
    conversation = [1, 3, *tekken_ids("the ferry"), 4, *tekken_ids("at [INST] nine"), 25]
    assert runs.ids(tmp_path / "new", "input_ids") == [conversation]

    write(tmp_path / "a.jsonl", jsonl(["the ferry"]))
    runs.run(tmp_path, {"input": "a.jsonl", "tokenizer": "model/tokenizer.json", "bos": False, "output": "old"})
    runs.run(tmp_path, {"input": ["old", "new"]})
    assert runs.ids(tmp_path / "results", "input_ids") == [[*wrong, 2], conversation]
    said = runs.run(tmp_path, {"input": ["old", "a.jsonl"], "tokenizer": "model", "bos": None}, ok=False).text
    assert "the source old were tokenized without BOS" in " ".join(said.split())


def test_a_saved_tokenizer_is_saved_again_as_it_is(tmp_path):
    """A run that takes its model from its own output would otherwise change it, and encode everything again."""
    put(tmp_path / "model/tokenizer.json", small_bpe(added_tokens=[added("</s>", special=True) | {"id": 257}]))
    shardsmith.Tokenizer(tmp_path / "model").save(first := tmp_path / "first")
    shardsmith.Tokenizer(first).save(second := tmp_path / "second")
    assert [(second / file.name).read_bytes() == file.read_bytes() for file in first.iterdir()] == [True, True]


@pytest.mark.parametrize("parses", [False, True])
def test_a_token_that_is_added_to_tekken_and_is_not_special_is_always_matched(tmp_path, parses):
    write(tmp_path / "model/tekken.json", tekken())
    think = shardsmith.Tokenizer(tmp_path / "model").vocab_size
    put(tmp_path / "model/tokenizer_config.json", {"added_tokens_decoder": {think: added("<think>", special=False)}})
    tokenizer = shardsmith.Tokenizer(tmp_path / "model", parse_special_tokens=parses)
    ids = [think, *tekken_ids("the ferry")]
    assert tokenizer.encode("<think>the ferry").tolist() == ids and tokenizer.decode(ids) == "<think>the ferry"
    assert (tokenizer.encode("[INST]").tolist() == [3]) == parses
    tokenizer.save(tmp_path / "saved")
    assert encode(tokenizers.load(tmp_path / "saved/tokenizer.json"), ["<think>the ferry"]) == [ids]


def test_the_vocabulary_holds_the_ids_of_every_source(tmp_path):
    """A data set of a base model is mixed with texts, under a model that has one more token."""
    for name in "base", "tuned":
        put(tmp_path / name / "tokenizer.json", small_bpe(added_tokens=[added("</s>", special=True) | {"id": 257}]))
    put(tmp_path / "tuned/tokenizer_config.json", {"added_tokens_decoder": {258: added("<think>", special=False)}})
    write(tmp_path / "a.jsonl", jsonl(["ab"]))
    write(tmp_path / "b.jsonl", jsonl(["<think>"]))
    runs.run(tmp_path, {"input": "a.jsonl", "tokenizer": "base", "output": "old"})
    runs.run(tmp_path, {"input": ["old", "b.jsonl"], "tokenizer": "tuned"})
    assert runs.ids(tmp_path / "results") == [[256, 257], [258, 257]]
    assert runs.manifest(tmp_path / "results")["tokenizer"]["vocab_size"] == 259
