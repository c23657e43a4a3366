"""Random JSON Lines, and the comparison of the compiled parser with the others. The fuzzer uses it too."""

import json
from contextlib import ExitStack, suppress
from unittest.mock import patch

import pyarrow as pa
from source_reading import read_parts, reading, small_chunks, write

from shardsmith.core.errors import InputError
from shardsmith.sources import Span, spaces
from shardsmith.sources.kinds.json import json_strings, jsonl

WORDS = [
    "word",
    " ",
    "and so on. " * 7,
    "é",
    "€",
    "日本語",
    "😀",
    "\U0010ffff",
    "\ud7ff\ue000",
    "\x7f",
    *'"\\/\n\t\b\f\r\0',
]
NAMES = ["id", "tex", "text ", "", "é", "page.body", "body", "é" * 50]
NUMBERS = [0, -1, 10**30, 0.5, -1e-7, 1e300, float("nan"), float("inf"), float("-inf"), True, False, None]
DAMAGE = [
    *(bytes([byte]) for byte in b'"\\{}[],: \t\r\n\0\x1f\f0-+.eEu\x80\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf5\xff'),
    *(b"\\ud83d", b"\\uDE00", b"\\u00E9", b"\\u12", b"\\u00g0", b"\\x", b"\\/", b"\xef\xbb\xbf", b"\xed\xa0\x80"),
    *(b'"text":"again",', b'"t\\u0065xt":"again",', b'"page":null,', b"null", b"9" * 5000, b"[" * 70, b"{}", b"\n\n"),
]
WANTED = [
    {"text": "text"},
    {"text": "page.body"},
    {"text": None, "columns": {"a": "text", "b": "page.body", "c": "text"}},
    {"text": None, "columns": {"a": "page.é", "b": "text", "c": "note"}, "optional": ["note", "page.é"]},
    {"text": None, "columns": {"a": "text", "json": "page"}, "as_json": ["json"]},
    {"text": None, "columns": {"a": "page.body", "b": "text", "json": "page.n"}, "as_json": ["json"]},
]


def _text(chance):
    return "".join(chance.choices(WORDS, k=chance.choice([0, 1, 5, 40])))


def _value(chance, depth=0):
    kind = chance.randrange(4 if depth < 3 else 2)
    if kind < 2:
        return _text(chance) if kind else chance.choice(NUMBERS)
    items = [_value(chance, depth + 1) for _ in range(chance.randrange(3))]
    return items if kind == 2 else dict(zip(chance.sample([*NAMES, "text"], len(items)), items, strict=True))


def _line(chance):
    members = [("text", _text(chance)), ("page", {"é": _text(chance), "n": _value(chance), "body": _text(chance)})]
    members += [(name, _value(chance)) for name in chance.sample(NAMES, chance.randrange(3))]
    members += chance.choice([[], [("note", None)], [("note", _text(chance))]])
    chance.shuffle(members)
    record = dict(members)
    if chance.random() < 0.1:
        record[chance.choice(["text", "page"])] = _value(chance) if chance.random() < 0.5 else None
    separators = chance.choice([(",", ":"), (", ", ": "), (" \t,\r", "\t: ")])
    line = json.dumps(record, ensure_ascii=chance.random() < 0.5, separators=separators)
    return (line + chance.choice(["\n"] * 4 + ["\r\n", " \n", "\n \r\n\t"])).encode()


def lines(chance):
    """The first line stays whole, so that the file is known for JSON Lines."""
    content = bytearray(b"".join(_line(chance) for _ in range(chance.randint(1, 4))))
    for _ in range(chance.choice([0, 1, 1, 2])):
        at = chance.randrange(len(content) + 1)
        content[at : at + chance.choice([0, 0, 1, 3])] = chance.choice(DAMAGE)
    start = json.dumps({"text": "a" * 1100, "page": {"body": "b", "é": "c"}}).encode()
    return start + b"\n" + (content[: -chance.randint(1, 9)] if chance.random() < 0.1 else content)


def _outcome(path, how, schema, *patches):
    with ExitStack() as stack:
        for one in patches:
            stack.enter_context(one)
        try:
            result = read_parts([[Span(path)]], how, schema)
        except InputError as error:
            return str(error)
    rows = result.rows
    for row in rows if how.as_json else ():
        with suppress(TypeError, ValueError):  # The compiled parser keeps the spacing and escapes of the file.
            row["json"] = json.dumps(json.loads(row["json"]))
    return rows, result.origins, result.rejected, result.dropped, result.repaired, result.lines


def compare(chance, folder):
    """Check one file, and return whether the compiled parser took all of it."""
    content, how = lines(chance), reading(on_error=chance.choice(["fail", "skip"]), **chance.choice(WANTED))
    path = write(folder, "a.jsonl", content)
    schema = how.columns and pa.schema({name: chance.choice([pa.string(), pa.large_string()]) for name in how.columns})
    uncompiled = patch.object(json_strings, "scanning", None), patch.object(spaces, "scanning", None)
    with small_chunks(chance.choice([300, 1 << 20])):
        other = "_parse_lines" if how.as_json else "_parse_chunk"
        with patch.object(jsonl, other, wraps=getattr(jsonl, other)) as fallback:
            found = _outcome(path, how, schema)
        assert found == _outcome(path, how, schema, *uncompiled), content[1100:]
        if not fallback.called:
            by_line = patch.object(jsonl, "_parse", return_value=None)
            assert found == _outcome(path, how, schema, by_line), content[1100:]
    return not fallback.called
