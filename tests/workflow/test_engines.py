"""Where a tokenizer comes from, and what does the encoding."""

import html
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
from huggingface_hub import hf_hub_download

import runs
import shardsmith
from runs import ids, jsonl, library_ids, run, texts, write
from shardsmith import tokenizers
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.engine.job_context import JobContext
from shardsmith.pipeline import job_main
from shardsmith.tokenizers.checked import Checked, Mismatch
from shardsmith.tokenizers.locate import ModelFiles, OnHub, locate
from shardsmith.tokenizers.sentencepiece import SentencePiece

DOCUMENTS = [*texts(100), "a blank line\n\nand a last line end\n"]
SLOWER = "Encoding with the sentencepiece library"


@pytest.fixture
def config(tmp_path):
    write(tmp_path / "data.jsonl", jsonl(DOCUMENTS))
    return {"input": "data.jsonl", "shard_size": "12KB"}


@pytest.mark.parametrize("engine", ["auto", "reference"])
def test_the_ids_are_the_librarys_and_lost_line_ends_are_mentioned(tmp_path, config, lossy_model, engine):
    done = run(tmp_path, {**config, "tokenizer": lossy_model, "engine": engine, "eos": "<|endoftext|>"})
    end = sentencepiece.SentencePieceProcessor(model_file=lossy_model).piece_to_id("<|endoftext|>")
    assert ids(tmp_path / "results") == [[*row, end] for row in library_ids(lossy_model, DOCUMENTS, eos=False)]
    assert "Line ends are lost" in done.text and SLOWER not in done.text
    assert runs.manifest(tmp_path / "results")["versions"]["sentencepiece"] == sentencepiece.__version__


def test_spm_encode_gives_the_programs_ids(tmp_path, config, lossy_model):
    runs.require(shutil.which("spm_encode"), "spm_encode")
    run(tmp_path, {**config, "tokenizer": lossy_model, "engine": "spm_encode"})
    program = ["spm_encode", f"--model={lossy_model}", "--output_format=id"]
    printed = [subprocess.run(program, input=text.encode(), capture_output=True).stdout for text in DOCUMENTS]
    assert ids(tmp_path / "results") == [[*map(int, own.split()), 2] for own in printed]
    assert runs.manifest(tmp_path / "results")["versions"]["spm_encode"].startswith("sentencepiece")


def test_newline_ends_every_line(tmp_path, config, lossy_model):
    done = run(tmp_path, {**config, "tokenizer": lossy_model, "newline": "<|n|>"})
    library = sentencepiece.SentencePieceProcessor(model_file=lossy_model)
    end = library.piece_to_id("<|n|>")
    expected = [[id for line in text.splitlines() for id in (*library.encode(line), end)] + [2] for text in DOCUMENTS]
    assert ids(tmp_path / "results") == expected and "Line ends are lost" not in done.text
    assert shardsmith.open(tmp_path / "results").decode(-1) == DOCUMENTS[-1]


def test_another_kind_of_model_gets_the_library_and_a_line_saying_so(tmp_path, config):
    model = runs.train(tmp_path / "char.model", model_type="char")
    done = run(tmp_path, {**config, "tokenizer": model})
    assert done.jobs["encode"] == 2 and done.text.count(f"{SLOWER}, which is slower: it is a char") == 1
    assert ids(tmp_path / "results") == library_ids(model, DOCUMENTS)


def test_a_sentencepiece_model_by_hub_name(tmp_path, config):
    name, file = "google-t5/t5-small", "spiece.model"
    done = run(tmp_path, {**config, "tokenizer": name})
    data, original = shardsmith.open(tmp_path / "results"), hf_hub_download(name, file)
    assert ids(tmp_path / "results") == library_ids(original, DOCUMENTS)
    assert data[0]["tokens"].dtype == np.uint16 and f"the file {file} of {name}" in done.text
    facts = data.manifest["tokenizer"]
    assert facts["name"] == name
    assert facts["hub"] == {"repository": name, "file": file, "revision": Path(original).parent.name}


def test_a_folder_whose_two_files_differ_gives_the_ids_of_its_json_and_warns_each_time(tmp_path):
    for file in "sentencepiece.bpe.model", "tokenizer.json":
        write(tmp_path / "xlmr" / file, Path(hf_hub_download("FacebookAI/xlm-roberta-base", file)).read_bytes())
    write(tmp_path / "data.jsonl", jsonl(["Hello world.", "a <mask> b"]))
    config = {"input": "data.jsonl", "tokenizer": "xlmr"}
    first, again = run(tmp_path, config), run(tmp_path, {**config, "formats": ["parquet"]})
    assert ids(tmp_path / "results")[0] == [0, 35378, 8999, 5, 2]
    assert runs.manifest(tmp_path / "results")["tokenizer"]["name"] == "xlmr"
    assert "the file tokenizer.json of xlmr" in first.text and again.jobs == {"pack": 1, "index": 1}
    for text in first.text, again.text, html.unescape((tmp_path / "results/report.html").read_text()):
        words = " ".join(text.split())
        assert "such as <mask>" in words and "parse_special_tokens: true" in words


