"""A tar or a zip gives what the folder that it was made of gives."""

import gzip
import io
import json
import os
import tarfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from layout_cases import COMPRESSORS, TEXTS, column, link, png, proposed, put, rows, tar, zipped
from stage_runs import build, failure, refusal, texts

import runs
from shardsmith.report import origins
from shardsmith.sources.listing.archives import entries, listings, members
from shardsmith.sources.streams import compression, contents


def parquet(documents):
    pq.write_table(pa.table({"text": documents}), sink := io.BytesIO(), row_group_size=3)
    return sink.getvalue()


FILES = {
    "corpus/z.jsonl": runs.jsonl(TEXTS[:10]),
    "corpus/test/é 1.txt": TEXTS[10],
    "corpus/m.parquet": parquet(TEXTS[11:20]),
    "corpus/b.jsonl.gz": gzip.compress(runs.jsonl(TEXTS[20:30])),
    "corpus/a.json": json.dumps([{"text": text} for text in TEXTS[30:]], indent=1),
    "corpus/README.md": "About",
    "corpus/.DS_Store": b"\0\0\0\1",
    "__MACOSX/corpus/._z.jsonl": b"\0\5\x16\7",
}
EXPECTED = {"train": TEXTS[30:] + TEXTS[20:30] + TEXTS[11:20] + TEXTS[:10], "test": [TEXTS[10]]}
FORMS = {
    "a.tar": tar(FILES),
    **{f"a.tar.{name}": tar(FILES, name) for name in COMPRESSORS},
    "a.tgz": tar({f"./{name}": content for name, content in FILES.items()}, "gz"),
    "a.xz": tar(FILES, "xz"),
    "a.zip": zipped(FILES),
    "stored.zip": zipped(FILES, zipfile.ZIP_STORED),
    "windows.zip": zipped({name.replace("/", "\\"): content for name, content in FILES.items()}),
    "nested.zip": zipped({"in/a.tar.gz": tar({"deeper.zip": zipped(FILES)}, "gz")}),
    "joined.tar": tar(dict(list(FILES.items())[:2])) + tar(dict(list(FILES.items())[2:])),
}


def traced(split, number):
    manifest = runs.manifest(Path("results"))
    return str(origins.trace(Path("results"), manifest, split, number)[0])


@pytest.mark.parametrize("shard_size", [400, "128MB"])
@pytest.mark.parametrize("name", FORMS)
def test_the_records_are_those_of_the_folder(name, shard_size):
    put({name: FORMS[name]})
    assert column(shard_size=shard_size) == EXPECTED
    assert traced("train", 31).startswith(f"data/{name}/") and traced("train", 31).endswith("corpus/z.jsonl, line 3")
    assert {json.loads(line)["path"] for line in Path("results/inputs.jsonl").read_text().splitlines()} == {
        f"data/{name}"
    }


@pytest.mark.parametrize("name", ["a.tar", "a.tar.zst", "nested.zip"])
def test_from_s3(s3, name):
    s3.put(url := f"{s3.url()}/{name}", FORMS[name])
    assert column(input=url, shard_size=400) == EXPECTED


def test_a_real_run_unpacks_a_tar_that_is_all_of_the_input_into_one_file(model, tmp_path):
    put({"a.tar.gz": tar({f"../../escaping-{n:02}.txt": text for n, text in reversed(list(enumerate(TEXTS)))}, "gz")})
    done = runs.run(tmp_path, {"input": "data/a.tar.gz", "tokenizer": model, "shard_size": 1000})
    assert (texts(), done.jobs["split"], done.jobs["encode"]) == (TEXTS, 1, 2)
    assert not list(tmp_path.parent.rglob("escaping-07.txt"))
    assert not runs.run(tmp_path).jobs


def test_a_folder_of_tars_is_streamed_however_their_members_are_ordered(monkeypatch):
    for name, value in {"STEP": 512, "WINDOW": 512, "LARGEST_WINDOW": 1024}.items():
        monkeypatch.setattr(contents, name, value)
    files = [(f"{n:02}.txt", text) for n, text in enumerate(TEXTS)]
    put({f"{n}.tar.gz": tar(dict(files[10 * n : 10 * n + 10][::-1]), "gz") for n in range(4)})
    assert "split" not in build(tokenizer="none", shard_size=500)
    assert column(shard_size=500) == {"train": TEXTS}


@pytest.mark.parametrize("many", [2, 100])
def test_openwebtext_is_the_same_whether_the_planner_or_the_jobs_list_it(monkeypatch, model, many):
    monkeypatch.setattr(members, "MANY", many)
    inner = {f"owt/{n}_data.xz": tar({f"{k}.txt": TEXTS[4 * n + k] for k in (3, 1, 2, 0)}, "xz") for n in range(10)}
    put({"openwebtext.tar.xz": tar(inner, "xz")})
    config = proposed()
    assert config["documents"] == "file"
    build(**config | {"tokenizer": model})
    assert (texts(), traced("train", 5)) == (TEXTS, "data/openwebtext.tar.xz/owt/1_data.xz/1.txt, line 1")


