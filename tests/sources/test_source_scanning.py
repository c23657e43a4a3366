"""The compiled parser of JSON strings and validator of UTF-8, against Arrow and Python."""

import json
from itertools import product
from random import Random

import json_cases
import numpy as np
import pyarrow as pa
import pytest

from shardsmith.sources import _scanning, spaces
from shardsmith.sources.kinds.json import json_strings

EDGES = b"\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xec\xed\xee\xef\xf0\xf1\xf3\xf4\xf5\xff"


def texts(content):
    parsed = json_strings.parse([content], [("text", pa.large_string())], ())
    return parsed and parsed.arrays[0].to_pylist()


def test_random_lines_give_what_the_other_parsers_give(tmp_path):
    taken = sum(json_cases.compare(Random(seed), tmp_path) for seed in range(300))
    assert 60 < taken < 240


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_every_character(ensure_ascii):
    text = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
    assert texts(json.dumps({"text": text}, ensure_ascii=ensure_ascii).encode()) == [text]


@pytest.mark.parametrize("escape", ["\\n", '\\"', "\\\\", '\\\\\\"', "\\u00e9", "\\ud83d\\ude00"])
def test_an_escape_at_every_place_of_a_window(escape):
    strings = [f'"{"a" * before}{escape}{"b" * after}"' for before in range(140) for after in (0, 1, 200)]
    lines = [f'{{"other": {string}, "text": {string}}}'.encode() for string in strings]
    expected = list(map(json.loads, strings))
    assert texts(b"\n".join(lines)) == expected == [texts(line)[0] for line in lines]


@pytest.mark.parametrize(
    "value",
    [
        *["01", "-", "1.", ".5", "1e", "1e+", "+1", "-NaN", "Inf", "tru", "nul", "9" * 5000, "[1,]", "[1 2]", "[}"],
        *['{"a"}', '{"a":1,}', "{a:1}", '"\\x"', '"\\u12g4"', '"\t"', "[\n]", "", "1}{", "[" * 99 + "]" * 99],
        '1, "text": "again"',
        '1, "t\\u0065xt": "again"',
    ],
    ids=lambda value: value[:24],
)
def test_an_unused_field_that_is_broken_or_unusual_is_declined(value):
    line = '{"text": "a", "other": %s}\n'
    for rest in "", line % 1 * 9:
        assert texts((line % 1 + rest).encode())
        assert texts((line % value + rest).encode()) is None


def test_an_array_or_an_object_can_be_taken_as_its_json():
    def taken(value):
        parsed = json_strings.parse([b'{"a": %s}' % value], [("a", pa.large_string())], (), as_json=["a"])
        return parsed and parsed.arrays[0].to_pylist()

    for value in b'[{"b": "\\ud83d\\ude00\\\\ud83d"}, 1]', b"{ }":
        assert taken(value) == [value.decode()]
    assert taken(b'"[\\"b\\"]"') == ['["b"]']
    assert taken(b'["\\ud83d"]') is taken(b"[1,]") is taken(b"1") is None


def test_utf8_is_judged_as_python_does():
    def is_valid(text):
        return text.decode(errors="ignore").encode() == text

    sequences = [bytes(sequence) for size in range(3) for sequence in product(EDGES, repeat=size)]
    sequences += [start + end for start in sequences for end in (b"\x80", b"\xbf\xbf", b"\x80\x80\x80")]
    for sequence, before, after in product(sequences, [0, 13, 14, 15, 16, 40, 77, 78, 79, 80], [0, 1, 100]):
        text = b"a" * before + sequence + b"a" * after
        assert _scanning.is_utf8(text) == is_valid(text), text
    for before, sequence in product(range(8190, 8230), ["😀".encode(), "😀".encode()[:3], b"\x80"]):
        text = b"a" * before + sequence + b"a" * 100  # The places to check are listed 8 KiB at a time.
        assert _scanning.is_utf8(text) == is_valid(text), before


@pytest.mark.parametrize("is_compiled", [True, False])
def test_line_ends_and_separators_are_found_as_python_finds_them(is_compiled, monkeypatch):
    if not is_compiled:
        monkeypatch.setattr(spaces, "scanning", None)
    chance = Random(0)
    for _ in range(300):
        letters = chance.choice([b"\n", b"\na", b"\nab.\xff"])
        text = bytes(chance.choices(letters, k=chance.choice([0, 1, 17, 240, 1000])))
        positions = sorted(chance.choices(range(len(text) + 1), k=chance.choice([0, 1, 9])))
        counts = spaces.line_ends_before(memoryview(text), np.array(positions, np.int64))
        assert counts.tolist() == [text.count(b"\n", 0, position) for position in positions]
        assert spaces.count_line_ends(text) == text.count(b"\n")
        separator = bytes(chance.choices(letters, k=chance.randint(1, 4)))
        ends = np.cumsum([len(piece) + len(separator) for piece in text.split(separator)[:-1]], dtype=np.int64)
        assert spaces.occurrences(text, separator).tolist() == (ends - len(separator)).tolist()
