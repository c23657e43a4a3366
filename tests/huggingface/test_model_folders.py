"""Which of a folder's files encodes, and what the files beside a SentencePiece model add to it."""

import base64
import json

import numpy as np
import pytest
from hf_cases import added, encode, save, small_bpe
from sentencepiece import SentencePieceProcessor

import runs
from shardsmith import tokenizers
from shardsmith.cli.survey.tokenizer import beside
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.pipeline.config import validate
from shardsmith.steps.tokenize.model_plan import ModelPlan
from shardsmith.tokenizers import choice, locate
from shardsmith.tokenizers.choice import chosen
from shardsmith.tokenizers.documents import marks_of
from shardsmith.tokenizers.huggingface import HuggingFace
from shardsmith.tokenizers.program import require_plain
from shardsmith.tokenizers.spellings import SpecialTokenWatch

SIZE = 400
START, END, TOOL = SIZE, SIZE + 1, SIZE + 2
TIKTOKEN = b"".join(base64.b64encode(bytes([byte])) + b" %d\n" % byte for byte in range(256))


@pytest.fixture(scope="module")
def serialized(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    options = {"byte_fallback": True, "remove_extra_whitespaces": False, "normalization_rule_name": "identity"}
    runs.train(path, model_type="bpe", vocab_size=SIZE, **options)
    return path.read_bytes()


@pytest.fixture
def library(serialized, tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(serialized)
    return SentencePieceProcessor(model_proto=serialized)


def put(folder, **files):
    for name, fields in files.items():
        (folder / f"{name}.json").write_text(json.dumps(fields))


def load(folder, parse=False):
    return tokenizers.load(chosen(locate.locate(str(folder))), parse)


def as_json(library, first=(), **fields):
    pieces = [*first, *map(library.id_to_piece, range(SIZE))]
    model = {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1.0] for piece in pieces]}
    return {"version": "1.0", **fields, "model": model}


def chat_config(**settings):
    tokens = {START: added("<|im_start|>", special=True), END: added("<|im_end|>", special=True)}
    tokens[TOOL] = added("<tool>", lstrip=True)
    return {"added_tokens_decoder": tokens, "eos_token": {"content": "<|im_end|>"}, **settings}


def test_the_sentencepiece_file_is_kept_only_where_the_json_has_its_ids(tmp_path, library):
    put(tmp_path, tokenizer=as_json(library))
    assert load(tmp_path).library == "sentencepiece" and beside(tmp_path)[0] == tmp_path
    put(tmp_path, tokenizer=as_json(library, first=["<pad>"]))
    assert load(tmp_path).library == "tokenizers" and beside(tmp_path)[0] == tmp_path / "tokenizer.json"
    assert load(tmp_path / "tokenizer.model").library == "sentencepiece"


def test_planning_does_not_compare_the_two_files(tmp_path, library, monkeypatch):
    monkeypatch.delattr(choice, "have_same_ids")
    identities = set()
    for first in [], ["<pad>"]:
        put(tmp_path, tokenizer=as_json(library, first))
        identities.add(ModelPlan(validate({"input": "data", "tokenizer": str(tmp_path)}), {"train"}).identity)
    assert len(identities) == 2


def test_a_tiktoken_file_does_not_hide_the_json(tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(TIKTOKEN)
    with pytest.raises(InputError, match="tiktoken's format"):
        load(tmp_path)
    save(tmp_path, small_bpe())
    assert encode(load(tmp_path), ["ab"]) == [[256]]


@pytest.mark.parametrize("source", ["tokenizer_config", "added_tokens", "tokenizer"])
def test_an_added_end_token_is_the_eos(tmp_path, library, source):
    listings = {
        "tokenizer_config": chat_config(),
        "added_tokens": {"<|im_end|>": END},
        "tokenizer": as_json(library, added_tokens=[added("<|im_end|>", special=True) | {"id": END}]),
    }
    put(tmp_path, **{"tokenizer_config": {"eos_token": "<|im_end|>"}, source: listings[source]})
    tokenizer = load(tmp_path)
    assert tokenizer.own_ids() == {"bos": 1, "eos": END, "pad": None, "unk": 0} and tokenizer.vocab_size > END
    assert encode(tokenizer, ["a<|im_end|>"]) == [library.encode("a<|im_end|>")]
    assert tokenizer.decode(np.array([*library.encode("the ferry"), END])) == "the ferry"
    assert load(tmp_path / "tokenizer.model").own_ids()["eos"] == 2


def test_an_end_token_that_has_no_id_does_not_become_another(tmp_path, library):
    put(tmp_path, special_tokens_map={"eos_token": "<|im_end|>"})
    assert load(tmp_path).own_ids()["eos"] is None


@pytest.mark.parametrize("legacy", [True, False])
def test_added_tokens_are_matched(tmp_path, library, legacy):
    put(tmp_path, tokenizer_config=chat_config(legacy=legacy))
    tokenizer = load(tmp_path, parse=True)
    later = library.encode("\nthe ferry") if legacy else library.encode("\nthe ferry")[1:]
    texts = ["", "<|im_start|>\nthe ferry<|im_end|>", "fog", "fog  <tool><tool>", "<|im_", "end|>"]
    fog, plain = library.encode("fog"), library.encode(texts[4:])
    expected = [[], [START, *later, END], fog, [*fog, TOOL, TOOL], *plain]
    assert encode(tokenizer, texts) == encode(tokenizer.kernel(4), texts) == expected
    assert tokenizer.decode(np.array(expected[1]), keep_special_tokens=True) == texts[1]
    assert encode(load(tmp_path), ["<|im_end|><tool>"]) == [[*library.encode("<|im_end|>"), TOOL]]
    with pytest.raises(ShardsmithError, match="cannot match the tokens"):
        require_plain(tokenizer)


def test_an_added_token_widens_the_ids(tmp_path, library):
    put(tmp_path, added_tokens={"<tool>": 70_000})
    ids = load(tmp_path).kernel(4).encode(Ragged.from_strings(["fog<tool>"])).values
    assert (ids.dtype, ids.tolist()) == (np.uint32, [*library.encode("fog"), 70_000])


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"tokenizer_config": {"added_tokens_decoder": {"0": added("<s>")}}}, "the files beside it say 0"),
        ({"tokenizer_config": {"added_tokens_decoder": ["<s>"]}}, "cannot be read"),
        ({"added_tokens": {"<a>": 1 << 40}}, "impossible"),
        ({"added_tokens": {"<a>": None}}, "cannot be read"),
        ({"tokenizer": {"model": {}}}, "no vocabulary"),
    ],
)
def test_side_files_that_cannot_be_honoured(tmp_path, library, files, problem):
    put(tmp_path, **files)
    with pytest.raises(InputError, match=problem):
        load(tmp_path)


