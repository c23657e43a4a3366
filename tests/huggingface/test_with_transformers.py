"""A model's folder means what it means to transformers, and a saved tokenizer loads there as it encodes here."""

import json
import shutil
from pathlib import Path

import pytest
from hf_cases import BERT, GPT2, SMOLLM2, added, byte_level, encode, small_bpe
from huggingface_hub import hf_hub_download

import runs
from peers import by_transformers
from rank_cases import named, rank_file, tekken
from shardsmith import Tokenizer, tokenizers
from shardsmith.tokenizers import hub, locate
from shardsmith.tokenizers.choice import chosen
from shardsmith.tokenizers.converting import tokenizer_json

ROBERTA = "FacebookAI/roberta-base"
TEXTS = [*runs.texts(20), "It's  12345 o'clock.\n\n  1.5 x\n  ", " a space first", "ab<new>ab <think> a<|end|>b"]
SPECIAL = [added(name, special=True) for name in ("<s>", "</s>")]
ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": None}
NEW = {300: added("<new>", lstrip=True), 301: added("<|end|>", special=True)}


def starting_with(token, id):
    text, other = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    steps = [{"SpecialToken": {"id": token, "type_id": 0}}, text]
    special = {token: {"id": token, "ids": [id], "tokens": [token]}}
    return {"type": "TemplateProcessing", "single": steps, "pair": [*steps, other], "special_tokens": special}


def small(name, processor=None, tokens=SPECIAL, **config):
    fields = small_bpe(added_tokens=tokens) | {"post_processor": processor}
    return {"tokenizer.json": fields, "tokenizer_config.json": {"tokenizer_class": name, **ROLES, **config}}


