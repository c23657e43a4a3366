"""Inputs on web servers, and sources that are lists."""

import gzip
import io
import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from curation_cases import prose
from layout_cases import png, tar
from stage_runs import build, failure, records, refusal

import runs
import warc_cases
from servers import certificate
from shardsmith.cli.survey.proposal import propose
from shardsmith.core.errors import InputError, TransientError
from shardsmith.core.urls import has_credentials
from shardsmith.sources.listing import layout
from shardsmith.sources.streams import web, web_copies
from shardsmith.storage import outages
from web_server import WebServer

HABITS = {
    "usual": {},
    "no ranges": {"ranges": False},
    "no versions": {"tags": False},
    "chunks": {"ranges": False, "ending": "chunks"},
    "bare": {"ranges": False, "tags": False, "ending": "close"},
    "encodes": {"encodes": True},
    "labels gzip files": {"encodes": "as stored"},
}
NOISE = random.Random(0).randbytes(1_500_000)


@pytest.fixture
def server(request, monkeypatch, unknown_servers):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(outages, "FIRST_PAUSE", 0.001)
    monkeypatch.setattr(web_copies, "_copies", {})
    server = WebServer()
    vars(server).update(HABITS[getattr(request, "param", "usual")])
    yield server
    server.stop()


def every_habit(test):
    return pytest.mark.parametrize("server", HABITS, indirect=True)(test)


def texts():
    return [record["text"] for record in records()]


def listed(server, files):
    server.files |= files
    server.files["all.paths.gz"] = gzip.compress("\r\n".join(files).encode())
    return {"list": f"{server.url}/all.paths.gz"}


def download(url):
    file = web.stat(url)
    return b"".join(web.chunks(file, 0, file.size))


@every_habit
def test_files_of_each_kind_are_read(server):
    wanted = [f"{number} {NOISE[number * 100 : number * 100 + 100].hex()}" for number in range(2000)]
    pq.write_table(pa.table({"text": wanted}), table := io.BytesIO(), row_group_size=500)
    lines = runs.jsonl(wanted)
    server.files = {"a.jsonl": lines, "b.jsonl.gz": gzip.compress(lines), "c.parquet": table.getvalue(), "d.jsonl": b""}
    build(input=[f"{server.url}/{name}?download=1" for name in server.files], tokenizer="none", shard_size="200KB")
    assert texts() == wanted * 3


@every_habit
@pytest.mark.parametrize("faults", [[503, 429, "cut", 500], [None, "cut", 503]])
def test_faults_are_tried_again(server, faults):
    server.files["a"], server.faults = NOISE, faults[:]
    assert download(f"{server.url}/a") == NOISE


@pytest.mark.parametrize(
    ("server", "ending"),
    [
        ("no ranges", "length"),
        ("chunks", "chunks"),
        ("encodes", "length"),
        ("encodes", "close"),
        ("no versions", "close"),
    ],
    indirect=["server"],
)
def test_a_download_that_is_always_cut_short_fails(server, ending, monkeypatch):
    monkeypatch.setenv(outages.VARIABLE, "0.05")
    server.ending = ending
    server.files["a"], server.faults = NOISE, ["cut"] * 1000
    with pytest.raises(TransientError, match="broke off"):
        download(f"{server.url}/a")


@every_habit
def test_two_versions_are_never_joined(server):
    server.files["a"] = NOISE
    server.faults = [None] * server.ranges + ["cut", lambda: server.files.update(a=NOISE[::-1])]
    with pytest.raises(InputError, match="was changed"):
        download(f"{server.url}/a")


def test_refusals_say_why_and_hold_no_secret(server):
    server.files["login.jsonl"] = b"<!DOCTYPE html><html>Log in</html>"
    assert "no such file (404)" in refusal(input=f"{server.url}/a.jsonl", tokenizer="none")
    assert "a web page in place of the file" in refusal(input=f"{server.url}/login.jsonl", tokenizer="none")
    assert "lists no folders" in refusal(input=f"{server.url}/*.jsonl", tokenizer="none")
    assert "either `path` or `list`" in refusal(input={"path": "a", "list": "b"})
    assert "`base` goes with `list`" in refusal(input={"path": "a", "base": "b"})
    assert "is no file" in refusal(input={"list": "files.txt"}, tokenizer="none")
    for url in f"{server.url}/a?X-Amz-Signature=hush", server.url.replace("//", "//me:hush@") + "/a":
        Path("files.txt").write_text(f"# Files\n{url}\n")
        for source in url, {"list": url}, {"list": "files.txt", "base": url}, {"list": "files.txt"}:
            assert "holds credentials" in (message := refusal(input=source, tokenizer="none")) and "hush" not in message
        assert "line 2" in message


def test_credentials_are_told_from_other_parts_of_a_url():
    for url in "https://h/a?Authorization=x", "https://h/a?b=1&jwt=x", "https://h/a?pwd=x", "abfs://me:x@account/a":
        assert has_credentials(url)
    for url in "abfss://container@account.dfs.core.windows.net/a", "az://container@account/a", "https://h/a?author=x":
        assert not has_credentials(url)