def test_a_test_folder_in_an_archive_that_was_not_listed_stops_the_run(monkeypatch):
    monkeypatch.setattr(members, "MANY", 2)
    put({"a.tar": tar({"1.txt": "a"}), "b.tar": tar({"1.txt": "b"}), "c.tar": tar({"test/1.txt": "c"})})
    assert "data/c.tar/test/1.txt: lies in a folder for the split test" in failure(tokenizer="none")
    assert column(input={"path": "data", "split": "train"}) == {"train": ["a", "b", "c"]}


def test_so_does_a_file_named_for_test(monkeypatch):
    monkeypatch.setattr(members, "MANY", 2)
    put({"a.tar": tar({"1.txt": "a"}), "b.tar": tar({"1.txt": "b"}), "c.tar": tar({"test.txt": "c"})})
    assert "data/c.tar/test.txt: has a name that suggests the split test" in failure(tokenizer="none")


def test_a_glob_goes_into_an_archive_only_where_it_names_one():
    put({"a.zip": zipped({"x/1.txt": "in", "x/2.csv": "no", "y/1.txt": "other"}), "b.txt": "out"})
    assert column(input="data/**/*.txt") == {"train": ["out"]}
    assert column(input="data/*.zip/**/*.txt") == {"train": ["in", "other"]}
    assert column(input="data/a.zip/y") == {"train": ["other"]}


def test_an_archive_may_name_the_split_or_leave_it_to_its_members():
    put({"val.zip": zipped({"1.txt": "v"}), "train_test.zip": zipped({"train.txt": "a", "test.txt": "t"})})
    assert column() == {"train": ["a"], "test": ["t"], "validation": ["v"]}
    assert column(input="data/val.zip") == {"validation": ["v"]}


def test_imagenet_has_a_tar_for_each_class():
    put({"train.tar": tar({f"n0{n}.tar": tar({f"n0{n}_{k}.JPEG": png(k) for k in range(2)}) for n in range(3)})})
    assert column("label") == {"train": [0, 0, 1, 1, 2, 2]}
    assert runs.manifest(Path("results"))["classes"] == {"data": ["n00", "n01", "n02"]}


@pytest.mark.parametrize("path", ["data", "data/pets.tar"])
def test_init_leaves_out_a_stray_member(path):
    put({"pets.tar": tar({"pets/cat/1.png": png(1), "pets/dog/1.png": png(2), "pets/labels.txt": "cat\ndog\n"})})
    assert "data/pets.tar/pets/labels.txt: is not an image" in refusal(input=path, tokenizer="none")
    assert column("label", **proposed(path)) == {"train": [0, 1]}


def test_init_takes_loose_files_and_archives_together():
    put({"a.txt": TEXTS[0], "b.zip": zipped({"c.txt": TEXTS[1], "cover.pdf": "%PDF-1.4"}), "d.pdf": "%PDF-1.4"})
    config = proposed()
    assert config["input"] == ["data/**/*.txt", "data/**/*.zip/**/*.txt"]
    assert column(input=config["input"]) == {"train": TEXTS[:2]}


def test_links_lead_to_members_and_never_out_of_the_archive():
    put({"a.tar": tar({"a/1.txt": "one", "a/2.txt": link("1.txt"), "b.txt": link("a/1.txt", tarfile.LNKTYPE)})})
    assert column() == {"train": ["one"] * 3}
    put({"secret.txt": "secret"}, ".")
    put({"b.tar": tar({"c.txt": link(os.path.abspath("secret.txt"))})})
    assert "data/b.tar/c.txt: is a link to" in failure(tokenizer="none")


def flipped(content, position):
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