def from_hub(name, *files):
    return {file: Path(hf_hub_download(name, file)).read_bytes() for file in files}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """By name. transformers 4 can load all but those whose names start with "own"."""
    root, generic, bos = tmp_path_factory.mktemp("models"), "PreTrainedTokenizerFast", starting_with("<s>", 257)
    options = {"byte_fallback": True, "remove_extra_whitespaces": False, "normalization_rule_name": "identity"}
    pieces = Path(runs.train(root / "model", model_type="bpe", vocab_size=400, **options)).read_bytes()
    extra = {400: added("<new>"), 401: added("<|end|>", special=True)}
    llama = {"tokenizer_class": "LlamaTokenizer", "added_tokens_decoder": extra}
    spaced = small_bpe(pre_tokenizer=byte_level(add_prefix_space=True), dropout=0.9, added_tokens=[])
    pair = "vocab.json", "merges.txt"
    cases = {
        "llama3": small(generic, {"type": "Sequence", "processors": [byte_level(), bos]}),
        "llama by its class": small("LlamaTokenizerFast"),
        "llama without bos": small("LlamaTokenizer", bos, add_bos_token=False),
        "gemma": small("GemmaTokenizer"),
        "neox": small("GPTNeoXTokenizer"),
        "neox with bos": small("GPTNeoXTokenizer", add_bos_token=True),
        "generic with an idle key": small(generic, add_bos_token=True),
        "added by the config": small(generic, added_tokens_decoder=NEW, eos_token="<|end|>"),
        "added by a role": small(generic, pad_token="<new>", additional_special_tokens=["<think>", "<|end|>"]),
        "added by a file": small(generic) | {"added_tokens.json": {"<new>": 259, "ab": 256}},
        "changed by a key": small(generic, tokens=[*SPECIAL, added("<new>")], added_tokens_decoder={259: NEW[300]}),
        "llama2": {
            "tokenizer.model": pieces,
            "tokenizer.json": tokenizer_json(pieces),
            "tokenizer_config.json": {"tokenizer_class": "LlamaTokenizer"},
        },
        "gpt2 merges": from_hub(GPT2, *pair, "config.json"),
        "roberta merges": from_hub(ROBERTA, *pair, "config.json"),
        "bert": from_hub(BERT, "tokenizer.json", "tokenizer_config.json", "config.json"),
        "own smollm2": from_hub(SMOLLM2, "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
        "own gpt2": from_hub(GPT2, "tokenizer.json"),
        "own prefix space": {"tokenizer.json": spaced},
        "own pieces": {"tokenizer.model": pieces},
        "own llama pieces": {"tokenizer.model": pieces, "tokenizer_config.json": llama},
        "own later pieces": {"tokenizer.model": pieces, "tokenizer_config.json": llama | {"legacy": False}},
        "own model type": {"tokenizer.model": pieces, "config.json": {"model_type": "llama"}},
        "own tekken": {"tekken.json": tekken()},
        "own tekken beside json": {"tekken.json": tekken(), "tokenizer.json": small_bpe()},
    }
    for name, files in cases.items():
        for file, content in files.items():
            runs.write(root / name / file, content if isinstance(content, bytes) else json.dumps(content).encode())
    Tokenizer(named(rank_file(root / "ranks"), pattern="cl100k")).save(root / "own ranks")
    return {name: root / name for name in [*cases, "own ranks"]}


def load(folder):
    return tokenizers.load(chosen(locate.in_folder(folder)), parse_special_tokens=True)


def test_a_folder_gives_the_ids_and_the_bos_that_transformers_gives(folders, tmp_path):
    theirs = by_transformers(4, {path: TEXTS for name, path in folders.items() if name[:3] != "own"}, tmp_path)
    assert {name for name, found in theirs.items() if found["prefix"]} == {
        *("llama3", "llama2", "llama by its class", "gemma", "neox with bos", "roberta merges", "bert")
    }
    for name, found in theirs.items():
        ours = load(folders[name])
        assert (ours.prefix_ids(), encode(ours, TEXTS)) == (found["prefix"], found["ids"]), name
        assert encode(ours.kernel(4), TEXTS) == found["ids"], name


def test_a_sentencepiece_folder_has_the_bos_of_its_class(folders):
    names = "own pieces", "own llama pieces", "own model type"
    assert [load(folders[name]).prefix_ids() for name in names] == [[], [1], [1]]


@pytest.fixture(scope="module")
def saved(folders, tmp_path_factory):
    root = tmp_path_factory.mktemp("saved")
    for name, folder in folders.items():
        Tokenizer(folder).save(root / name)
    return root


@pytest.mark.parametrize("version", [4, 5])
def test_a_saved_tokenizer_loads_as_the_one_that_made_the_ids(folders, saved, tmp_path, version):
    texts = [*TEXTS, "<new>a"]
    theirs = by_transformers(version, {saved / name: texts for name in folders}, tmp_path)
    for name, found in theirs.items():
        ours = load(folders[name])
        expected = {"ids": encode(ours, texts), "prefix": ours.prefix_ids(), "eos": ours.own_ids()["eos"]}
        assert {key: found[key] for key in expected} == expected, name
        assert ("token_type_ids" in found["inputs"]) == (name == "bert")
    assert [theirs["own gpt2"]["eos"], theirs["bert"]["mask"], theirs["roberta merges"]["mask"]] == [50256, 103, 50264]


def test_a_saved_tokenizer_is_the_same_one_here_and_keeps_its_vocabularys_file(folders, saved):
    for name, folder in folders.items():
        before, after = load(folder), load(saved / name)
        assert (after.prefix_ids(), after.own_ids()) == (before.prefix_ids(), before.own_ids()), name
        assert encode(after, TEXTS) == encode(before, TEXTS), name
        file = chosen(locate.in_folder(folder)).path
        assert (saved / name / file.name).read_bytes() == file.read_bytes()


def test_saving_into_a_models_folder_leaves_its_config(folders, tmp_path):
    shutil.copy(folders["bert"] / "config.json", tmp_path)
    Tokenizer(folders["own model type"]).save(tmp_path)
    assert (tmp_path / "config.json").read_bytes() == (folders["bert"] / "config.json").read_bytes()


def test_roberta_by_its_name_starts_with_its_bos():
    assert tokenizers.load(hub.fetch(locate.OnHub(ROBERTA, None)).model, decodes_only=True).prefix_ids() == [0]
