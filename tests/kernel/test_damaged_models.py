"""What fuzz/run.py has found: each gives a clear error, or the library's ids."""

import json

import numpy as np
import pytest
from kernel_models import train

from shardsmith import tokenizers
from shardsmith.core.errors import InputError
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers import training
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET
from shardsmith.tokenizers.library import IS_LEGACY

VOCAB = {token: id for id, token in enumerate([*ALPHABET, "ab"])}


def load(folder, post_processor=None, **model):
    fields = {
        "version": "1.0",
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True},
        "post_processor": post_processor,
        "model": {"type": "BPE", "vocab": VOCAB, "merges": []} | model,
    }
    (folder / "tokenizer.json").write_text(json.dumps(fields))
    return tokenizers.load(folder / "tokenizer.json")


def test_an_id_that_would_take_all_memory_is_refused(tmp_path):
    assert load(tmp_path, vocab=VOCAB | {"ab": 70_000}).vocab_size == 70_001
    with pytest.raises(InputError, match="'ab' has the id 16777216"):
        load(tmp_path, vocab=VOCAB | {"ab": 1 << 24})


def test_an_unknown_token_that_is_no_text_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load"):
        load(tmp_path, unk_token=True)


def test_a_flag_that_is_no_boolean_is_left_to_the_library(tmp_path):
    fault, reason = (InputError, "cannot load") if IS_LEGACY else (Unsupported, "neither true nor false")
    with pytest.raises(fault, match=reason):
        load(tmp_path, ignore_merges="yes").kernel()


def test_an_end_token_outside_the_vocabulary_is_not_used(tmp_path):
    own = load(tmp_path, {"type": "BertProcessing", "sep": ["x", 65_536], "cls": ["b", 98]}).own_ids()
    assert (own["bos"], own["eos"]) == (98, None)


def test_pieces_that_are_not_utf8_can_be_named_and_decoded(tmp_path):
    model = train(300, model_type="bpe", character_coverage=0.98)
    (tmp_path / "model").write_bytes(
        model.replace(b"\n\x05<unk>", b"\n\x05<un\xc3>").replace(b"\n\x02in", b"\n\x02i\xc3")
    )
    tokenizer = tokenizers.load(tmp_path / "model")
    names = list(map(tokenizer.token_name, range(tokenizer.vocab_size)))
    assert tokenizer.token_id("absent") is None
    assert tokenizer.decode(np.array([names.index("i\ufffd")])) == "i\ufffd"


def test_any_damage_to_word_counts_is_noticed(tmp_path):
    recipe, path = training.Recipe("byte-bpe", 257), tmp_path / "counts"
    training.count([Ragged.from_strings(["the ferry"])], recipe, path)
    sound = path.read_bytes()
    assert training.train(path, recipe).model
    for at in range(len(sound)):
        for content in sound[:at], sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]:
            path.write_bytes(content)
            with pytest.raises(InputError, match="damaged"):
                training.train(path, recipe)
