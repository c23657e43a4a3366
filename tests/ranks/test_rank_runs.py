"""Rank files and tekken.json in the workflow."""

import hashlib

import runs
import shardsmith
from rank_cases import BOS, EOS, TURN, library, named, rank_file, tekken, tekken_ids
from runs import jsonl, texts, write

DOCUMENTS = [f"{text}<|turn|>" for text in texts(60)]


def test_the_data_set_has_tiktokens_ids_and_needs_no_other_file(tmp_path):
    write(tmp_path / "data/a.jsonl", jsonl(DOCUMENTS))
    file, output = rank_file(tmp_path / "data/ranks.txt"), tmp_path / "results"
    config = {"input": "data", "tokenizer": named("data/ranks.txt"), "shard_size": "6KB"}
    assert "tokens" in runs.run(tmp_path, config, "-n").text
    assert "Most documents of a part spell a special token such as <|turn|>" in runs.run(tmp_path, ok=False).text
    said = runs.run(tmp_path, {**config, "bos": False, "parse_special_tokens": False}).text
    assert "parse_special_tokens" in said and "bos" not in said and "slower" not in said
    assert runs.ids(output) == [[*library().encode_ordinary(text), EOS] for text in DOCUMENTS]
    manifest = runs.manifest(output)
    assert "tiktoken" in manifest["versions"] and manifest["tokenizer"]["name"] == "data/ranks.txt"
    assert manifest["tokenizer"]["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()

    file.unlink()
    data = shardsmith.open(output)
    assert data.decode(3) == DOCUMENTS[3] and data.tokenizer.encode(DOCUMENTS[3]).tolist() == runs.ids(output)[3][:-1]
    shown = runs.command(tmp_path, [runs.BIN / "shardsmith", "inspect", "results", "0", "--ids"]).text
    assert "<|end_of_text|>" in shown
    assert "end_of_text" in (output / "report.html").read_text()
    runs.command(tmp_path, [runs.BIN / "shardsmith", "verify", "results"])

    data.tokenizer.save(tmp_path / "saved")
    keys = {"bos": True, "newline": "<|turn|>", "parse_special_tokens": True, "engine": "reference"}
    runs.run(tmp_path, {**config, "tokenizer": "saved", **keys})
    parsed = (library().encode(text.replace("\n", "<|turn|>"), allowed_special="all") for text in DOCUMENTS)
    assert runs.ids(output) == [[BOS, *ids, TURN, EOS] for ids in parsed]


def test_a_host_workflow_makes_the_file_and_new_settings_give_new_ids(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(DOCUMENTS))
    rank_file(tmp_path / "original")
    for pattern in r" ?\S{1,3}|\s", r"\S+|\s":
        config = {"input": "a.jsonl", "tokenizer": named("made/ranks", pattern=pattern), "output": "shards"}
        config["parse_special_tokens"] = False
        (tmp_path / "Snakefile").write_text(f"""
rule all:
    input: "shards/manifest.json"

rule copy:
    input: "original"
    output: "made/ranks"
    shell: "cp {{input}} {{output}}"

module shards:
    snakefile: {str(runs.ROOT / "workflow/Snakefile")!r}
    config: {config!r}

use rule * from shards as shards_*
""")
        assert "tiktoken library, which is slower" in runs.command(tmp_path, [runs.BIN / "snakemake", "-j", "2"]).text
        assert runs.ids(tmp_path / "shards") == [
            [BOS, *library(pattern).encode_ordinary(text), EOS] for text in DOCUMENTS
        ]


def test_init_finds_a_tekken_file_among_the_data(tmp_path):
    write(tmp_path / "data/a.jsonl", jsonl(DOCUMENTS))
    write(tmp_path / "data/tekken.json", tekken())
    runs.command(tmp_path, [runs.BIN / "shardsmith", "init", "data"])
    runs.command(tmp_path, [*runs.SHARDSMITH, "config.yaml", "-j", "2"])
    assert runs.ids(tmp_path / "results") == [[1, *tekken_ids(text), 2] for text in DOCUMENTS]
    assert runs.manifest(tmp_path / "results")["tokenizer"]["file"] == "tokenizer/tekken.json"
    assert shardsmith.open(tmp_path / "results").decode(1) == DOCUMENTS[1]


def test_errors_name_the_users_file(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(DOCUMENTS))
    file = rank_file(tmp_path / "ranks")
    assert '{tiktoken: "ranks", ' in runs.run(tmp_path, {"input": "a.jsonl", "tokenizer": "ranks"}, ok=False).text
    file.write_bytes(file.read_bytes().replace(b"Ag== 2", b"Ag=="))
    assert "ranks, line 3: " in runs.run(tmp_path, {"input": "a.jsonl", "tokenizer": named("ranks")}, ok=False).text
