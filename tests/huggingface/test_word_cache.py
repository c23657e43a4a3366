"""The compiled word cache against the library."""

import json
import sysconfig
from io import BytesIO
from pathlib import Path
from random import Random

import pytest
from hf_cases import BERT, added, download, encode, fields_of, save
from sentencepiece import SentencePieceTrainer
from word_cases import (
    GEMMA_SPLIT,
    LLAMA,
    MARK_SPACES,
    SHAPES,
    T5,
    WORDS_THEN_MARKS,
    XLMR,
    metaspace,
    nasty_texts,
    normalizers,
    portable_word_cache,
    precompiled,
    random_tokenizer,
    replace,
)

from shardsmith.core.errors import InputError
from shardsmith.tokenizers import library
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.converting import tokenizer_json
from shardsmith.tokenizers.huggingface import HuggingFace
from shardsmith.tokenizers.wordcache import cuts
from shardsmith.tokenizers.wordcache.kernel import Kernel

CODE = Path(sysconfig.get_path("stdlib"), "argparse.py").read_text("utf-8")
REAL = [
    BERT,
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    XLMR,
    T5,
    "google/flan-t5-small",
]


def assert_same(tokenizer, texts, cache_bits=12):
    """With an empty cache, with a used one, and by the portable path."""
    own, expected = tokenizer.kernel(cache_bits), encode(tokenizer, texts)
    for kernel in own, own, portable_word_cache(tokenizer, cache_bits):
        assert [
            text for text, *ids in zip(texts, encode(kernel, texts), expected, strict=True) if ids[0] != ids[1]
        ] == []


def small(tokens=(), merges=(), **changes):
    """Like Llama 2. `changes` go to the model if it has such a field."""
    vocab = {token: id for id, token in enumerate(["<unk>", "▁", "a", "b", *tokens, *map("".join, merges)])}
    model = {"type": "BPE", "vocab": vocab, "merges": list(merges), "unk_token": "<unk>", "fuse_unk": True}
    model |= {"ignore_merges": False, "byte_fallback": False}
    model |= {key: changes.pop(key) for key in model if key in changes}
    return {"version": "1.0", "normalizer": LLAMA, "model": model} | changes


@pytest.mark.parametrize("name", REAL)
def test_real_models(name):
    texts = [CODE[:30_000], "\u0391\u03a3.\u0391 \u0391\u03a3'\u0391 \u0391.\u03a3", *nasty_texts(Random(0), 1500, [])]
    for parse_special_tokens in [True] if name == XLMR else [False, True]:
        assert_same(HuggingFace(download(name), parse_special_tokens), texts)


@pytest.mark.parametrize(
    ("normalizer", "pre_tokenizer"), [(LLAMA, None), (None, metaspace("first", False)), (MARK_SPACES, GEMMA_SPLIT)]
)
def test_a_trained_model_in_the_shapes_of_llama_mistral_and_gemma(tmp_path, normalizer, pre_tokenizer):
    model = BytesIO()
    options = {"model_type": "bpe", "vocab_size": 900, "byte_fallback": True, "remove_extra_whitespaces": False}
    SentencePieceTrainer.train(
        sentence_iterator=iter(CODE.splitlines()), model_writer=model, allow_whitespace_only_pieces=True, **options
    )
    fields = json.loads(tokenizer_json(model.getvalue())) | {"normalizer": normalizer, "pre_tokenizer": pre_tokenizer}
    fields["added_tokens"] = [added("<s>", special=True), added("</s>", special=True, normalized=True), added("\n\n")]
    assert_same(HuggingFace(save(tmp_path, fields), True), [CODE[:30_000], *nasty_texts(Random(1), 1000, ["self"])])


