import io
import random
import re
from collections import Counter

import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from training_texts import prose, trained

from shardsmith import ShardsmithError
from shardsmith.tokenizers import training
from shardsmith.tokenizers.model_proto import ModelProto
from shardsmith.tokenizers.sentencepiece_version import VERSION
from shardsmith.tokenizers.training import Recipe
from shardsmith.tokenizers.training.spm.options import DEFAULTS, RULES
from shardsmith.tokenizers.training.spm.seeds import seed_lines

both = pytest.mark.parametrize("train", ["bpe", "unigram"])
AWKWARD = " a\tb\r\n\r\n  c\0d\x1f\u2585\ufdd0\ufdd1 \u2028\x85\ufb01\U0001fae8 <s> <0x41>   "


def load(documents, recipe, folder):
    return SentencePieceProcessor(model_proto=trained(documents, recipe, folder).model)


def pieces(model):
    return [model.id_to_piece(id) for id in range(model.get_piece_size())]


def from_lines(lines, train, size, options):
    """The library on its own."""
    written = io.BytesIO()
    settings = DEFAULTS | options | {"model_type": train, "vocab_size": size, "minloglevel": 2}
    SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=written, **settings)
    return SentencePieceProcessor(model_proto=written.getvalue())


def lines_of(documents):
    return [line for document in documents for line in re.split("[\t\r\n]+", document) if line]


@both
def test_a_model_is_lossless_and_quiet(train, tmp_path, capfd):
    model = load(prose(0) + [AWKWARD] * 50, Recipe(train, 700), tmp_path)
    assert model.get_piece_size() == 700
    for text in AWKWARD, "\n", " ", *prose(1, 3):
        assert model.decode(model.encode(text)) == text
    assert {"\t", "\n", "\n\n"} <= set(pieces(model))
    assert not set("\0\x1f\u2585\ufdd0\ufdd1\ufdd2") & set("".join(pieces(model)))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"split_digits": True, "allow_whitespace_only_pieces": False},
        {"split_by_number": False, "add_dummy_prefix": False},
        {"split_by_unicode_script": False, "max_sentencepiece_length": 4},
        {"split_by_whitespace": False},
        {"treat_whitespace_as_suffix": True},
        {"normalization_rule_name": "nmt_nfkc_cf", "remove_extra_whitespaces": True, "byte_fallback": False},
        {"user_defined_symbols": ["ta", "(e"], "control_symbols": ["<c>"], "pad_id": 3},
        pytest.param(
            {"pretokenization_delimiter": "-", "required_chars": "ß"},
            marks=pytest.mark.skipif(VERSION < (0, 2, 3), reason="older trainers treat these options otherwise"),
        ),
    ],
    ids=str,
)
def test_bpe_from_counts_is_what_the_library_learns_from_lines(options, tmp_path):
    lines = lines_of(prose(2)) + ["ＦＩＮＥ \ufb01ne  E\u0301"] * 40
    options = options | {"character_coverage": 1.0}
    ours, theirs = load(lines, Recipe("bpe", 800, options=options), tmp_path), from_lines(lines, "bpe", 800, options)
    assert pieces(ours) == pieces(theirs)
    assert ours.encode(lines) == theirs.encode(lines)


def test_unigram_from_counts_compresses_about_as_well_as_the_library(tmp_path):
    lines = lines_of(prose(3, 200))
    learnt, held_out = lines[::2], lines[1::2]
    models = load(learnt, Recipe("unigram", 1000), tmp_path), from_lines(learnt, "unigram", 1000, {})
    ours, theirs = (sum(map(len, model.encode(held_out))) for model in models)
    assert ours < 1.03 * theirs


@pytest.mark.parametrize("seed", range(10))
def test_seeds_are_the_substrings_that_cover_most(seed):
    rng = random.Random(seed)
    words = list({"".join(rng.choices("ab語", k=rng.randint(1, 9))): 0 for _ in range(60)})
    counts = [rng.choice([1, 1, 2, 30]) for _ in words]
    totals = Counter()
    for word, count in zip(words, counts, strict=True):
        for start in range(len(word)):
            for end in range(start + 2, min(len(word), start + 5) + 1):
                totals[word[start:end]] += count
    useful = {
        piece: total for piece, total in totals.items() if total > max(1, *(totals[piece + more] for more in "ab語"))
    }
    most = rng.choice([10, 1000])
    found = [line.split("\t") for line in seed_lines(words, np.array(counts), 5, most).splitlines()]
    assert all(useful[piece] == int(total) for piece, total in found)
    covers = sorted((len(piece) * total for piece, total in useful.items()), reverse=True)
    assert [len(piece) * int(total) for piece, total in found] == covers[:most]


