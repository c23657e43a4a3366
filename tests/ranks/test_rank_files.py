"""Rank files and tekken.json in one process: their ids, their special tokens, and what is refused."""

import json
import pickle
import re

import pytest
import yaml
from tiktoken_ext import openai_public

from rank_cases import (
    BOS,
    EOS,
    SPECIAL,
    TOKENS,
    TURN,
    encode,
    hard_texts,
    library,
    named,
    rank_file,
    tekken,
    tekken_ids,
)
from shardsmith import ShardsmithError, Tokenizer, tokenizers
from shardsmith.pipeline.config import validate
from shardsmith.report.spelling import Speller
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.rank_settings import Settings

TEXT = "the ferry<|turn|> leaves 渡し船\n"


@pytest.fixture
def file(tmp_path):
    return rank_file(tmp_path / "small.tiktoken")


@pytest.mark.parametrize(("name", "encoding"), [("gpt2", "r50k"), ("cl100k", "cl100k"), ("o200k", "o200k")])
def test_a_named_pattern_splits_as_tiktokens_own(tmp_path, monkeypatch, name, encoding):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})  # Only the pattern is wanted.
    tokens = [*TOKENS, b"\n ", b"  ", b"12", b"34", b"lC", b"'s", b".\n", b"\n/"]
    theirs = library(getattr(openai_public, f"{encoding}_base")()["pat_str"], tokens)
    model, texts = tokenizers.load_ranks(rank_file(tmp_path / "r", tokens), Settings.checked(name)), hard_texts()
    assert encode(model, texts) == encode(model.kernel(), texts) == list(map(theirs.encode_ordinary, texts))


def test_an_unknown_regex_goes_to_the_library(file):
    with pytest.raises(Unsupported, match="split pattern"):
        tokenizers.load_ranks(file, Settings.checked(r"\S+|\s")).kernel()
    ids = Tokenizer(named(file, pattern=r"\S+|\s")).encode(TEXT).tolist()
    assert ids == library(r"\S+|\s").encode_ordinary(TEXT) != library().encode_ordinary(TEXT)


@pytest.mark.parametrize("parse", [False, True])
@pytest.mark.parametrize(("pattern", "problem"), [(r"\p{L}+", "would be lost"), (r"\p{L}*", "cannot split")])
def test_a_regex_that_loses_text_or_matches_nothing_is_an_error(file, pattern, problem, parse):
    with pytest.raises(ShardsmithError, match=problem):
        Tokenizer(named(file, pattern=pattern), parse_special_tokens=parse).encode("a, b")


def test_special_tokens_are_text_unless_they_are_parsed(file):
    plain, parsing = Tokenizer(named(file)), Tokenizer(named(file), parse_special_tokens=True)
    assert (plain.bos_id, plain.eos_id, plain.pad_id, plain.vocab_size) == (BOS, EOS, None, TURN + 1)
    assert plain.encode(TEXT).tolist() == library().encode_ordinary(TEXT)
    assert parsing.encode(TEXT).tolist() == library().encode(TEXT, allowed_special="all")
    assert plain.decode([BOS, *plain.encode(TEXT), TURN, TURN - 1, EOS]) == TEXT
    assert parsing.decode([BOS, *parsing.encode(TEXT)], keep_special_tokens=False) == TEXT
    assert parsing.decode([TURN, EOS]) == "<|turn|><|end_of_text|>"
    assert [plain.token_id(token) for token in ("Ċ", "\n", "<|turn|>", "nothing")] == [10, 10, TURN, None]


def test_special_tokens_may_share_an_id_but_one_may_not_start_another_if_they_are_parsed(file):
    twins = Tokenizer(named(file, special_tokens={"<a>": BOS, "<b>": BOS}), parse_special_tokens=True)
    assert twins.decode(twins.encode("<b>x<a>")) == "<a>x<a>"
    config = named(file, special_tokens={"<a>": BOS, "<a>b": EOS})
    assert Tokenizer(config).token_id("<a>b") == EOS
    with pytest.raises(ShardsmithError, match="'<a>b' starts with '<a>'"):
        Tokenizer(config, parse_special_tokens=True)


def test_nfc_is_the_default_with_qwen2_alone(file):
    settings = {"pattern": "qwen2"}, {"pattern": "qwen2", "nfc": False}, {}, {"nfc": True}
    encoded = [Tokenizer(named(file, **keys)).encode("e\u0301").tolist() for keys in settings]
    assert list(map(library().decode, encoded)) == ["\xe9", "e\u0301", "e\u0301", "\xe9"]


def test_a_saved_or_pickled_tokenizer_needs_nothing_else(file, tmp_path):
    tokenizer = Tokenizer(named(file, nfc=True))
    file.unlink()
    tokenizer.save(tmp_path / "saved")
    sources = tmp_path / "saved", tmp_path / "saved/tokenizer.tiktoken"
    for copy in *map(Tokenizer, sources), pickle.loads(pickle.dumps(tokenizer)):
        assert copy.encode(TEXT + "e\u0301").tolist() == library().encode_ordinary(TEXT + "\xe9")
        assert copy.eos_id == EOS
    with pytest.raises(ShardsmithError, match="neither the split pattern"):
        Tokenizer(rank_file(tmp_path / "saved/another.model"))
    (tmp_path / "saved/tiktoken.json").write_text("{}")
    with pytest.raises(ShardsmithError, match=r"tiktoken\.json: is damaged\. `pattern` is missing"):
        Tokenizer(tmp_path / "saved")