@pytest.mark.parametrize("shape", SHAPES)
def test_random_models(tmp_path, shape):
    compared = 0
    for seed in range(12):
        chance = Random(f"{shape} {seed}")
        fields, words = random_tokenizer(chance, shape)
        texts = [*nasty_texts(chance, 100, words), *("".join(chance.choices(words, k=10)) for _ in range(100))]
        try:
            assert_same(HuggingFace(save(tmp_path, fields), chance.random() < 0.5), texts, chance.choice([2, 10]))
            compared += 1
        except Unsupported:
            pass
    assert compared >= 6


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (small(merges=[("b", "▁")]), "a b a"),
        (small(merges=[("▁", "▁")]), "a  b▁ a"),
        (small(added_tokens=[added("b")]), "b a"),
        (small(added_tokens=[added("b a")]), "b ab"),
        (small(added_tokens=[added("b", lstrip=True)]), "a\n b"),
        (small(["\U0001f600"], [("\U0001f600", "▁")]), "\U0001f600 a"),
    ],
)
def test_a_text_is_not_cut_where_a_token_reaches_across(tmp_path, fields, text):
    tokenizer = HuggingFace(save(tmp_path, fields))
    assert_same(tokenizer, [text])
    loaded = library.load(json.dumps(fields))
    everywhere = Kernel(cuts.find(loaded)._replace(not_after=frozenset()), loaded.encode_short, 100, 4)
    assert encode(everywhere, [text]) != encode(tokenizer, [text])


def test_a_text_is_not_cut_after_what_the_normaliser_removes_or_makes_a_space(tmp_path):
    steps = normalizers(precompiled(), replace("Regex", " {2,}", " "))
    tokenizer = HuggingFace(save(tmp_path, small(normalizer=steps, pre_tokenizer=metaspace())))
    assert_same(tokenizer, ["a \x01 b", "a\u200b b", "a\xa0\u0301 b", "a\xa0\uff9e b", "\x01 b"])


def test_long_texts_and_words_and_many_new_words():
    words = " ".join(map(str, range(60_000)))
    texts = ["", "a" * 20_000 + " b", "", words, *("x" * size + " y z" for size in range(8188, 8196)), ""]
    texts += [(" " + "\ufdfa" * size) * 2 for size in (1, 5, 42, 43)]  # Each becomes 18 characters.
    assert_same(HuggingFace(download(T5)), texts, cache_bits=6)


def test_the_library_is_asked_once_for_each_word():
    loaded, asked = library.load(download(BERT).read_text("utf-8")), []

    def ask(texts):
        asked.extend(filter(None, texts))
        return loaded.encode_short(texts)

    kernel = Kernel(cuts.find(loaded), ask, 30522, 10)
    assert encode(kernel, ["a b, b\nc"]) == [[1037, 1038, 1010, 1038, 1039]]
    assert encode(kernel, ["a b d,"]) == [[1037, 1038, 1040, 1010]]
    assert asked == ["a", " b", ",", "\nc", " d"]


PLAIN = [chr(point) for point in range(0x21, 0x10000) if not 0xD800 <= point < 0xE000]


@pytest.mark.parametrize(("lowercase", "strip_accents"), [(True, None), (False, None), (False, True), (True, False)])
def test_each_character_is_normalised_and_split_as_the_library_does_for_bert(tmp_path, lowercase, strip_accents):
    fields = fields_of(BERT)
    tokens = ["[UNK]", *PLAIN, *(f"##{one}" for one in PLAIN)]
    fields = fields | {"added_tokens": [], "post_processor": None}
    fields["model"] = fields["model"] | {"vocab": {token: id for id, token in enumerate(tokens)}}
    fields["normalizer"] = fields["normalizer"] | {"lowercase": lowercase, "strip_accents": strip_accents}
    words = [f"a{one}b {one}{one}" for one in PLAIN]
    assert_same(HuggingFace(save(tmp_path, fields)), [" ".join(words[n : n + 16]) for n in range(0, len(words), 16)])