def test_the_tokens_that_a_folder_adds_are_written_and_decoded(tmp_path, model):
    library = sentencepiece.SentencePieceProcessor(model_file=model)
    start, end = len(library), len(library) + 1
    write(tmp_path / "chat/tokenizer.model", Path(model).read_bytes())
    write(tmp_path / "chat/added_tokens.json", json.dumps({"<|im_start|>": start, "<|im_end|>": end}).encode())
    write(tmp_path / "chat/tokenizer_config.json", b'{"eos_token": "<|im_end|>"}')
    write(tmp_path / "data.jsonl", jsonl(["<|im_start|>the ferry"]))
    run(tmp_path, {"input": "data.jsonl", "tokenizer": "chat"})
    assert ids(tmp_path / "results") == [[start, *library.encode("the ferry"), end]]
    assert shardsmith.open(tmp_path / "results").decode(0) == "<|im_start|>the ferry"
    assert shardsmith.Tokenizer(tmp_path / "results").encode("<|im_start|>").tolist() == [start]


@pytest.mark.parametrize(
    ("name", "bos", "eos"),
    [
        ("openai-community/gpt2", 50256, 50256),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", 1, 2),
        ("google-bert/bert-base-uncased", 101, 102),
    ],
)
def test_a_hugging_face_tokenizer_by_hub_name(tmp_path, config, name, bos, eos):
    run(tmp_path, {**config, "tokenizer": name, "bos": True})
    plain = tokenizers.load(Path(hf_hub_download(name, "tokenizer.json"))).encode(Ragged.from_strings(DOCUMENTS))
    assert ids(tmp_path / "results") == [[bos, *plain[row].tolist(), eos] for row in range(len(plain))]
    assert shardsmith.open(tmp_path / "results").decode(-1).split() == DOCUMENTS[-1].split()


@pytest.mark.parametrize("parse", [False, True])
def test_a_special_tokens_spelling_stays_text_unless_asked(tmp_path, parse):
    write(tmp_path / "a.txt", b"a<|endoftext|>b")
    model = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    run(tmp_path, {"input": "a.txt", "tokenizer": model, "parse_special_tokens": parse})
    assert ids(tmp_path / "results") == [[64, *([50256] if parse else [27, 91, 437, 1659, 5239, 91, 29]), 65, 50256]]


def test_a_name_is_a_path_or_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "models/t5/spiece.model", b"")
    assert locate("models/t5") == locate("models/t5/spiece.model") == ModelFiles(Path("models/t5/spiece.model"))
    assert locate("gpt2") == OnHub("gpt2", None)
    assert locate("google-t5/t5-small/tokenizer.json") == OnHub("google-t5/t5-small", "tokenizer.json")
    for missing in "sp.model", "models/t5/gone.model", "/no/where", "./gpt2":
        with pytest.raises(ShardsmithError, match="no such file"):
            locate(missing)


@pytest.mark.parametrize("documents", [texts(3000), ["\n".join(texts(3000))]], ids=["many", "one long"])
def test_the_sample_shows_an_encoder_that_is_wrong(model, lossy_model, documents):
    reference, block = SentencePiece(Path(model)), Ragged.from_strings(documents)
    assert np.array_equal(Checked(reference.kernel(), reference).encode(block).values, reference.encode(block).values)
    with pytest.raises(Mismatch):
        Checked(SentencePiece(Path(lossy_model)).kernel(), reference).encode(block)


def test_a_job_whose_sample_differs_redoes_its_part(tmp_path, config, model, lossy_model, monkeypatch, capsys):
    run(tmp_path, {**config, "tokenizer": model, "shard_size": "1MB"})
    [path] = (tmp_path / "results/.shardsmith/cache/encode").glob("*.arrow")
    right = path.with_suffix(".npz").read_bytes()
    path.with_suffix(".npz").unlink()
    wrong = SentencePiece(Path(lossy_model)).kernel()
    monkeypatch.setattr(SentencePiece, "kernel", lambda self, tables: wrong)
    monkeypatch.chdir(tmp_path)
    [job] = [job for job in runs.plan(tmp_path).jobs.by_id.values() if job.rule == "encode"]
    job_main.run(JobContext("encode", job.name, "results"), job.spec)
    assert path.with_suffix(".npz").read_bytes() == right
    assert "done again by the library" in capsys.readouterr().err
