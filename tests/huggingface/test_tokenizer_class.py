"""`shardsmith.Tokenizer`."""

import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hf_cases import BERT, GPT2, SMOLLM2

import runs
import shardsmith
from shardsmith import ShardsmithError, Tokenizer
from shardsmith.storage.locations import at
from shardsmith.tokenizers.huggingface import HuggingFace

END = "<|endoftext|>"
TEXTS = [*runs.texts(60), "", "a blank line\n\nand a last line end\n"]


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "corpus.txt"
    path.write_text(END.join(TEXTS), encoding="utf-8")
    return shardsmith.train_bpe(path, 400, [END])


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    runs.write(folder / "data.jsonl", runs.jsonl(text + "\n" for text in TEXTS[:60]))
    tokenizer = {"train": "bpe", "vocab_size": 400}
    runs.run(folder, {"input": "data.jsonl", "tokenizer": tokenizer, "newline": "<|n|>", "eos": END})
    return folder / "results"


def rows(tokenizer, texts=TEXTS):
    return [row.tolist() for row in tokenizer.encode_batch(texts)]


def test_a_data_sets_tokenizer_gives_its_records(output):
    tokenizer, records = Tokenizer(output), runs.ids(output)
    assert runs.manifest(output)["tokenizer"]["name"] == "trained: bpe"
    assert tokenizer.eos_id == tokenizer.token_id(END)
    assert [[*row, tokenizer.eos_id] for row in rows(tokenizer, [text + "\n" for text in TEXTS[:60]])] == records
    assert tokenizer.decode(records[2]) == TEXTS[2] + "\n"
    assert tokenizer.decode(records[2], keep_special_tokens=True) == f"{TEXTS[2]}\n{END}"
    assert list(map(tokenizer.decode, tokenizer.encode_batch(TEXTS))) == TEXTS


def test_a_copy_needs_no_files(output, tmp_path):
    shutil.copytree(output, tmp_path / "copy")
    pickled = pickle.dumps(Tokenizer(tmp_path / "copy"))
    shutil.rmtree(tmp_path / "copy")
    assert rows(pickle.loads(pickled)) == rows(Tokenizer(output))