def test_each_character_is_normalised_and_split_as_the_library_does_for_t5(tmp_path):
    model = {"type": "Unigram", "unk_id": 0, "vocab": [[one, -1.5] for one in ("<unk>", *PLAIN)]}
    fields = small(normalizer=precompiled(), pre_tokenizer=WORDS_THEN_MARKS, model=model)
    words = [f"a{one}\u00bd {one}{one} \uff76{one}" for one in PLAIN]
    assert_same(HuggingFace(save(tmp_path, fields)), [" ".join(words[n : n + 16]) for n in range(0, len(words), 16)])


@pytest.mark.parametrize(("name", "special"), [(BERT, "[MASK]"), (T5, "</s>")])
def test_the_library_is_asked_only_for_words_that_are_in_doubt(name, special):
    loaded, asked = library.load(download(name).read_text("utf-8")), []

    def ask(texts):
        asked.extend(filter(None, texts))
        return loaded.encode_short(texts)

    text = f"Crème brûlée costs {special} e\u0301 \U0001f600 tokenization"
    assert encode(Kernel(cuts.find(loaded), ask, 32100, 10, loaded), [text]) == loaded.encode_short([text])
    assert asked[:1] == [f" {special}"] and not any("br" in word or "token" in word for word in asked)


def test_an_error_of_the_library_names_the_file_and_leaves_the_cache_sound(tmp_path):
    model = {"type": "Unigram", "unk_id": None, "vocab": [["▁", -1], ["a", -1]]}
    kernel = HuggingFace(save(tmp_path, small(normalizer=None, pre_tokenizer=metaspace(), model=model))).kernel(4)
    with pytest.raises(InputError, match=r"tokenizer\.json.*cannot encode"):
        encode(kernel, ["a aa x"])
    assert encode(kernel, ["a aa"]) == [[0, 1, 0, 1, 1]]


WORDS = {"type": "WhitespaceSplit"}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        (small(model={"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "a"}), "WordLevel"),
        (small(model={"type": "Unigram", "unk_id": 0, "vocab": [["a", -1]]}), "all those before it"),
        (small(ignore_merges=True), "treats them as words"),
        (small(unk_token=None), "unknown characters"),
        (small([f"<0x{byte:02X}>" for byte in range(256)], [("<0x0A>", "▁")], byte_fallback=True), "with a byte"),
        (small(vocab={"<unk>": 0, "▁": 1, "a": 1}), "share an id"),
        (small(normalizer=normalizers(replace("String", "a b", "b"), MARK_SPACES)), r"normaliser .*\(Replace\)"),
        (small(pre_tokenizer={"type": "Punctuation", "behavior": "Isolated"}), r"pre-tokeniser .*\(Punctuation\)"),
        (small(added_tokens=[added("b", single_word=True)]), "whole word"),
        (
            small(normalizer=None, pre_tokenizer=WORDS, added_tokens=[added("a b")])
            | {"model": {"type": "Unigram", "unk_id": 0, "vocab": [["a", -1]]}},
            "white space in it",
        ),
        (
            small(normalizer={"type": "NFKC"}, pre_tokenizer=WORDS, added_tokens=[added("a\xa8", normalized=True)])
            | {"model": {"type": "Unigram", "unk_id": 0, "vocab": [["a", -1]]}},
            "may change the added token",
        ),
    ],
)
def test_other_models_are_refused(tmp_path, fields, reason):
    tokenizer = HuggingFace(save(tmp_path, fields))
    with pytest.raises(Unsupported, match=reason):
        tokenizer.kernel()


def test_a_table_that_replaces_a_space_with_its_neighbour_is_refused(tmp_path):
    (tmp_path / "rules.tsv").write_text("20 301\t61\n")
    model = BytesIO()
    options = {"model_type": "bpe", "vocab_size": 200, "normalization_rule_tsv": str(tmp_path / "rules.tsv")}
    SentencePieceTrainer.train(sentence_iterator=iter(CODE.splitlines()), model_writer=model, **options)
    table = json.loads(tokenizer_json(model.getvalue()))["normalizer"]["normalizers"][0]
    with pytest.raises(Unsupported, match="with its neighbour"):
        HuggingFace(save(tmp_path, small(normalizer=table, pre_tokenizer=metaspace()))).kernel()