def watching(tokenizer, *blocks):
    watch = SpecialTokenWatch(tokenizer)
    for block in blocks:
        watch.add(Ragged.from_strings(block))
    return watch


def findings(tokenizer, *blocks):
    return watching(tokenizer, *blocks).findings()


def test_documents_that_spell_special_tokens_are_counted(tmp_path, library):
    put(tmp_path, tokenizer_config=chat_config())
    texts = ["a <|im_end|> b <|im_end|>", "", "<|im_", "end|>", "<tool>", "<|im_start|>"]
    found = findings(load(tmp_path), texts, [], texts)
    assert [found[key] for key in ("searched", "spelling", "example", "can_parse")] == [12, 4, "<|im_end|>", True]
    assert findings(load(tmp_path, parse=True), texts)["spelling"] == 0
    alone = findings(load(tmp_path / "tokenizer.model", parse=True), ["<s>[INST] fog"])
    assert (alone["example"], alone["can_parse"]) == ("<s>", False)


def test_a_large_part_is_searched_by_sample_to_its_end(tmp_path, library):
    put(tmp_path, tokenizer_config=chat_config())
    plain, chats = (["fog " * 250 + end] * 1000 for end in ("", "<|im_end|>"))
    found = findings(load(tmp_path), plain, plain, chats)
    assert 0 < found["spelling"] < 10 and found["searched"] < 300


def test_documents_count_as_formatted_where_most_spell_a_token_other_than_the_unknown(tmp_path, library):
    config = chat_config()
    config["added_tokens_decoder"][0] = added("<unk>", special=True)
    put(tmp_path, tokenizer_config=config)
    chats = ["fog<|im_end|>"] * 10
    for texts in chats[1:], chats + ["fog"] * 11, ["a <unk> b"] * 50:
        watching(load(tmp_path), texts).refuse_formatted()
    with pytest.raises(ShardsmithError, match=r"such as <\|im_end\|>.*`parse_special_tokens: true`"):
        watching(load(tmp_path), chats + ["fog"] * 10).refuse_formatted()


@pytest.mark.parametrize(
    ("file", "side"),
    [
        ("sentencepiece.bpe.model", {}),
        ("sentencepiece.bpe.model", {"tokenizer_config": {"tokenizer_class": "XLMRobertaTokenizer"}}),
        ("spiece.model", {"config": {"model_type": "pegasus"}}),
    ],
)
def test_a_file_whose_model_has_other_ids_is_used_only_if_it_is_named(tmp_path, serialized, file, side):
    (tmp_path / file).write_bytes(serialized)
    put(tmp_path, **side)
    with pytest.raises(InputError, match="trained on other ids"):
        load(tmp_path)
    assert load(tmp_path / file).vocab_size == SIZE


@pytest.mark.parametrize(
    ("tokens", "merges", "config", "problem"),
    [
        ([], "a b\nab c\n", {}, r"merges\.txt, line 2: does not join"),
        ([], "a b\n", {"tokenizer_class": "CLIPTokenizer"}, "belongs to CLIPTokenizer"),
        ([".Ċ"], "a b\n", {}, "GPT-2's way to split"),
    ],
)
def test_merges_whose_rules_are_unknown_are_refused(tmp_path, tokens, merges, config, problem):
    vocab = small_bpe()["model"]["vocab"] | {token: id for id, token in enumerate(tokens, 257)}
    put(tmp_path, vocab=vocab, tokenizer_config=config)
    (tmp_path / "merges.txt").write_text(merges)
    with pytest.raises(InputError, match=problem):
        load(tmp_path)


def test_several_tokens_before_each_text_are_no_default(tmp_path):
    ends = {"type": "BertProcessing", "cls": ["a", 97], "sep": ["b", 98]}
    tokenizer = HuggingFace(save(tmp_path, small_bpe(post_processor=ends)))
    assert [marks_of(tokenizer, bos, True, None).bos for bos in (None, False, "c")] == [97, None, 99]
    steps = [*({"SpecialToken": {"id": name, "type_id": 0}} for name in "ab"), {"Sequence": {"id": "A", "type_id": 0}}]
    special = {name: {"id": name, "ids": [ord(name)], "tokens": [name]} for name in "ab"}
    pair = [*steps, {"Sequence": {"id": "B", "type_id": 0}}]
    template = {"type": "TemplateProcessing", "single": steps, "pair": pair, "special_tokens": special}
    with pytest.raises(ShardsmithError, match="starts each text with ab, and `bos` adds only one"):
        marks_of(HuggingFace(save(tmp_path, small_bpe(post_processor=template))), None, False, None)
