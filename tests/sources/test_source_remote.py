"""Inputs in S3 and on the hub, against the same files on disk."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import zstandard
from hub_server import FORMER_NAME, REPOSITORY, ROOT, SIGNATURE, TOKEN, Hub
from layout_cases import png
from source_reading import read_parts, reading, small_chunks, write

import runs
import servers
import warc_cases
from shardsmith import sources
from shardsmith.core.errors import ShardsmithError, TransientError
from shardsmith.engine.file_sets import FileSet
from shardsmith.sources import Span
from shardsmith.sources.listing import layout
from shardsmith.sources.origins import gathered
from shardsmith.sources.streams import fetching, hub_requests
from shardsmith.steps.read import joining, parts
from shardsmith.storage import outages

TEXTS = runs.texts(400)


@pytest.fixture
def hub(monkeypatch, unknown_servers):
    server = Hub()
    for name, value in {"HF_ENDPOINT": server.endpoint, "HF_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    # The library reads these when it is imported, and its telemetry would ask the real hub.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(outages, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr("shardsmith.sources.streams.hub._locations", {})
    yield server
    server.stop()


@pytest.fixture(params=["s3", "hub"])
def store(request):
    return request.getfixturevalue(request.param)


def table_as(kind, table, rows=40, **options):
    sink = io.BytesIO()
    if kind == "parquet":
        pq.write_table(table, sink, row_group_size=rows, **options)
    elif kind == "csv":
        pyarrow.csv.write_csv(table, sink)
    else:
        with (pa.ipc.new_file if kind == "file" else pa.ipc.new_stream)(sink, table.schema) as writer:
            writer.write_table(table, rows)
    return sink.getvalue()


def every_kind():
    table, lines, text = pa.table({"text": TEXTS}), runs.jsonl(TEXTS), "\r\n\r\n<s>\r\n".join(TEXTS)
    return {
        "a.txt": text.encode(),
        "b 100% #é?.txt": text.encode("utf-16"),
        "c.jsonl": lines,
        "d.jsonl.gz": gzip.compress(lines),
        "e.jsonl.zst": zstandard.compress(lines) * 2,
        "f.txt.bz2": bz2.compress(text.encode()),
        "g.jsonl.xz": lzma.compress(lines),
        "h.json": json.dumps(table.to_pylist(), indent=1).encode(),
        "i.csv": table_as("csv", table),
        "j.parquet": table_as("parquet", table),
        "k.arrow": table_as("stream", table),
        "l.feather": table_as("file", table),
        "m": gzip.compress(lines),
        "n.txt": b"",
    }


def upload(store, files, folder=None):
    url = store.url()
    for name, content in files.items():
        store.put(f"{url}/{name}", content)
        if folder:
            write(folder, name, content)
    return url


def found(pattern, destination=""):
    return layout.find(str(pattern), Path("results"), destination).files


def planned(pattern, how):
    return list(parts.divide(FileSet("source", "train", how, found(pattern))))


def results(pattern, how, scratch):
    """Of each part, by its first file."""
    made = {}
    for part in planned(pattern, how):
        path = part.files[0].path
        if isinstance(part, parts.Archive):
            copy = scratch / "copy"
            ranges = sources.unpack(path, copy, how) or sources.byte_ranges(copy.stat().st_size, how.shard_size)
            spans = [[Span(str(copy), *own, path)] for own in ranges]
        else:
            spans = [[Span(file.path, *part.span or ()) for file in part.files]]
        schema = None if how.text else sources.schema(path, how)
        for own in spans:
            blocks = list(sources.read(own, how, tally := sources.Tally(), schema))
            made.setdefault(part.files[0].name, []).append((blocks, tally.read, gathered(tally).line.tolist()))
    return made


def rows(made):
    return [row for own in made for blocks, *_ in own for block in blocks for row in block.to_pylist()]


@pytest.mark.parametrize("given", [{}, {"documents": "paragraph"}, {"separator": "<s>"}, {"text": None}], ids=str)
def test_every_kind_gives_the_parts_of_the_local_files(store, tmp_path, monkeypatch, given):
    url = upload(store, every_kind(), tmp_path / "in")
    how = reading(**given)
    bundled = results(url, how, tmp_path)
    assert bundled == results(tmp_path / "in", how, tmp_path)
    assert len(bundled) == 1
    assert len(rows(bundled.values())) > 10 * len(TEXTS)

    for name, size in {"START": 4200, "WHOLE": 0, "PAGE": 3000}.items():
        monkeypatch.setattr(fetching, name, size)
    with small_chunks(7000):
        assert rows(results(url, how, tmp_path).values()) == rows(results(tmp_path / "in", how, tmp_path).values())
        how = reading(shard_size=20_000, **given)
        remote, local = (results(f"{root}/[a-m]*", how, tmp_path) for root in (url, tmp_path / "in"))
    assert rows([remote.pop("l.feather")]) == rows([local.pop("l.feather")])  # its batches' sizes are a guess
    assert remote == local
    assert all(len(remote[name]) > 1 for name in ("c.jsonl", "d.jsonl.gz", "i.csv", "j.parquet", "k.arrow"))


def test_images_and_their_labels(store, tmp_path):
    files = {f"{name}/{n}.png": png(n) + bytes([n]) * 300_000 * n for name in ("cat", "dog") for n in range(3)}
    url, how = upload(store, files, tmp_path / "in"), reading(text=None, classes=["cat", "dog"])
    assert results(url, how, tmp_path) == results(tmp_path / "in", how, tmp_path)


def test_images_with_sidecars_and_metadata(store):
    files = {"1.png": png(1), "1.txt": b"one", "2.png": png(2), "2.txt": b"two", "2.json": b"[2]"}
    url = upload(store, files | {"metadata.csv": b"file_name,n\n2.png,20\n1.png,10\n"})
    images = joining.joined(found(url), reading(text=None))
    how = reading(text=None, joined=images[0].joined.join.schema)
    (block,) = sources.read([file.span for file in images], how, sources.Tally(), sources.schema(images[0].path, how))
    assert block.drop_columns(["image"]).to_pydict() == {"json": [None, [2]], "text": ["one", "two"], "n": [10, 20]}


def test_files_are_found_as_in_a_folder(store, tmp_path):
    names = ["README.md", "_SUCCESS", ".hidden/a.txt", "a.txt", "val.txt", "data/test/b.txt", "data/c.jsonl"]
    names += ["data/.d.txt", "database/e.txt", "x[1].txt", "plain", "odd.txt/f.txt"]
    url = upload(store, dict.fromkeys(names, b"text"), tmp_path)
    patterns = ["", "/", "/data", "/data/", "/a.txt", "/README.md", "/*.txt", "/**/*.txt", "/da*", "/d?ta/*/b.txt"]
    for pattern in [*patterns, "/.hidden", "/data/.*", "/x[1].txt", "/plain", "/odd.txt"]:
        remote, local = found(url + pattern), found(f"{tmp_path}{pattern}")
        assert [(own.name, own.split) for own in remote] == [(own.name, own.split) for own in local], pattern
        assert [own.path for own in remote] == [own.path.replace(str(tmp_path), url) for own in local]
    for pattern in "/dat", "/none.txt", "/*.csv", "/none/*":
        with pytest.raises(ShardsmithError, match="No data file matches"):
            found(url + pattern)


def test_a_remote_warc_is_cut_without_a_copy(s3, tmp_path):
    from shardsmith.storage.client import client

    calls, pages = [], {f"https://example.org/{n}": warc_cases.page(text) for n, text in enumerate(TEXTS)}
    url, how = upload(s3, {"a.warc.gz": warc_cases.crawl(pages)}), reading(kind="warc", shard_size=300_000)
    assert len(cut := list(planned(url, how))) > 1 and not any(isinstance(part, parts.Archive) for part in cut)
    client().meta.events.register("before-call.s3", count := lambda model, **_: calls.append(model.name))
    made = results(url, how, tmp_path)
    client().meta.events.unregister("before-call.s3", count)
    assert [row["text"] for row in rows(made.values())] == list(pages.values()) and len(calls) < 8 * len(cut)


def test_outputs_are_never_inputs(s3):
    earlier = [f"old/{name}" for name in ("manifest.json", "index.parquet", "train/parquet/a.parquet", "report.html")]
    earlier += [f"chat/{name}" for name in ("manifest.json", "index.parquet", "nanochat/train.parquet")]
    url = upload(s3, dict.fromkeys(["a.txt", "out/train/npz/a.npz", "outer/b.txt", *earlier], b"text"))
    for output in f"{url}/out", f"{url}/out/":
        assert [file.name for file in found(url, output)] == ["a.txt", "outer/b.txt"]
        with pytest.raises(ShardsmithError, match="lies in the output"):
            found(f"{url}/out/train", output)
    assert [file.name for file in found(f"{url}/old/train/parquet", f"{url}/out")] == ["a.parquet"]


@pytest.mark.parametrize("change", ["longer", "shorter", "same size", "removed"])
@pytest.mark.parametrize("size", [10, 100_000])
def test_a_file_that_changes_after_planning_is_an_error(store, change, size):
    (file,) = found(upload(store, {"a.txt": b"text\n" * size}))
    if change == "removed":
        store.delete(file.path)
    else:
        store.put(file.path, b"next\n" * {"longer": size + 1, "shorter": 1, "same size": size}[change])
    for span in Span(file.path), Span(file.path, 4 * size, 5 * size):
        with pytest.raises(ShardsmithError, match="changed") as caught:
            read_parts([[span]], reading(documents="line"))
        assert file.path in str(caught.value)


@pytest.mark.parametrize("name", ["d.jsonl.gz", "e.jsonl.zst", "j.parquet", "k.arrow", "l.feather"])
def test_a_file_that_is_cut_short_is_an_error(hub, tmp_path, name):
    with pytest.raises(ShardsmithError, match=rf"^{ROOT}/{name}: .*cut short"):
        results(upload(hub, {name: every_kind()[name][:-3]}), reading(), tmp_path)


def test_planning_many_files_takes_a_request_a_page(hub):
    content = random.Random(0).randbytes(70_000)
    hub.put(f"{ROOT}/0.gz", content)
    own = hub.files.pop("0.gz")
    hub.files = {path: {**own, "path": path} for n in range(1500) for path in (f"{n}.txt.gz", f"{n}.parquet", f"{n}")}
    assert sum(len(part.files) for part in planned(ROOT, reading(shard_size=1 << 20))) == 4500
    assert len(hub.requests) == 5


def test_a_small_object_is_one_request_and_a_listing_one(s3, tmp_path):
    from shardsmith.storage.client import client

    url, calls = upload(s3, {f"{n:02}.txt.gz": gzip.compress(TEXTS[n].encode()) for n in range(80)}), []

    def count(model, **_):
        calls.append(model.name)

    client().meta.events.register("before-call.s3", count)
    made = results(url, reading(), tmp_path)
    client().meta.events.unregister("before-call.s3", count)
    assert [row["text"] for row in rows(made.values())] == TEXTS[:80]
    assert calls == ["ListObjectsV2"] + ["GetObject"] * 80


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.feather", "a.arrow", "a.jsonl.gz", "a.jsonl.zst"])
def test_a_large_file_is_sent_about_once_in_few_requests(hub, tmp_path, name):
    chance = random.Random(0)
    texts = [chance.randbytes(1000).hex() for _ in range(10_000)]
    table, suffix = pa.table({"text": texts}), name.rpartition(".")[2]
    if kind := {"parquet": "parquet", "feather": "file", "arrow": "stream"}.get(suffix):
        content = table_as(kind, table, 2000)
    else:
        content = {"gz": lambda data: gzip.compress(data, 0), "zst": zstandard.compress}.get(suffix, bytes)(
            runs.jsonl(texts)
        )
    url, how = upload(hub, {name: content}), reading(shard_size=9_000_000)
    assert [row["text"] for row in rows(results(url, how, tmp_path).values())] == texts
    assert len(content) * 0.99 < hub.sent < len(content) * (1.5 if suffix == "feather" else 1.2)
    assert len(hub.requests) < 30
    assert [role for role, _ in hub.requests].count("hub") == 2


def test_only_the_wanted_columns_of_parquet_are_fetched(hub, tmp_path):
    chance = random.Random(0)
    content = table_as("parquet", pa.table({"text": TEXTS, "page": [chance.randbytes(20_000) for _ in TEXTS]}))
    assert [row["text"] for row in rows(results(upload(hub, {"a.pq": content}), reading(), tmp_path).values())] == TEXTS
    assert hub.sent < len(content) / 10


@pytest.mark.parametrize("fault", [429, 500, 503, "drop", "cut", "whole"])
def test_passing_faults_are_retried(hub, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(fetching, "WHOLE", 0)
    texts = [text * 100 for text in TEXTS]
    url = upload(hub, {"a.jsonl": runs.jsonl(texts), "b.txt": b"small"})
    hub.faults = [fault, fault, None, None] * 20
    assert [row["text"] for row in rows(results(url, reading(), tmp_path).values())] == [*texts, "small"]


def test_ranges_in_s3_go_on_when_connections_break(s3, relay, tmp_path):
    texts = [text * 500 for text in TEXTS]
    content = runs.jsonl(texts)
    table = table_as("parquet", pa.table({"text": texts}), 200, compression="none")
    url, broken = upload(s3, {"a.jsonl": content, "b.parquet": table, "c.jsonl.gz": gzip.compress(content, 0)}), []

    def hang_up(request, is_answer, passed):
        if is_answer and passed > 5_000_000:
            broken.append(request.rpartition("/")[2])
            return True

    relay.watch = hang_up
    made = results(url, reading(shard_size=15_000_000), tmp_path)
    assert [row["text"] for row in rows(made.values())] == texts * 3
    assert set(broken) == {"a.jsonl", "b.parquet", "c.jsonl.gz"}


def test_an_expired_address_is_asked_for_again(hub):
    (file,) = found(upload(hub, {"a.txt": b"text\n" * 1000}))
    assert fetching.fetched(file.path, 0, 4) == b"text"
    hub.signature = "another"
    assert fetching.fetched(file.path, 1, 5) == b"ext\n"


@pytest.mark.parametrize("revision", ["v1.0", "refs/convert/parquet", "refs/pr/3", "a%2Fb"])
def test_revisions(hub, tmp_path, revision):
    hub.revision = revision.replace("%2F", "/")
    upload(hub, {"data/a.txt": b"text"})
    assert len(rows(results(f"{ROOT}@{revision}/data", reading(), tmp_path).values())) == 1


def test_a_card_gives_the_files_and_their_splits(store):
    card = b"---\nconfigs: [{data_files: [{split: train, path: d/a*}, {split: extra, path: '**/en.txt'}]}]\n---\n"
    files = dict.fromkeys(["d/a.txt", "d/en.txt", "d/golden.txt", "d/_delta_log/a.crc"], b"text") | {"README.md": card}
    assert {file.name: file.split for file in found(upload(store, files))} == {"d/a.txt": "train", "d/en.txt": "extra"}


@pytest.mark.parametrize("folder", ["", "/default"])
def test_the_hubs_conversion_has_a_folder_for_each_split(hub, folder):
    hub.revision = "refs/convert/parquet"
    upload(hub, {f"default/{split}/0000.parquet": b"PAR1" for split in ("test_sft", "train-part0", "unsupervised")})
    splits = [file.split for file in found(f"{ROOT}@refs/convert/parquet{folder}")]
    assert splits == ["test_sft", "train", "unsupervised"]


def test_refusals_say_why_and_hold_no_secret(hub, tmp_path, monkeypatch):
    def refusal(pattern=ROOT):
        with pytest.raises(ShardsmithError) as caught:
            results(pattern, reading(), tmp_path)
        assert "secret" not in str(caught.value)
        return str(caught.value)

    upload(hub, {"a.txt": b"text\n" * 1000})
    hub.private = True
    assert results(ROOT, reading(), tmp_path)
    assert hub.tokens_seen == {"hub": {f"Bearer {TOKEN}"}, "cdn": {None}}
    assert "no such revision" in refusal(f"{ROOT}@other")
    assert "no such data set" in refusal("hf://datasets/owner/other")
    assert "hf://datasets/owner/name" in refusal("hf://owner/model")
    assert "nowhere:// URLs are not supported" in refusal("nowhere://bucket/a")
    hub.faults, hub.fault_headers = [403], {"X-Error-Code": "GatedRepo"}
    assert "is gated" in refusal()
    monkeypatch.setenv(outages.VARIABLE, "0.2")
    hub.faults, hub.fault_headers = [None, *[503] * 50], {}
    assert "answers 503" in refusal()
    hub.faults = ["drop"] * 50
    assert "does not answer" in refusal()
    hub.faults = []
    for token in "a-wrong-secret", "secret\nin two lines", "secret€":
        monkeypatch.setenv("HF_TOKEN", token)
        assert "HF_TOKEN" in refusal()
    for endpoint in "127.0.0.1", "http://127.0.0.1:port":
        monkeypatch.setenv("HF_ENDPOINT", endpoint)
        assert "HF_ENDPOINT" in refusal()


def test_offline_the_hub_is_not_asked(hub):
    script = f"from shardsmith.sources.streams import hub; hub.stat('{ROOT}/a.txt')"
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | {"HF_HUB_OFFLINE": "1"}, capture_output=True)
    assert b"is on the hub, and HF_HUB_OFFLINE" in done.stderr and not hub.requests


def test_an_outage_of_the_hub_is_waited_for_and_then_a_passing_fault(hub, monkeypatch, capsys):
    monkeypatch.setattr(outages, "LONGEST_PAUSE", 0.001)
    monkeypatch.setattr(outages, "QUIET", 0)
    upload(hub, {"a.txt": b"text"})
    hub.faults = [503] * 20
    (file,) = found(ROOT)
    assert capsys.readouterr().err.count("Waiting: the hub at 127.0.0.1") == 1
    monkeypatch.setenv(outages.VARIABLE, "0")
    hub.faults = [503]
    with pytest.raises(TransientError, match=rf"^{ROOT}/a.txt: the hub at \S+ answers 503. Run again when it is back"):
        fetching.fetched(file.path, 0, 4)


@pytest.mark.parametrize("name", ["c.jsonl", "d.jsonl.gz", "e.jsonl.zst", "i.csv", "j.parquet", "k.arrow", "l.feather"])
def test_no_parser_takes_an_outage_for_damage(hub, tmp_path, monkeypatch, name):
    monkeypatch.setattr("shardsmith.sources.streams.SMALL", 0)
    for constant, size in {"START": 4200, "WHOLE": 0}.items():
        monkeypatch.setattr(fetching, constant, size)
    monkeypatch.setenv(outages.VARIABLE, "0")
    url = upload(hub, {name: every_kind()[name]})
    results(url, reading(), tmp_path)
    hub.requests.clear()
    results(url, reading(), tmp_path)  # now without the request for the file's address
    hub.faults = [None] * (len(hub.requests) - 1) + [503] * 10
    with pytest.raises(TransientError, match="answers 503"):
        results(url, reading(), tmp_path)


@pytest.mark.parametrize("headers", [{"RateLimit": '"api";r=0;t=1'}, {"Retry-After": 1}], ids=str)
def test_a_rate_limit_is_sat_out_even_beyond_the_patience(hub, monkeypatch, headers):
    monkeypatch.setattr(outages, "PATIENCE", 0.1)
    upload(hub, {"a.txt": b"text"})
    hub.faults, hub.fault_headers, start = [429], headers, time.monotonic()
    assert found(ROOT) and time.monotonic() - start >= 1 and len(hub.requests) == 2


@pytest.mark.parametrize("pattern", [ROOT, f"{ROOT}/a.txt"])
def test_a_connection_that_stalls_is_given_up(hub, monkeypatch, pattern):
    monkeypatch.setattr(hub_requests, "TIMEOUT", 0.3)
    upload(hub, {"a.txt": b"text"})
    hub.faults, start = ["stall"], time.monotonic()
    assert found(pattern) and time.monotonic() - start < 20


def test_a_listing_stays_on_a_mirror(hub):
    upload(hub, {f"{n}.txt": b"text" for n in range(1100)})
    hub.linked = hub.cdn
    assert len(found(ROOT)) == 1100 and [role for role, _ in hub.requests] == ["hub", "hub"]


@pytest.mark.parametrize("path", ["", "/a.txt"])
def test_a_renamed_private_data_set_is_followed(hub, tmp_path, path):
    upload(hub, {"a.txt": b"text\n" * 1000})
    hub.private = True
    assert (
        len(rows(results(f"hf://datasets/{FORMER_NAME}{path}", reading(documents="line"), tmp_path).values())) == 1000
    )
    assert hub.tokens_seen == {"hub": {f"Bearer {TOKEN}"}, "cdn": {None}}


def test_a_private_certificate_is_refused_at_once_unless_it_is_named(hub, tmp_path, monkeypatch):
    file, context = servers.certificate(tmp_path)
    secure = Hub(context)
    try:
        upload(secure, {"a.txt": b"text"})
        monkeypatch.setenv("HF_ENDPOINT", secure.endpoint)
        with pytest.raises(ShardsmithError, match=r"no TLS connection.*SSL_CERT_FILE"):
            found(ROOT)
        script = f"from shardsmith.sources.streams import hub; print(hub.stat('{ROOT}/a.txt').size)"
        trusting = os.environ | dict.fromkeys(["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"], str(file))
        assert subprocess.check_output([sys.executable, "-c", script], env=trusting) == b"4\n"
    finally:
        secure.stop()


def test_the_hubs_own_client_takes_the_server_for_the_hub(hub):
    from huggingface_hub import HfApi

    upload(hub, {f"a b/{n}.txt": b"text" * n for n in range(1100)})
    api = HfApi(hub.endpoint, token=TOKEN)
    listed = api.list_repo_tree(REPOSITORY, "a b", recursive=True, repo_type="dataset")
    theirs = {own.path: own.lfs.sha256 if own.lfs else own.blob_id for own in listed if hasattr(own, "size")}
    assert {f"a b/{file.name}": file.version for file in found(f"{ROOT}/a b")} == theirs
    assert api.get_paths_info(REPOSITORY, "a b/7.txt", repo_type="dataset")[0].size == 28


def test_local_reading_imports_nothing_remote(tmp_path):
    script = f"""
