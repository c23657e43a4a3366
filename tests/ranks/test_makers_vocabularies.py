"""The real vocabularies of Llama 3 and 4, Qwen and Mistral give the ids of their makers' own code."""

import shutil

import pytest
import yaml

import runs
import shardsmith
from rank_cases import by_its_maker, encode, hard_texts, real
from shardsmith import tokenizers
from shardsmith.core.errors import InputError
from shardsmith.steps.tokenize.settings import RankFile
from shardsmith.tokenizers.rank_settings import Settings

TEXTS = hard_texts()


def suggested(path):
    """The config that the error for a bare rank file shows."""
    with pytest.raises(InputError, match="is the vocabulary of") as raised:
        shardsmith.Tokenizer(path)
    return RankFile(**yaml.safe_load(str(raised.value).split("`")[1])["tokenizer"])


def agree(model, expected):
    assert encode(model, TEXTS) == expected
    assert encode(model.kernel(), TEXTS) == expected


@pytest.mark.parametrize("name", ["llama3", "llama4", "qwen"])
def test_a_rank_file_with_the_config_that_its_error_shows(name):
    theirs, config = by_its_maker(name, TEXTS), suggested(real(name))
    assert config.special_tokens.items() <= theirs["special"].items()
    model = tokenizers.load_ranks(real(name), config.settings())
    assert [model.own_ids()[role] for role in ("bos", "eos")] == theirs["roles"][:2]
    agree(model, theirs["plain"])

    model = tokenizers.load_ranks(real(name), Settings.checked(config.pattern, theirs["special"]), True)
    assert (model.vocab_size, model.own_ids()["pad"]) == (theirs["size"], theirs["roles"][2])
    assert theirs["parsed"] != theirs["plain"]
    agree(model, theirs["parsed"])


def test_tekken():
    theirs, model = by_its_maker("tekken", TEXTS), tokenizers.load(real("tekken"))
    assert [model.own_ids()[role] for role in ("bos", "eos", "pad")] == theirs["roles"]
    assert {token: model.token_id(token) for token in model.unparsed_tokens()} == theirs["special"]
    assert model.vocab_size == theirs["size"]
    agree(model, theirs["plain"])
    parsing = tokenizers.load(real("tekken"), parse_special_tokens=True)
    assert encode(parsing.kernel(), TEXTS) == encode(parsing, TEXTS) != theirs["plain"]


@pytest.mark.parametrize("keys", [{"pattern": "gpt2"}, {"pattern": "qwen2", "nfc": False}])
def test_settings_that_are_not_the_makers_get_a_warning(keys):
    with pytest.warns(UserWarning, match="the vocabulary of Qwen.*`pattern: qwen2`"):
        shardsmith.Tokenizer({"tiktoken": real("qwen"), **keys})


def test_init_finds_llama_3_beside_the_data_and_the_run_gives_its_ids(tmp_path):
    texts = runs.texts(40)
    runs.write(tmp_path / "data/a.jsonl", runs.jsonl(texts))
    shutil.copy(real("llama3"), tmp_path / "data/tokenizer.model")
    runs.command(tmp_path, [runs.BIN / "shardsmith", "init", "data"])
    said = runs.command(tmp_path, [*runs.SHARDSMITH, "config.yaml", "-j", "2"]).text
    assert "slower" not in said and "may not give" not in said
    assert runs.ids(tmp_path / "results") == [[128000, *ids, 128001] for ids in by_its_maker("llama3", texts)["plain"]]


def test_llamas_bos_need_not_be_listed():
    config = {"tiktoken": real("llama3"), "pattern": "llama3", "special_tokens": {"<|end_of_text|>": 128001}}
    assert shardsmith.Tokenizer(config).bos_id == 128000
