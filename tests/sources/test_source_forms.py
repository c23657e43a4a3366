"""Files as people have them give the clean file's documents, or an error that names file, place and cure."""

import bz2
import codecs
import gzip
import json
import lzma

import pytest
import zstandard
from source_reading import CLEAN, failure, read, read_cut, reading, small_chunks, write

from shardsmith import sources
from shardsmith.core.errors import ShardsmithError

LINES = [json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in CLEAN]
JSONL = "".join(LINES)
CSV = 'id,text\n1,The ferry leaves at nine.\n2,Crème brûlée costs 7 €.\n3,"Two lines:\nthis is the second."\n'
ARRAY = json.dumps([{"text": text} for text in CLEAN], indent=2, ensure_ascii=False)
SEPARATED = "\n<|endoftext|>\n".join(CLEAN) + "\n"
PACKERS = {"gz": gzip.compress, "zst": zstandard.compress, "bz2": bz2.compress, "xz": lzma.compress}
SAMPLES = {"a.jsonl": JSONL, "a.csv": CSV, "a.json": ARRAY, "a.txt": SEPARATED + "<|endoftext|>"}
SAVED_AS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "no-final-line-end": lambda text: text.rstrip("\n").encode(),
    "gzip-unnamed": lambda text: gzip.compress(text.encode()),
}


def assert_clean(path, **given):
    assert read(path, **given).documents == CLEAN
    assert read(path, path, **given).documents == CLEAN * 2
    with small_chunks(7):
        assert read(path, **given).documents == CLEAN
        assert read_cut(path, shard_size=40, **given).documents == CLEAN


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_kind_in_every_encoding_and_line_end(tmp_path, name, saved):
    assert_clean(write(tmp_path, name, SAVED_AS[saved](SAMPLES[name])), separator="<|endoftext|>")


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "gb18030"])
def test_a_declared_encoding(tmp_path, name, encoding):
    assert_clean(write(tmp_path, name, SAMPLES[name].encode(encoding)), separator="<|endoftext|>", encoding=encoding)


@pytest.mark.parametrize(("name", "place"), [*zip(SAMPLES, ["line 2", "line 3", "record 2", "line 3"], strict=True)])
@pytest.mark.parametrize("how", [read, read_cut])
def test_windows_1252_is_an_error_with_its_cure(tmp_path, name, place, how):
    path = write(tmp_path, name, SAMPLES[name].encode("cp1252"))
    error = failure(path, how=how, separator="<|endoftext|>", shard_size=35)
    assert error.place == place
    assert "encoding:" in error.cure


@pytest.mark.parametrize("name", ["a.JSONL", "a.ndjson", "a.json", "a", "a b{c}'\"é*[0].jsonl", "\udce9.jsonl"])
def test_json_lines_by_any_name(tmp_path, name):
    assert_clean(write(tmp_path, name, "\n" + "\n \t\n".join(LINES).rstrip()))


def test_a_byte_order_mark_within_joined_json_lines(tmp_path):
    assert_clean(write(tmp_path, "a.jsonl", "".join("\ufeff" + line for line in LINES)))


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("name", SAMPLES)
def test_archives_of_several_members(tmp_path, name, suffix):
    data, pack = SAMPLES[name].encode(), PACKERS[suffix]
    path = write(tmp_path, f"{name}.{suffix}", pack(data[:45]) + pack(b"") + pack(data[45:]))
    assert_clean(path, separator="<|endoftext|>")


def test_zstd_with_a_long_window_and_a_skippable_frame(tmp_path):
    options = zstandard.ZstdCompressionParameters(window_log=31, write_checksum=True)
    packer = zstandard.ZstdCompressor(compression_params=options).compressobj()
    frame = packer.compress(JSONL.encode()) + packer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK) + packer.flush()
    assert zstandard.get_frame_parameters(frame).window_size == 1 << 31
    assert_clean(write(tmp_path, "a.jsonl.zst", b"\x50\x2a\x4d\x18\2\0\0\0ab" + frame))


@pytest.mark.parametrize("suffix", PACKERS)
def test_an_archive_cut_anywhere_is_an_error_even_when_skipping(tmp_path, suffix):
    member = PACKERS[suffix](JSONL.encode())
    for length in set(range(2 * len(member))) - {len(member)}:
        path = write(tmp_path, f"a.jsonl.{suffix}", (member * 2)[:length])
        assert "cut short" in failure(path, on_error="skip").problem, length


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_damaged_later_member_is_not_the_end_of_the_archive(tmp_path, suffix):
    member = PACKERS[suffix](JSONL.encode())
    assert "damaged" in failure(write(tmp_path, f"a.jsonl.{suffix}", member + b"X" + member[1:])).problem


@pytest.mark.parametrize("how", [read, read_cut])
@pytest.mark.parametrize("damage", [lambda data: data[:-8], lambda data: data[:-8] + b"abcd" + data[-4:]])
def test_a_large_gzip_with_a_bad_trailer(tmp_path, how, damage):
    path = write(tmp_path, "a.jsonl.gz", damage(gzip.compress(JSONL.encode() * 5000)))
    assert "damaged or cut short" in failure(path, how=how).problem


@pytest.mark.parametrize("suffix", ["gz", "zst"])
def test_an_archive_weighs_what_it_holds(tmp_path, suffix):
    data = JSONL.encode() * 10_000
    packed = PACKERS[suffix](data)
    assert sources.weigh(write(tmp_path, f"a.jsonl.{suffix}", packed), len(packed), reading(shard_size=99)) == len(data)


@pytest.mark.parametrize("inside", ["\u2028", "\u2029", "\x85", "\f", "\0", "\x1c", "\r"])
def test_other_breaks_are_no_boundary(tmp_path, inside):
    texts = ["first", f"one{inside}record"]
    raw = "".join(f'{{"text": "{text}"}}\n' for text in texts)
    escaped = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    for name, content in [("a.txt", "\n".join(texts)), ("a.jsonl", raw), ("b.jsonl", escaped)]:
        assert read(write(tmp_path, name, content), documents="line").documents == texts


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "git lfs pull"),
        ("a.jsonl.gz", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "LFS"),
        ("a.pdf", b"%PDF-1.7\n", "binary"),
        ("a.csv", b"PK\x03\x04", "binary"),
        ("a.txt", "no byte order mark".encode("utf-16-le"), "encoding: utf-16"),
        ("a.tar.gz", gzip.compress(bytes(257) + b"ustar\0" + bytes(300)), "damaged or cut short"),
        ("a.parquet.gz", gzip.compress(b"PAR1\x15"), "Decompress"),
        ("a.png", b"\x89PNG", "tokenizer: none"),
        ("a.parquet", b"", "not Parquet"),
        ("a.arrow", b"words", "not Arrow"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_even_when_skipping(tmp_path, name, content, said):
    assert said in str(failure(write(tmp_path, name, content), on_error="skip"))


def test_an_unknown_encoding(tmp_path):
    with pytest.raises(ShardsmithError, match="`encoding: ansi-ish` is unknown"):
        read(write(tmp_path, "a.txt", "a"), encoding="ansi-ish")


def test_a_missing_file(tmp_path):
    assert "cannot be read" in failure(tmp_path / "gone.txt").problem


def test_kinds_mix_within_a_part(tmp_path):
    paths = [write(tmp_path, name, content) for name, content in SAMPLES.items()]
    empty = [write(tmp_path, "empty" + name, "") for name in SAMPLES]
    assert read(*paths, *empty, *paths, separator="<|endoftext|>").documents == CLEAN * 8