import sys
from shardsmith import sources
from shardsmith.steps.read import parts
how = sources.Reading("text", "line", None, None, "fail", 10)
list(sources.read([sources.Span({write(tmp_path, "a.jsonl", runs.jsonl(TEXTS))!r}, 5, 500)], how, sources.Tally()))
print(*sys.modules)
"""
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "shardsmith.sources.kinds.json.jsonl" in modules
    assert not modules & {"botocore", "requests", "huggingface_hub", "shardsmith.sources.streams.fetching"}


def test_a_run_gives_the_shards_of_the_local_files_and_redoes_only_what_changed(s3, hub, tmp_path):
    files = every_kind()
    in_s3 = upload(s3, {name: files[name] for name in ("c.jsonl", "k.arrow")}, tmp_path / "local/one")
    on_hub = upload(hub, {name: files[name] for name in ("d.jsonl.gz", "j.parquet")}, tmp_path / "local/two")
    hub.private, remote = True, tmp_path / "remote"
    remote.mkdir()

    def run(folder, *paths):
        named = [{"path": path, "name": name} for path, name in zip(paths, ("one", "two"), strict=True)]
        config = {"input": named, "tokenizer": "none", "formats": ["parquet"], "shard_size": 40_000}
        return runs.run(folder, config)

    def shards(folder):
        return {name: digest for name, digest in runs.digests(folder / "results").items() if name.startswith("train")}

    run(tmp_path / "local", "one", "two")
    printed = run(remote, in_s3, on_hub).text
    assert shards(remote) == shards(tmp_path / "local")
    assert len(shards(remote)) == 8
    for content in printed.encode(), *(path.read_bytes() for path in remote.rglob("*") if path.is_file()):
        assert not [
            own for own in (TOKEN, SIGNATURE, servers.ACCESS_KEY, servers.SECRET_KEY) if own.encode() in content
        ]

    before = {path: os.stat(path).st_mtime_ns for path in (remote / "results/train").rglob("*.parquet")}
    hub.put(f"{on_hub}/z.txt", b"one more")
    run(remote, in_s3, on_hub)
    assert {path: os.stat(path).st_mtime_ns for path in before} == before
    assert len(shards(remote)) == 9
