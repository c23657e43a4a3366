"""Adds kinds of input from outside the package, starting from the plugin in docs/extending.md."""

import gzip
import json
import re
from pathlib import Path

import pytest
import yaml
from layout_cases import column, put, rows, zipped
from manual_blocks import PLUGINS, blocks_of
from stage_runs import failure, lines, totals

import runs
from shardsmith.engine import part_reader

CODE, CONFIG = (block.text for block in blocks_of(PLUGINS) if "subtitles" in block.text)
PLUGIN = {"plugins": ["subtitles.py"]}
CUES = [f"Cue {number} für dich.\nIts second line." for number in range(200)]
BINARY = """
from shardsmith.extend import MediaKind, RecordKind, register

@register("counted")
class Counted(RecordKind):
    is_binary = True
    first_bytes = rb"\\xff\\xfeCNT"

    def records(self, file):
        file.read(5)
        while size := file.read(1):
            yield {"text": file.read(size[0]).decode()}

@register("sound")
class Sound(MediaKind):
    suffixes = ".VOICE"
"""


@pytest.fixture(autouse=True)
def plugin():
    Path("subtitles.py").write_text(CODE)


def srt(texts):
    """None stands for a bad cue."""
    cues = (f"{n}\n00:00:{n % 60:02},000 --> 00:01:00,000\n{text}" if text else "x" for n, text in enumerate(texts, 1))
    return "\n\n".join(cues).encode()


def edit(old, new):
    assert old in CODE
    Path("subtitles.py").write_text(CODE.replace(old, new))


def test_the_manuals_config_in_a_plain_npz_run(model, tmp_path):
    films = {
        "a.SRT": b"\n" + srt(CUES[:2]),
        "b.srt.gz": gzip.compress(srt([*CUES[2:150], None, *CUES[150:190]])),
        "c": srt(CUES[190:192]).replace(b"\n", b"\r\n"),
        "d.txt": srt(CUES[192:194]).decode().encode("utf-16"),
        "e.txt": CUES[194],
        "f.zip": zipped({"g.srt": srt(CUES[195:197])}),
    }
    put(films, "data/films")
    put({"a.csv": b"\n" + srt(CUES[197:])}, "data/talks")
    runs.run(tmp_path, yaml.safe_load(CONFIG) | {"tokenizer": model, "shard_size": "4kB"})
    assert runs.ids("results") == runs.library_ids(model, CUES)
    assert totals() == (201, 200, {"invalid": 1})
    assert len(list(Path("results").rglob("b-*.npz"))) > 2
    (rejected,) = map(json.loads, Path("results/rejected.jsonl").read_text().splitlines())
    assert list(rejected.values())[-3:] == ["data/films/b.srt.gz", 149, "the cue lacks its times or its text"]
    assert [found for (found,) in lines()] == [1, 2, *range(1, 149), *range(150, 190), 1, 2, 1, 2, 1, 1, 2, 1, 2, 3]


@pytest.mark.parametrize("shard_size", [2000, "1MB"])
@pytest.mark.parametrize(
    ("bad", "problem"), [(None, "the cue lacks its times or its text. Correct it, or set"), ("é", "not valid UTF-8")]
)
def test_a_bad_record_is_an_error_with_its_place(bad, problem, shard_size):
    put({"a.srt": srt(CUES[:3]), "b.srt": srt([*CUES[:150], bad, CUES[0]]).replace("é".encode(), b"\xe9")})
    assert f"data/b.srt, record 151: {problem}" in failure(**PLUGIN, tokenizer="none", shard_size=shard_size)


def test_its_fields_serve_like_any_others_also_on_s3(s3):
    s3.put(url := f"{s3.url()}/a.srt", srt(CUES))
    found = rows(**PLUGIN, input=url, where="start < '00:00:01'", shard_size=5000)
    assert found == {"train": [{"text": text, "start": "00:00:00,000"} for text in CUES[59::60]]}


def test_an_edit_redoes_only_the_sources_that_may_have_such_files(monkeypatch):
    put({"films/a.srt": srt(CUES[:2]), "web/a.jsonl": runs.jsonl(CUES[2:4])})
    config = PLUGIN | {"input": ["data/films", "data/web"], "columns": ["text"]}
    assert column(**config) == {"train": CUES[:4]}
    edit("lines[2:]", "lines[3:]")
    read, spy = [], part_reader.read
    monkeypatch.setattr(part_reader, "read", lambda part, context: read.append(part.files[0][0]) or spy(part, context))
    assert column(**config) == {"train": ["Its second line."] * 2 + CUES[2:4]}
    assert read == ["data/films/a.srt"]


def test_binary_kinds():
    Path("binary.py").write_text(BINARY)
    content = b"\xff\xfeCNT" + b"".join(bytes([len(text.encode())]) + text.encode() for text in ["a\r\nb", *CUES])
    put({"a.jsonl": content, "b.bin.gz": gzip.compress(content)})
    assert column(plugins=["binary.py"], shard_size=4000) == {"train": ["a\r\nb", *CUES] * 2}
    put({"bark/1.voice": b"\0\1", "purr/1.voice": b"\0\2"}, "sounds")
    found = rows(plugins=["binary.py"], input="sounds", columns={"sound": "sound.bytes", "label": "label"})
    assert found == {"train": [{"sound": b"\0\1", "label": 0}, {"sound": b"\0\2", "label": 1}]}


def test_a_built_in_kind_by_name():
    put({"a.txt": "id,text\n1,one\n", "b.zip": zipped({"b.dat": "id,text\n2,two\n"})})
    assert rows(kind="csv") == {"train": [{"id": 1, "text": "one"}, {"id": 2, "text": "two"}]}
    put({"a.jsonl": '{"text": "one"}'}, "raw")
    assert column(input=[{"path": "raw", "kind": "text"}]) == {"train": ['{"text": "one"}']}


def test_a_kind_does_not_serve_the_next_config():
    put({"a.srt": srt(CUES[:1])})
    assert column(**PLUGIN) == {"train": CUES[:1]}
    assert column() == {"train": [srt(CUES[:1]).decode()]}
    assert "Choose one of arrow, audio, csv," in failure(kind="subtitles", tokenizer="none")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("lines[1].split()", "line.split()", r"In your code:.*subtitles\.py.*NameError.*data/a.srt, record 1"),
        ("lines[1].split()[0]", "b''", "bytes is not JSON serializable"),
        ("yield RecordError", "raise RecordError", "data/a.srt, record 2: the cue lacks"),
        ("yield RecordError", "yield tuple, RecordError", "must yield a dict or a RecordError, not tuple"),
        ('["srt"]', '["txt"]', "the suffix `txt` belongs to the kind `text`"),
        ('register("subtitles")', 'register("csv")', "one of Shardsmith's own kinds"),
        ('rb"1', 'r"1', "must be bytes"),
        ("Subtitles(RecordKind)", "Subtitles", "must be a RecordStep"),
    ],
)
def test_a_mistake_in_a_plugin_is_named(old, new, problem):
    put({"a.srt": srt([CUES[0], None])})
    edit(old, new)
    assert re.search(problem, failure(**PLUGIN, tokenizer="none", on_error="skip"), re.S)