@pytest.mark.parametrize("scheme", ["file", "asyncwrapper://::file", "simplecache://::file"])
def test_a_remote_list_cannot_name_a_local_file(server, scheme):
    runs.write(own := Path("own.jsonl").resolve(), runs.jsonl(["private"]))
    server.files["files.txt"] = f"{scheme}://{own}".encode()
    assert "Use a local copy of the list" in refusal(input={"list": f"{server.url}/files.txt"}, tokenizer="none")


def test_a_query_is_no_part_of_a_name_and_a_leading_dot_makes_no_other_file(server):
    server.files = {"news.jsonl": runs.jsonl(["a"]), "files.txt": b"./news.jsonl\nnews.jsonl\n"}
    build(input={"list": f"{server.url}/files.txt?download=1"}, tokenizer="none")
    assert texts() == ["a"] and "Source `files`" in Path("results/README.md").read_text()


def test_the_user_hears_of_listed_files_that_are_left_out(server):
    source = listed(server, {"a.txt": b"a", "texas/state.json": b"{}"})
    files, notes = layout.of_list(source["list"], None, Path("results"))
    assert [file.name for file in files] == ["a.txt"] and "such as texas/state.json" in notes[0]


def test_https_needs_a_trusted_certificate(server, request, tmp_path, monkeypatch):
    file, context = certificate(tmp_path)
    request.addfinalizer((secure := WebServer(context)).stop)
    secure.files["a.jsonl"] = runs.jsonl(["a"])
    assert "certificate is not trusted" in refusal(input=f"{secure.url}/a.jsonl", tokenizer="none")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(file))
    build(input=f"{secure.url}/a.jsonl", tokenizer="none")
    assert texts() == ["a"]


def test_the_signed_address_of_a_redirect_is_kept_nowhere(server):
    server.moved["a.jsonl"] = "/stored?Signature=hush"
    assert "hush" not in refusal(input=f"{server.url}/a.jsonl", tokenizer="none")
    server.files["stored"] = runs.jsonl(["a"])
    build(input=f"{server.url}/a.jsonl", tokenizer="none")
    assert texts() == ["a"]
    assert not any(b"hush" in file.read_bytes() for file in Path("results").rglob("*") if file.is_file())


def test_a_file_that_is_missing_from_a_long_list_is_named(server):
    source = listed(server, {f"{n}.jsonl": runs.jsonl([str(n)]) for n in range(40)})
    del server.files["17.jsonl"]
    assert "17.jsonl: the server has no such file (404)" in failure(input=source, tokenizer="none")


def test_a_local_list_is_read_from_its_folder_and_editing_it_reruns():
    for name in "abc":
        runs.write(Path(f"data/{name}.jsonl"), runs.jsonl([name]))
    for lines, wanted in ("b.jsonl\n\na.jsonl\nb.jsonl\n", ["a", "b"]), ("c.jsonl", ["c"]):
        Path("data/files.txt").write_text(lines)
        build(input={"list": "data/files.txt"}, tokenizer="none")
        assert texts() == wanted
    Path("data/files.txt").write_text("d.jsonl")
    assert "'data/d.jsonl', which is no file" in failure(input={"list": "data/files.txt"}, tokenizer="none")


@pytest.mark.parametrize("server", ["usual", "no ranges"], indirect=True)
def test_a_long_list_of_warcs_is_downloaded_once(server, model):
    pages = {f"{n:02}.warc.gz": {f"https://a.example/{n}": warc_cases.page(prose(n))} for n in range(41)}
    files = {name: warc_cases.crawl(own) for name, own in pages.items()}
    last = files.popitem()
    config = {"input": listed(server, files), "tokenizer": str(model), "dedup": True, "shard_size": "2KB"}
    build(**config)
    assert len(records()) == 40
    assert sum(server.requests.count(name) == 1 for name in files) >= 40 - 10  # The planner has looked at the others.

    server.requests.clear()
    assert not build(**config)
    planned = set(server.requests)
    assert len(planned) <= 11

    server.requests.clear()
    build(**config | {"input": listed(server, files | dict([last]))})
    assert len(records()) == 41 and set(server.requests) - planned == {last[0]}


def test_long_lists_of_tables_images_and_archives(server):
    def table(number):
        pq.write_table(pa.table({"text": [str(number)] * (number + 1)}), content := io.BytesIO())
        return content.getvalue()

    for suffix, content, count in [
        ("parquet", table, 34 * 35 // 2),
        ("png", png, 34),
        ("tar", lambda number: tar({f"{n}.{key}": b"1" for n in range(number + 2) for key in ("txt", "cls")}), 629),
    ]:
        build(input=listed(server, {f"{n:02}.{suffix}": content(n) for n in range(34)}), tokenizer="none")
        assert len(records()) == count


def test_init_takes_a_url_and_a_list(server):
    files = {f"{n}.jsonl": json.dumps({"body": prose(n)}).encode() for n in range(40)}
    source = listed(server, files) | {"base": server.url}
    config = yaml.safe_load(propose(source["list"], Path("config.yaml"), listed=source))
    assert (config["input"], config["text"]) == ([source], "body")
    config = yaml.safe_load(propose(url := f"{server.url}/0.jsonl", Path("config.yaml")))
    assert (config["input"], config["text"]) == (url, "body")
