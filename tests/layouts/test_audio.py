"""An audio file is a record with its duration and sample rate, and a broken one is a bad record."""

import io

import numpy as np
import pytest
import soundfile
from layout_cases import TEXTS, column, png, proposed, put, rows, tar
from stage_runs import failure

from shardsmith.sources import RecordError, registry

FORMATS = {
    **{suffix: (suffix, None) for suffix in ("wav", "flac", "mp3", "ogg", "aiff", "au", "caf", "w64", "rf64")},
    "opus": ("ogg", "opus"),
    "sph": ("nist", None),
}
examine = registry.named("audio").examine


def sound(seconds=1.0, suffix="wav", rate=16000):
    noise, (format, subtype) = np.random.default_rng(0).normal(0, 0.1, (int(seconds * rate), 2)), FORMATS[suffix]
    soundfile.write(sink := io.BytesIO(), noise, rate, subtype, format=format)
    return sink.getvalue()


def test_each_format_keeps_its_bytes():
    files = {f"a.{suffix}": sound(0.5, suffix, 24000) for suffix in sorted(FORMATS)}
    put(files)
    assert rows()["train"] == [
        {"audio": {"bytes": content, "path": name}, "duration": 0.5, "sample_rate": 24000}
        for name, content in files.items()
    ]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_truncated_file_is_noticed(suffix):
    whole = sound(3, suffix)
    for size in 3, 30, len(whole) // 2, len(whole) - 300:
        with pytest.raises(RecordError):
            examine(whole[:size])


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000])
def test_a_wav_that_was_written_to_a_pipe_is_sound(size):
    whole, unknown = sound(), size.to_bytes(4, "little")
    assert examine(whole[:4] + unknown + whole[8:40] + unknown + whole[44:]) == (1, 16000)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg"])
def test_a_tag_at_the_end_does_no_harm(suffix):
    assert examine(sound(1, suffix) + b"TAG" + bytes(125)) == (1, 16000)


def test_broken_files_are_bad_records():
    put({"a.wav": sound(), "b.wav": sound()[:9000], "c.wav": "<!DOCTYPE html><p>Not found", "d.wav": ""})
    assert "data/b.wav" in (message := failure(tokenizer="none"))
    assert "the audio is cut short" in message
    assert "is a web page" in failure(tokenizer="none", input="data/c.wav")
    assert column("duration", on_error="skip") == {"train": [1]}


def test_class_folders_by_init_and_where():
    put({"train/no/1.wav": sound(2), "train/yes/1.flac": sound(1, "flac", 8000), "val/yes/2.wav": sound(31, rate=100)})
    config = proposed()
    assert column("label", **config) == {"train": [0, 1], "validation": [1]}
    assert column("sample_rate", **config)["train"] == [16000, 8000]
    assert column("audio", **config)["train"][0] == sound(2)
    assert column("label", input="data/train", where="duration < 1.5") == {"train": [1]}


def test_a_broken_member_makes_its_sample_a_bad_record():
    put({"a.tar": tar({"1.wav": sound(), "2.txt": "two", "1.txt": "one", "2.wav": sound()[:9000]})})
    assert "in the member 2.wav, the audio is cut short" in failure(tokenizer="none")
    assert column("txt", on_error="skip") == {"train": ["one"]}


@pytest.mark.parametrize(("name", "noun"), [("jingle.mp3", "an audio file"), ("logo.png", "an image")])
def test_a_stray_among_texts(name, noun, model):
    put({f"{n}.txt": text for n, text in enumerate(TEXTS)} | {name: png(1) if "png" in name else sound(1, "mp3")})
    assert f"data/{name}: is {noun}" in failure(tokenizer=model)
    assert proposed()["input"] == "data/**/*.txt"


def test_kind_overrules_a_suffix_of_audio(model):
    put({"abc.net.au": "one", "bbc.co.uk": "two"})
    source = {"path": "data", "kind": "text"}
    assert column("text", input=source) == {"train": ["one", "two"]}
    assert len(rows(input=source, tokenizer=model)["train"]) == 2