@both
def test_a_model_has_no_trace_of_the_run(train, tmp_path):
    rules = tmp_path / "rules.tsv"
    rules.write_text("45\t65\n")
    recipe = Recipe(train, 600, options={"normalization_rule_tsv": str(rules), "denormalization_rule_tsv": str(rules)})
    (model,) = {trained(prose(4), recipe, tmp_path, parts).model for parts in (1, 5)}
    assert b".tsv" not in model
    assert not ModelProto.FromString(model).trainer_spec.HasField("num_threads")
    assert SentencePieceProcessor(model_proto=model).normalize("tEa") == "\u2581tea"


@both
def test_long_lines_and_long_words_are_learnt_from(train, tmp_path):
    documents = [*prose(5), "zyzzyva " * 5000, "qx" * 100_000]
    model, notes = trained(documents, Recipe(train, 600, options={"max_sentence_length": 100}), tmp_path)
    processor = SentencePieceProcessor(model_proto=model)
    assert processor.encode("zyzzyva", out_type=str) == ["\u2581zyzzyva"]
    assert len(processor.encode("qx" * 80)) < 40
    assert notes == ["No use was made of `max_sentence_length`: every line is counted, however long."]


@both
def test_special_tokens_are_whole_and_the_models_own_keep_their_roles(train, tmp_path):
    specials = ["<a,b>", '"q"', ",", "\n"]
    recipe = Recipe(train, 600, [*specials, "</s>"], {"control_symbols": "<c>,<d>"}, ["<|n|>", "<s>", "<c>", ","])
    model = load(prose(6), recipe, tmp_path)
    for token in [*specials, "<|n|>"]:
        assert token in model.encode(f"x{token}y", out_type=str)
    assert (model.bos_id(), model.eos_id()) == (1, 2)
    assert model.is_control(model.piece_to_id("<d>"))


@both
@pytest.mark.parametrize("size", [3, 270, 50_000])
@pytest.mark.parametrize("documents", [prose(7, 10), ["a"]], ids=["prose", "one letter"])
def test_an_impossible_size_gets_one_that_works(train, size, documents, tmp_path):
    with pytest.raises(ShardsmithError, match="Set `vocab_size` to") as error:
        trained(documents, Recipe(train, size), tmp_path)
    works = int(re.search(r"`vocab_size` to (\d+)", str(error.value))[1])
    assert load(documents, Recipe(train, works), tmp_path).get_piece_size() == works


def test_notes_tell_of_pruning_a_soft_limit_and_the_escape_character(tmp_path):
    recipe = Recipe("bpe", 50_000, options={"max_words": 1000, "hard_vocab_limit": False})
    pruning, limit, escape = trained([*prose(8), "a\u2581b"], recipe, tmp_path).notes
    assert "pruned" in pruning
    assert "not 50000" in limit
    assert "U+2581" in escape


@pytest.mark.parametrize("train", ["bpe", "unigram", "byte-bpe"])
@pytest.mark.parametrize("documents", [[], [""]])
def test_no_text_is_an_error(train, documents, tmp_path):
    with pytest.raises(ShardsmithError, match="no text to learn"):
        trained(documents, Recipe(train, 500), tmp_path)


@pytest.mark.parametrize("rule", RULES)
def test_each_normalisation_that_is_offered_works(rule, tmp_path):
    model = trained(prose(9, 5), Recipe("bpe", 400, options={"normalization_rule_name": rule}), tmp_path).model
    assert ModelProto.FromString(model).normalizer_spec.name == rule


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split_digit": True}, "Did you mean `split_digits`"),
        ({"split_digits": "yes"}, "true or false"),
        ({"character_coverage": 0.5}, "from 0.98 to 1"),
        ({"vocab_size": 8}, "beside `train`"),
        ({"max_words": 0}, "1000 or more"),
        ({"pad_id": 0}, "`unk_id` and `pad_id` are both 0"),
        ({"pad_id": 500}, "outside the vocabulary"),
        ({"normalization_rule_name": "nfck"}, "Choose one of"),
        ({"normalization_rule_tsv": "absent.tsv"}, "not a file"),
        ({"user_defined_symbols": ["a b"]}, "Write each space"),
        ({"user_defined_symbols": ["x"], "control_symbols": ["x"]}, "listed twice"),
        ({"use_all_vocab": True}, "Remove it"),
    ],
)
def test_a_bad_option_is_refused_at_once(options, message):
    with pytest.raises(ShardsmithError, match=message):
        training.check(Recipe("bpe", 500, options=options))


def test_a_required_character_that_the_corpus_lacks_does_not_abort_the_process(tmp_path):
    recipe = Recipe("bpe", 400, options={"required_chars": "\u16a0"})
    if VERSION >= (0, 2, 3):
        assert "\u16a0" in pieces(load(prose(9, 5), recipe, tmp_path))
    else:
        with pytest.raises(ShardsmithError, match="which the corpus lacks"):
            trained(prose(9, 5), recipe, tmp_path)


def test_what_the_library_refuses_is_explained(tmp_path):
    with pytest.raises(ShardsmithError, match="<unk> must not be defined"):
        trained(prose(9, 5), Recipe("bpe", 400, options={"user_defined_symbols": ["<unk>"]}), tmp_path)
