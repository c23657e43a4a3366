"""The step `urls`."""

import gzip
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import pytest
from stage_runs import build, failure, put, records, refusal, totals

import runs

LIST = """\
# a comment
Spam.Example  # and another
*.wild.example
||ads.example^
0.0.0.0 one.example two.example
127.0.0.1 localhost local
203.0.113.9
2001:db8::7
bücher.example
xn--caf-dma.example
blog.example/~eve/
https://www.shop.example/item?id=7#top
wiki.example/Käse und Brot
"""
BLOCKED = [
    "http://spam.example",
    "HTTPS://user:p@ss@a.b.SPAM.example.:8080/x?y#z",
    " spam.example:80/page ",
    "//spam.example?q",
    "http://x.wild.example/",
    "http://ads.example/",
    "http://two.example/",
    "http://203.0.113.9:81/",
    "http://[2001:db8::7]:81/",
    "http://xn--bcher-kva.example/",
    "http://www.CAFÉ.example/",
    "http://www.blog.example/%7Eeve",
    "https://blog.example/~eve/2020/post.html",
    "http://shop.example/item?id=7&from=feed",
    "http://wiki.example/K%C3%A4se%20und%20Brot",
]
KEPT = [
    "http://notspam.example/",
    "http://spam.example.org/",
    "http://spam.example@good.example/",
    "http://good.example/spam.example",
    "http://good.example/?next=http://a@spam.example",
    "http://printer.local/",
    "http://blog.example/",
    "http://blog.example/~evelyn",
    "http://shop.example/item?id=70",
    "not a URL",
    "",
    None,
]


def kept(block, urls=(*BLOCKED, *KEPT)):
    put("data/a.jsonl", [{"url": url} for url in urls])
    build(tokenizer="none", steps=[{"urls": {"block": block}}])
    return [record["url"] for record in records()]


def test_an_entry_blocks_all_below_it_and_nothing_else():
    Path("list.txt").write_text(LIST)
    assert kept("list.txt") == KEPT
    assert totals() == (len(BLOCKED) + len(KEPT), len(KEPT), {"urls": len(BLOCKED)})
    assert runs.manifest(Path("results"))["splits"]["train"]["other"] == {"missing_urls": 2}


def test_lists_are_read_as_people_save_them():
    files = {
        "crlf.txt": b"\xef\xbb\xbfH0.EXAMPLE\r\n\r\n",
        "cr.txt": b"x.example\rh1.example",
        "notepad.txt": "h2.example\r\n".encode("utf-16"),
        "a.gz": gzip.compress(b"h3.example\n"),
        "a.xz": lzma.compress(b"h4.example\n"),
        "ut1/adult/domains": b"h5.example\n",
        "ut1/adult/urls": b"h6.example/page\n",
        "ut1/adult/usage": b"black\nh9.example\n",
    }
    for name, content in files.items():
        runs.write(Path(name), content)
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("hosts.txt", "h7.example")
    with tarfile.open("a.tar.gz", "w:gz") as tar:
        for name, content in ("ads/expressions", b"(^|[-.])ad[sv]"), ("ads/domains", b"h8.example\n"):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    block = [*list(files)[:5], "ut1", "a.zip", "a.tar.gz"]
    assert kept(block, [f"http://h{n}.example/page" for n in range(10)]) == ["http://h9.example/page"]


def test_a_long_list_is_loaded_once_and_again_after_an_edit():
    Path("list.txt").write_text("".join(f"host-{n}.example\n" for n in range(0, 600_000, 2)))
    for part in range(3):
        put(f"data/{part}.jsonl", [{"url": f"http://host-{n}.example/"} for n in range(part, 600_000, 301)])
    config = {"tokenizer": "none", "steps": [{"urls": "list.txt"}], "shard_size": "40KB"}
    assert build(**config)["blocklist"] == 1
    numbers = [int(record["url"][12:-9]) for record in records()]
    assert numbers == [n for part in range(3) for n in range(part, 600_000, 301) if n % 2]
    assert not build(**config)
    Path("list.txt").write_text("")
    build(**config)
    assert totals()[2] == {}


def test_a_stray_line_is_reported_and_a_file_of_them_is_refused(capsys):
    Path("list.txt").write_text(LIST + "good.example##.banner\n")
    assert kept("list.txt") == KEPT
    assert "list.txt: `urls` skipped 1 line without a host or a URL. The first is line 14." in capsys.readouterr().err
    Path("list.txt").write_text("# top sites\n1,spam.example\n2,ads.example\n")
    assert "list.txt, line 2: this is neither a host" in failure(tokenizer="none", steps=[{"urls": "list.txt"}])
    Path("list.txt").write_bytes(gzip.compress(LIST.encode())[:-20])
    assert "damaged or cut short" in failure(tokenizer="none", steps=[{"urls": "list.txt"}])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"block": "spam.example", "field": "id"}, "spam.example: `urls` finds no list there"),
        (None, "it needs the paths of its lists"),
        ({"block": "list.txt"}, "there is no field `url`"),
        ({"block": "list.txt", "field": "id"}, "the field `id` is not text"),
    ],
)
def test_mistakes_are_found_before_any_job(settings, message):
    put("data/a.jsonl", [{"id": 1}])
    Path("list.txt").write_text(LIST)
    assert message in refusal(tokenizer="none", steps=[{"urls": settings}])