def test_a_data_set_on_s3(output, s3, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = s3.url()
    for name in "manifest.json", *(f"tokenizer/{path.name}" for path in (output / "tokenizer").iterdir()):
        at(url).write(name, (output / name).read_bytes())
    assert rows(Tokenizer(url)) == rows(Tokenizer(output))


def test_a_model_that_is_not_the_manifests_is_refused(output, tmp_path):
    folder = shutil.copytree(output, tmp_path / "copy")
    earlier = runs.manifest(folder)
    earlier["files"] = [file | {"sha256": "0"} for file in earlier["files"]]
    with pytest.raises(ShardsmithError, match="written again"):
        Tokenizer.from_data_set(at(folder), earlier)
    (folder / "tokenizer/tokenizer.model").write_bytes(b"other")
    with pytest.raises(ShardsmithError, match=r"tokenizer\.model: changed"):
        Tokenizer(folder)


def test_an_output_of_the_tokenizer_alone(output, tmp_path):
    shutil.copytree(output / "tokenizer", tmp_path / "tokenizer")
    assert rows(Tokenizer(tmp_path), ["the ferry"]) == rows(Tokenizer(output), ["the ferry"])


@pytest.mark.parametrize(("name", "ids"), [(GPT2, [15496, 995]), (BERT, [7592, 2088]), (SMOLLM2, [19556, 905])])
def test_a_hub_model_is_saved_with_its_roles(tmp_path, name, ids):
    tokenizer = Tokenizer(name)
    tokenizer.save(tmp_path / "new")
    saved = Tokenizer(tmp_path / "new")
    assert saved.encode("Hello world").tolist() == ids and saved.eos_id == tokenizer.eos_id
    assert saved.decode([*ids, saved.eos_id]).lower() == "hello world"


def test_from_bpe_applies_the_merges_in_order(learnt, tmp_path):
    vocab, merges = learnt
    tokenizer = Tokenizer.from_bpe(vocab, merges, [END])
    tokens = [bytes([byte]) for byte in b" harbour"]
    for left, right in merges:
        for place in range(len(tokens)):
            if tokens[place : place + 2] == [left, right]:
                tokens[place : place + 2] = [left + right]
    assert [vocab[id] for id in tokenizer.encode(f" harbour{END}").tolist()] == [*tokens, END.encode()]
    assert len(tokens) < 8 and tokenizer.decode(tokenizer.encode(END.join(TEXTS))) == END.join(TEXTS)
    assert 399 not in Tokenizer.from_bpe(vocab, merges, [END], parse_special_tokens=False).encode(END)
    tokenizer.save(tmp_path)
    assert rows(Tokenizer(tmp_path)) == rows(tokenizer) and Tokenizer(tmp_path).eos_id == 399


def test_from_bpe_keeps_the_ids_that_it_is_given(learnt):
    vocab, merges = learnt
    tokenizer = Tokenizer.from_bpe({(id + 1) % 400: token for id, token in vocab.items()}, merges, [END, "<new>"])
    assert tokenizer.encode(f"a{END}<new>").tolist() == [98, 0, 400]


def test_the_compiled_encoder_is_used_and_checked(learnt, monkeypatch):
    tokenizer, sizes, reference = Tokenizer.from_bpe(*learnt), [], HuggingFace.encode
    expected = rows(tokenizer)
    monkeypatch.setattr(HuggingFace, "encode", lambda self, texts: sizes.append(len(texts)) or reference(self, texts))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rows, [tokenizer] * 4, [TEXTS * 100] * 4)) == [expected * 100] * 4
    assert 0 < sum(sizes) < len(TEXTS) * 40

    wrong = Tokenizer.from_bpe(learnt[0], [])._model.kernel(4)
    monkeypatch.setattr(HuggingFace, "kernel", lambda self: wrong)
    with pytest.warns(RuntimeWarning, match="differed"):
        assert rows(Tokenizer.from_bpe(*learnt)) == expected


def test_mistakes_are_named(learnt, tmp_path):
    vocab, merges = learnt
    tokenizer = Tokenizer.from_bpe(vocab, merges)
    (tmp_path / "spiece.model").touch()
    assert tokenizer.encode_batch([]) == [] and tokenizer.decode([]) == ""
    for call, fault, message in [
        (lambda: tokenizer.encode(["a"]), TypeError, "use `encode_batch`"),
        (lambda: tokenizer.encode_batch("a"), TypeError, "use `encode`"),
        (lambda: tokenizer.encode_batch(["a", None]), TypeError, "not None"),
        (lambda: tokenizer.encode("a\ud800"), ShardsmithError, "lone surrogate at 1"),
        (lambda: tokenizer.decode(np.zeros((2, 2), int)), TypeError, "one row"),
        (lambda: tokenizer.decode([1, -100]), ShardsmithError, "-100 is outside"),
        (lambda: tokenizer.decode([400]), ShardsmithError, "0 to 399"),
        (lambda: tokenizer.save(tmp_path), ShardsmithError, "another folder"),
        (lambda: Tokenizer(tmp_path / "absent"), ShardsmithError, "no such file"),
        (lambda: Tokenizer.from_bpe(vocab, merges, END), ShardsmithError, "Give a list"),
        (lambda: Tokenizer.from_bpe({0: b"a"}, []), ShardsmithError, "the byte 0"),
        (lambda: Tokenizer.from_bpe({b"a": 0}, []), ShardsmithError, "must map ids"),
        (lambda: Tokenizer.from_bpe(vocab, [(b"\0", b"\1")]), ShardsmithError, "does not join"),
    ]:
        with pytest.raises(fault, match=message):
            call()