TWO = {"1.txt": "a" * 600, "2.txt": "b" * 600}


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.tar", tar(TWO)[:1536], "cut short"),
        ("a.tar", tar(TWO)[:2300], "cut short"),
        ("a.tar", flipped(tar(TWO), 1540), "no header at byte 1,536"),
        ("a.tar.gz", tar(TWO, "gz")[:-5], "cut short"),
        ("a.tar.lz4", tar(TWO, "lz4")[:-5], "cut short"),
        ("a.zip", zipped(TWO)[:-30], "cut short"),
        ("a.zip", flipped(zipped(TWO, zipfile.ZIP_STORED), 100), "1.txt: the zip archive is damaged"),
        ("a.zip", b"<!DOCTYPE html><html>Sign in</html>", "a web page"),
        ("a.zip", flipped(zipped(TWO), zipped(TWO).index(b"PK\1\2") + 8), "is encrypted"),
        ("a.docx", zipped(TWO), "a zip under another name"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "pack it again"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_whole_is_refused(model, name, content, said):
    put({name: content})
    message = failure(tokenizer=model, on_error="skip")
    assert message.startswith(f"data/{name}") and said in message


def test_the_limit_of_nesting():
    content = tar({"1.txt": "deep"})
    for _ in range(members.DEEPEST - 1):
        content = tar({"a.tar": content})
    put({"a.tar": content})
    assert column() == {"train": ["deep"]}
    put({"a.tar": tar({"a.tar": content})})
    assert "is an archive within 4 others" in failure(tokenizer="none")


def test_a_tar_that_claims_too_much_is_refused_by_its_header():
    header = tarfile.TarInfo("a.txt")
    header.size = 2 << 30
    put({"a.tar.gz": gzip.compress(header.tobuf() + b"a" * 2048)})
    assert "data/a.tar.gz: unpacks to over 1 GiB and over 200 times its size" in refusal(tokenizer="none")


@pytest.mark.parametrize(
    "files",
    [{f"{n}.zip": zipped({"a.txt": "a\n" * 300_000}) for n in range(3)}, {"a.txt.gz": gzip.compress(b"a\n" * 10**6)}],
)
def test_the_limit_of_expansion_counts_all_levels(monkeypatch, files):
    monkeypatch.setattr(compression, "FREE_EXPANSION", 1 << 20)
    put({"a.zip": zipped(files)})
    assert "200 times its size" in failure(tokenizer="none")


def test_a_slow_listing_is_kept_until_the_archive_changes(monkeypatch, tmp_path):
    monkeypatch.setenv("SHARDSMITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(listings, "SLOW_SECONDS", -1)
    put({"a.tar": tar(TWO)})
    first = column()
    with monkeypatch.context() as patch:
        patch.delattr(entries, "of")
        assert column() == first
    put({"a.tar": tar({"3.txt": "new"})})
    assert column() == {"train": ["new"]}


def samples(numbers):
    files = {}
    for n in numbers:
        files |= {f"s/{n}.png": png(n), f"s/{n}.cls": f"{n % 3}\n", f"s/{n}.txt": TEXTS[n]}
        files[f"s/{n}.json"] = json.dumps({"score": n, "by": {"name": f"n{n}"}})
    return files


@pytest.mark.parametrize("shard_size", [10_000, "128MB"])
@pytest.mark.parametrize(("compression", "count"), [(None, 1), ("gz", 1), ("gz", 4)])
def test_a_webdataset_gives_a_record_per_sample(compression, count, shard_size, model):
    share, suffix = 40 // count, f".{compression}" * bool(compression)
    put({f"{k}.tar{suffix}": tar(samples(range(k * share, (k + 1) * share)), compression) for k in range(count)})
    found = rows(shard_size=shard_size)["train"]
    assert found[7] == {
        "__key__": "s/7",
        "png": png(7),
        "cls": 1,
        "txt": TEXTS[7],
        "json": {"score": 7, "by": {"name": "n7"}},
    }
    assert ([row["txt"] for row in found], traced("train", 9)) == (TEXTS, f"data/0.tar{suffix}, record 10")
    assert (len(list(Path("results/train/parquet").iterdir())) > count) == (shard_size == 10_000)
    build(tokenizer=model, shard_size=shard_size)
    assert texts() == TEXTS
    build(tokenizer=model, shard_size=shard_size, text="txt", where="json.score > 36")
    assert texts() == TEXTS[37:]


def test_a_glob_that_goes_into_a_webdataset_reads_it_as_a_folder():
    put({"0.tar": tar(samples(range(4)))})
    assert column(input="data/0.tar/**/*.txt") == {"train": TEXTS[:4]}


def test_a_webdataset_from_s3_by_init_with_a_bad_sample(s3):
    s3.put(url := f"{s3.url()}/0.tar", tar(samples(range(20)) | {"s/17.cls": "cat"}))
    assert f"{url}, record 18: the member .cls is not a whole number" in failure(
        input=url, tokenizer="none", shard_size=9000
    )
    config = proposed(url)
    assert (config["formats"], config["on_error"]) == (["lmdb"], "skip")
    assert column("png", **config) == {"train": [png(n) for n in range(20) if n != 17]}


@pytest.mark.parametrize(
    "names",
    [
        ["wiki.train.txt", "wiki.valid.txt"],
        ["a.en.txt", "a.de.txt"],
        ["train.en.txt", "train.de.txt", "x.en.txt", "x.de.txt"],
    ],
)
def test_files_that_only_share_a_stem_are_no_webdataset(names):
    put({"a.tar": tar({name: name for name in names})})
    assert sorted(text for own in column().values() for text in own) == sorted(names)
