"""A tokenizer.json through its own library: ids, special tokens, decoding and faults."""

import json

import numpy as np
import pyarrow as pa
import pytest
import tokenizers
from hf_cases import BERT, GPT2, SMOLLM2, added, download, encode, fields_of, save, small_bpe

from shardsmith.core.errors import InputError
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.huggingface import HuggingFace
from shardsmith.tokenizers.library import IS_LEGACY


@pytest.mark.parametrize(
    ("name", "size", "own", "ids"),
    [
        (GPT2, 50257, [50256, 50256, None, None], [15496, 995]),
        (SMOLLM2, 49152, [1, 2, 2, 0], [19556, 905]),
        (BERT, 30522, [101, 102, 0, 100], [7592, 2088]),
    ],
)
def test_real_models(name, size, own, ids):
    tokenizer = HuggingFace(download(name))
    assert tokenizer.vocab_size == size
    assert tokenizer.own_ids() == dict(zip(["bos", "eos", "pad", "unk"], own, strict=True))
    assert encode(tokenizer, ["Hello world", "", "Hello world"]) == [ids, [], ids]
    assert encode(tokenizer, []) == []
    framed = np.array([id for id in [own[0], *ids, own[1], own[2]] if id is not None], np.uint16)
    assert tokenizer.decode(framed) == ("hello world" if name == BERT else "Hello world")
    assert tokenizer.token_id("no such token") is None


@pytest.mark.parametrize(("name", "token"), [(GPT2, "<|endoftext|>"), (SMOLLM2, "<|im_start|>"), (BERT, "[SEP]")])
def test_a_special_tokens_spelling_is_text_unless_parsed(name, token):
    plain, parsing = HuggingFace(download(name)), HuggingFace(download(name), parse_special_tokens=True)
    assert plain.token_id(token) not in encode(plain, [f"a{token}b"])[0]
    assert encode(parsing, [f"a{token}b"]) == [[plain.token_id(part) for part in ("a", token, "b")]]


def test_decoding_keeps_what_stands_for_text(tmp_path):
    tokens = [added(content, special=True) for content in ("</s>", "<unk>", "<turn>")]
    path = save(tmp_path, small_bpe(added_tokens=[*tokens, added("<plain>")]))
    ids = np.array([97, 258, 259, 260, 257])
    assert HuggingFace(path).decode(ids) == "a<unk><plain>"
    assert HuggingFace(path, parse_special_tokens=True).decode(ids) == "a<unk><turn><plain>"


def test_stored_truncation_padding_and_dropout_are_off(tmp_path):
    truncation = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}
    padding = {"strategy": {"Fixed": 8}, "direction": "Right", "pad_id": 33, "pad_type_id": 0, "pad_token": "!"}
    tokenizer = HuggingFace(save(tmp_path, small_bpe(truncation=truncation, padding=padding, dropout=0.9)))
    for encoder in tokenizer, tokenizer.kernel():
        assert encode(encoder, ["ababab", "a"]) == [[256] * 3, [97]]
    assert tokenizer.own_ids()["pad"] == 33


@pytest.mark.parametrize(("last", "dtype"), [(65534, np.uint16), (65535, np.uint32)])
def test_added_tokens_count_towards_the_width(tmp_path, last, dtype):
    fields = small_bpe(added_tokens=[added("<new>")])
    fields["model"]["vocab"] |= {f"x{id}": id for id in range(257, last + 1)}
    tokenizer = HuggingFace(save(tmp_path, fields))
    assert tokenizer.vocab_size == last + 2
    for encoder in tokenizer, tokenizer.kernel():
        ids = encoder.encode(Ragged.from_arrow(pa.array(["ab<new>"], pa.large_string()))).values
        assert (ids.dtype, ids.tolist()) == (dtype, [256, last + 1])


def test_gaps_count_towards_the_vocabulary_size(tmp_path, capfd):
    fields = small_bpe()
    fields["model"]["vocab"]["ab"] = 70_000
    tokenizer = HuggingFace(save(tmp_path, fields))
    assert tokenizer.vocab_size == 70_001
    assert encode(tokenizer, ["ab"]) == encode(tokenizer.kernel(), ["ab"]) == [[70_000]]
    assert capfd.readouterr() == ("", "")


def test_who_names_the_end_token(tmp_path):
    def eos() -> int | None:
        return HuggingFace(save(tmp_path, fields)).own_ids()["eos"]

    fields = small_bpe(added_tokens=[added("</s>")])
    assert eos() is None
    fields["added_tokens"] = [added("</s>", special=True)]
    assert eos() == 257
    fields["post_processor"] = {"type": "BertProcessing", "cls": ["a", 97], "sep": ["b", 98]}
    assert eos() == 98
    fields = json.loads(tokenizers.Tokenizer.from_str(json.dumps(fields)).to_str())
    fields["role_to_token"] = {"eos_token": "c"}
    assert eos() == 99
    (tmp_path / "special_tokens_map.json").write_text('{"eos_token": {"content": "d"}}')
    assert eos() == 100
    for name, expected in ("e", 101), (None, 100), ("a new token", 258):
        (tmp_path / "tokenizer_config.json").write_text(json.dumps({"eos_token": name}))
        assert eos() == expected


def test_a_file_in_the_format_of_version_1_is_read_or_the_version_is_named(tmp_path):
    path = save(tmp_path, {"version": "2.0", "model": small_bpe()["model"] | {"byte_level": True}})
    if IS_LEGACY:
        with pytest.raises(InputError, match="needs version 1 of the library"):
            HuggingFace(path)
    else:
        assert encode(HuggingFace(path), ["ab"]) == [[256]]


def test_a_template_with_only_a_start_token(tmp_path):
    fields = fields_of(BERT)
    fields["post_processor"]["single"].pop()
    own = HuggingFace(save(tmp_path, fields)).own_ids()
    assert (own["bos"], own["eos"]) == (101, None)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "cannot be read"),
        (b"", "cannot load"),
        (b"[]", "cannot load"),
        (b'{"model_max_length": 1024}', "cannot load"),
        (json.dumps(small_bpe()).encode()[:-9], "cannot load"),
        (json.dumps(small_bpe(merges=[["a", "c"]])).encode(), "cannot load"),
        (json.dumps(small_bpe(normalizer={"type": "Novel"})).encode(), "Novel|Normalizer"),
        (json.dumps(small_bpe(vocab={}, merges=[])).encode(), "empty"),
        (b"\n\x0e\xff\xfe", "not JSON"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named(tmp_path, content, problem):
    path = tmp_path / "tokenizer.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=problem) as caught:
        HuggingFace(path)
    assert caught.value.file == str(path)


@pytest.mark.parametrize("content", ["{", "[]"])
def test_an_unreadable_companion_is_named(tmp_path, content):
    (tmp_path / "tokenizer_config.json").write_text(content)
    with pytest.raises(InputError, match=r"tokenizer_config\.json: is not"):
        HuggingFace(save(tmp_path, small_bpe()))


def test_a_text_that_the_model_cannot_encode(tmp_path):
    model = {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "<unk>"}
    tokenizer = HuggingFace(save(tmp_path, {"version": "1.0", "model": model}))
    with pytest.raises(InputError, match="cannot encode a document"):
        encode(tokenizer, ["b"])