def test_the_report_spells_words_bytes_and_special_tokens(file, tmp_path):
    Tokenizer(named(file)).save(tmp_path)
    facts = {"side_files": ["tiktoken.json"], "unk_id": None, "eos_id": EOS, "added": {"bos": None, "eos": EOS}}
    pieces = Speller(tmp_path / "tokenizer.tiktoken", facts).pieces([TOKENS.index(b" the"), 0xE6, TURN])
    assert [piece[1:] for piece in pieces] == [(" the", "text"), ("<0xE6>", "bytes"), ("<|turn|>", "special")]


@pytest.mark.parametrize("name", ["", "tokenizer.model"])
def test_a_bare_rank_file_gets_the_config_to_write(tmp_path, name):
    path = rank_file(tmp_path / "tokenizer.model")
    with pytest.raises(ShardsmithError, match="llama3, qwen2, o200k or a regex for PATTERN") as raised:
        Tokenizer(tmp_path / name)
    shown = yaml.safe_load(str(raised.value).split("`")[1].replace("PATTERN", "gpt2"))
    assert validate({"input": "data", **shown}).tokenizer.tiktoken == str(path)
    assert Tokenizer(shown["tokenizer"]).eos_id == len(TOKENS)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda content: content.replace(b"Ag== 2", b"Ag=="), ", line 3: is not a token"),
        (lambda content: content.replace(b"Ag== 2", b"A!g== 2"), ", line 3: is not a token"),
        (lambda content: content.replace(b"Ag== 2\n", b""), ": has no token for the byte 0x02"),
        (lambda content: content.replace(b"Ag== 2", b"Ag== 3"), ": gives the id 3 to several"),
        (lambda content: content.replace(b"Ag== 2", b"Ag== -2"), ": has an id outside"),
        (lambda content: content + b"eHl6 %d\n" % EOS, f": has an ordinary token with the id {EOS}"),
        (lambda content: b"", ": has no token for the byte 0x00"),
        (lambda content: tekken(), ": is JSON"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", ": is a Git LFS pointer"),
    ],
)
def test_a_damaged_rank_file_is_named(file, damage, problem):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ShardsmithError, match=re.escape(f"{file}{problem}")):
        Tokenizer(named(file))


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"pattern": "llama4"}, "`pattern` cannot be 'llama4'. Give one of gpt2, "),
        ({"pattern": "(a"}, "cannot compile `pattern`"),
        ({"pattern": None}, "pattern`"),
        ({"special_tokens": {"<a>": -1}}, "cannot have the id -1"),
        ({"special_tokens": {"<a>": True}}, "(?i)true"),
        ({"special_tokens": list(SPECIAL)}, "special_tokens`"),
        ({"special": {}}, "unknown key `special`"),
    ],
)
def test_bad_settings_are_refused_in_the_config_and_in_python(file, keys, problem):
    with pytest.raises(ShardsmithError, match=problem):
        validate({"input": "data", "tokenizer": named(file, **keys)})
    with pytest.raises(ShardsmithError, match=problem):
        Tokenizer(named(file, **keys))


@pytest.mark.parametrize(("file_name", "source"), [("tekken.json", ""), ("other.json", "other.json")])
def test_a_tekken_file_needs_only_its_path(tmp_path, file_name, source):
    (tmp_path / file_name).write_bytes(tekken())
    tokenizer, text = Tokenizer(tmp_path / source), b"".join(TOKENS[-20:]).decode(errors="ignore") + "[INST]"
    assert (tokenizer.bos_id, tokenizer.eos_id, tokenizer.pad_id) == (1, 2, 11)
    assert (tokenizer.token_id("<SPECIAL_29>"), tokenizer.vocab_size) == (29, len(TOKENS) + 20)
    tokenizer.save(tmp_path / "saved")
    assert Tokenizer(tmp_path / "saved").encode(text).tolist() == tokenizer.encode(text).tolist() == tekken_ids(text)


def test_a_later_tekken_file_lists_its_special_tokens(tmp_path):
    listed = [{"rank": id, "token_str": token} for id, token in enumerate(["<unk>", "<s>", "</s>", "[THINK]"])]
    (tmp_path / "tekken.json").write_bytes(tekken("v13", special_tokens=listed))
    ids = Tokenizer(tmp_path, parse_special_tokens=True).encode("[THINK]<SPECIAL_4>[INST]")
    assert ids.tolist() == [3, 4, *tekken_ids("[INST]")]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (tekken("v13"), "lacks the key 'special_tokens'"),
        (tekken(vocab=json.loads(tekken())["vocab"][1:]), "ranks do not run"),
        (tekken(special_tokens=[{"rank": 40, "token_str": "<s>"}]), "not all distinct"),
        (tekken(config=None), "not a whole tekken.json"),
        (tekken()[:5000], "not valid JSON"),
    ],
    ids=range(5),
)
def test_a_damaged_tekken_file_is_refused(tmp_path, content, problem):
    (tmp_path / "tekken.json").write_bytes(content)
    with pytest.raises(ShardsmithError, match=problem):
        Tokenizer(tmp_path)
