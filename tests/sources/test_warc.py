"""WARC and HTML files as input: which records become pages, how they are decoded, and how a large file is shared."""

import gzip
import random
import zlib
from dataclasses import replace
from pathlib import Path

import brotli
import pytest
import zstandard

from shardsmith import ShardsmithError, sources
from shardsmith.sources.base import Reading, Span, Tally
from shardsmith.sources.kinds.web import pages
from warc_cases import DATE, crawl, page, record, response, warc

READING = Reading(None, "line", None, None, "fail", 1 << 27, kind="warc")
URL, HTML = "https://example.org/", page("Grüße aus Köln. " * 20)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, name="a.warc.gz", reading=READING, ranges=None):
    """Return the records and the tally. The file is read whole, or in its `ranges`."""
    Path(name).write_bytes(content)
    spans = [Span(name, *span) for span in ranges(name)] if ranges else [Span(name)]
    blocks = sources.read(spans, reading, tally := Tally(), sources.schema(name, reading))
    return [row for block in blocks for row in block.to_pylist()], tally


def only_page(body, headers):
    (found,), _ = read(warc([response(URL, body, headers)]))
    return found["text"]


def chunked(body):
    pieces = [body[start : start + 70] for start in range(0, len(body), 70)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def test_html_responses_are_records_and_the_rest_is_counted():
    found, tally = read(
        warc(
            [
                record("request", b"GET / HTTP/1.1\r\n\r\n", URL),
                response(f"<{URL}>", HTML),
                response(URL, HTML, status=404),
                response(URL, b"%PDF-1.4", {"Content-Type": "application/pdf"}),
                response(URL, b"GIF89a", {"Content-Type": None}),
                response(URL + "untyped", HTML, {"Content-Type": None}),
                response(URL, b"\x1f\x8b\x08 spoilt beyond repair", {"Content-Encoding": "gzip"}),
                record("response", b"example.org. 60 IN A 192.0.2.1", "dns:example.org"),
                record("revisit", b"", URL),
            ]
        )
    )
    assert found == [{"text": HTML, "url": url, "date": DATE} for url in (URL, URL + "untyped")]
    counts = {"warcinfo": 1, "request": 1, "revisit": 1, "not_status_200": 1, "not_html": 3, "undecodable": 1}
    assert (tally.read, tally.other) == (2, {f"warc_{name}": count for name, count in counts.items()})


@pytest.mark.parametrize(
    ("coding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda body: zlib.compress(body)[2:-4]),
        ("br", brotli.compress),
        ("zstd", zstandard.compress),
        ("identity", bytes),
    ],
)
def test_http_codings_are_undone_if_the_body_has_them(coding, compress):
    body, headers = compress(HTML.encode()), {"content-encoding": coding}
    assert only_page(body, headers) == HTML
    assert only_page(chunked(body), headers | {"Transfer-Encoding": "chunked"}) == HTML
    assert only_page(HTML, headers | {"Transfer-Encoding": "chunked"}) == HTML


@pytest.mark.parametrize(("coding", "compress"), [("gzip", gzip.compress), ("br", brotli.compress), (None, bytes)])
def test_a_huge_page_is_dropped(coding, compress, monkeypatch):
    monkeypatch.setattr(pages, "LARGEST_PAGE", 5000)
    huge = response(URL, compress(b"<p>" * 2000), {"Content-Encoding": coding})
    found, tally = read(warc([huge, response(URL, HTML)]))
    assert (len(found), tally.read, tally.dropped) == (1, 2, {"too_large": 1})


@pytest.mark.parametrize(
    ("text", "codec", "header", "meta"),
    [
        ("Привет", "koi8-r", '"KOI8-R"', "windows-1251"),
        ("Привет", "cp1251", None, "windows-1251"),
        ("Привет", "cp1251", "nonsense", "windows-1251"),
        ("“café”", "cp1252", "iso-8859-1", None),
        ("①日本語", "cp932", None, "Shift_JIS"),
        ("日本語", "iso2022_jp", "iso-2022-jp", None),
        ("朱镕基", "gbk", "gb2312", None),
        ("café", "utf-8", "iso-8859-1", None),
        ("café", "utf-16", "iso-8859-1", None),
        ("café", "utf-8-sig", None, None),
        ("Съешь же ещё этих мягких французских булок, да выпей чаю.", "cp1251", None, None),
    ],
)
def test_a_page_is_decoded_as_it_declares(text, codec, header, meta):
    html = page(text, f'<meta charset="{meta}">' if meta else "")
    assert only_page(html.encode(codec), {"Content-Type": f"text/html; charset={header}"} if header else {}) == html
    if not header:
        assert read(html.encode(codec), "a.html", replace(READING, kind="html"))[0] == [{"text": html}]


def test_bytes_that_do_not_decode_are_replaced():
    assert only_page("<p>né é".encode()[:-1], {"Content-Type": "text/html; charset=utf-8"}) == "<p>né \ufffd"


def noisy_pages(count, seed=0):
    noise = random.Random(seed)
    return {f"{URL}{seed}/{n}": page(noise.randbytes(noise.randrange(3000)).hex()) for n in range(count)}


@pytest.mark.parametrize("packed", [True, False])
def test_ranges_give_each_record_once_and_none_of_a_crawled_warc(packed):
    first, second = noisy_pages(60), noisy_pages(60, 1)
    inner = response(URL, crawl(noisy_pages(100, 2), packed), {"Content-Type": "application/warc"})
    inner = gzip.compress(inner, 0) if packed else inner
    content, reading = crawl(first, packed) + inner + crawl(second, packed), replace(READING, shard_size=30_000)
    found, tally = read(content, ranges=lambda name: sources.cut(name, reading), name="a.warc" + ".gz" * packed)
    assert {row["url"]: row["text"] for row in found} == first | second
    assert len(tally.files) > 10 and (tally.read, tally.lines) == (120, 363)


def test_a_file_that_was_compressed_as_a_whole_is_not_cut():
    assert len(read(gzip.compress(crawl(noisy_pages(9), packed=False)))[0]) == 9
    assert sources.cut("a.warc.gz", replace(READING, shard_size=1000)) is None


@pytest.mark.parametrize("packed", [True, False])
def test_a_file_that_is_cut_within_a_record_is_an_error(packed):
    last = response(URL, "<p>one\r\ntwo</p>")
    whole = warc([response(URL, HTML), last], packed)
    for lost in range(1 if packed else 5, len(gzip.compress(last, 6) if packed else last)):
        with pytest.raises(ShardsmithError, match=r"a\.warc.*damaged or cut short.*Download"):
            read(whole[:-lost], "a.warc")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"Imprint", b"Imprint etc."),
        (b"Imprint", b""),
        (b"Content-Length", b"Content-Lost"),
        (b"WARC/1", b"WORK/1"),
    ],
)
def test_a_damaged_record_is_an_error(old, new):
    sound = response(URL, HTML)
    with pytest.raises(ShardsmithError, match=r"a\.warc, record [34]: is damaged.*Download it again"):
        read(warc([sound, sound.replace(old, new), sound], packed=False), "a.warc")


def test_damage_is_found_in_any_range():
    content = bytearray(crawl(noisy_pages(200)))
    content[len(content) // 2] ^= 0xFF
    with pytest.raises(ShardsmithError, match="damaged or cut short"):
        read(content, ranges=lambda name: sources.cut(name, replace(READING, shard_size=100_000)))
