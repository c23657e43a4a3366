"""Input files of every kind. A sound one gives its documents; a damaged one the same however it is cut, or an error."""

import bz2
import csv
import gzip
import io
import json
import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import cases
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard
from source_reading import read, read_cut, small_chunks

from shardsmith.core.errors import InputError

SYNTAX = [*'"\\,;|\t\n\r{}[]: ', "\r\n", '""', "null", "NaN", "1e999", "9" * 30, "\\ud83d", "\\u0000", '"text":', "<s>"]
DAMAGE = [*(word.encode() for word in SYNTAX), b"[" * 2000, b'{"a":' * 40, b"\xef\xbb\xbf", *cases.NUMBERS]
PACKERS = [partial(gzip.compress, mtime=0), bz2.compress, partial(lzma.compress, preset=0), zstandard.compress]
Rows = list[dict[str, Any]]


def as_csv(rows: Rows, delimiter: str) -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    return out.getvalue()


def as_table(rows: Rows, writer: Callable[..., Any]) -> bytes:
    out, table = io.BytesIO(), pa.Table.from_pylist(rows)
    with writer(out, table.schema) as file:
        for start in range(0, len(rows), 3):
            file.write_table(table.slice(start, 3))
    return out.getvalue()


KINDS: dict[str, Callable[[Rows], str | bytes]] = {
    "a.txt": lambda rows: "<s>".join(row["text"] for row in rows),
    "a.jsonl": lambda rows: "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows),
    "a.ndjson": lambda rows: "\r\n".join(map(json.dumps, rows)),
    "a.json": lambda rows: json.dumps(rows, indent=1, ensure_ascii=False),
    "b.json": json.dumps,
    "a.csv": partial(as_csv, delimiter=","),
    "b.csv": partial(as_csv, delimiter=";"),
    "a.tsv": partial(as_csv, delimiter="\t"),
    "a.parquet": partial(as_table, writer=partial(pq.ParquetWriter, compression="none")),
    "a.arrow": partial(as_table, writer=pa.ipc.new_stream),
    "a.feather": partial(as_table, writer=pa.ipc.new_file),
}


def outcome(reader: Callable[..., Any], path: Path, how: dict[str, Any]) -> Any:
    try:
        result = reader(path, **how)
    except InputError:
        return None
    return result.documents if how["text"] else repr(result.rows)


def play(chance: Random, folder: Path) -> str:
    texts = [f"word {cases.text(chance, SYNTAX)[:200]} and so on." for _ in range(chance.randint(1, 8))]
    texts = [text.replace("\0", "").replace("\x1c", "").replace("\x7f", "") for text in texts]  # too many look binary
    rows = [{"id": id, "text": text, "more": {"list": [id / 2]}} for id, text in enumerate(texts)]
    name = chance.choice(list(KINDS))
    content, is_damaged = KINDS[name](rows), chance.random() < 0.75
    is_text = isinstance(content, str)
    if isinstance(content, str):
        content = content.encode(chance.choice(["utf-8"] * 6 + ["utf-8-sig", "utf-16"]))
    if is_damaged:
        content = cases.damaged(chance, content, DAMAGE if is_text else cases.NUMBERS)
    if is_text and chance.random() < 0.25:
        content = chance.choice(PACKERS)(content)
        if chance.random() < 0.4:
            content, is_damaged = cases.damaged(chance, content), True
    (path := folder / name).write_bytes(content)
    how = {"text": chance.choice(["text", "text", None]), "on_error": chance.choice(["fail", "skip"])}
    how |= chance.choice([{"documents": "line"}, {"documents": "paragraph"}, {"separator": "<s>"}])

    whole = outcome(read, path, how)
    cuts = [chance.randrange(1 << 20) for _ in range(3)] if is_text else None
    with small_chunks(chance.choice([16, 64, 1000])):
        in_parts = outcome(partial(read_cut, cuts=cuts), path, how)
    assert whole == in_parts, f"{name}, {how}: {whole!r:.600} whole, but {in_parts!r:.600} in parts"
    if not is_damaged and how["text"] and name != "a.txt":
        if name.endswith("sv"):
            texts = [text.replace("\r\n", "\n").replace("\r", "\n") for text in texts]
        assert whole == texts, f"{name}, {how}: {whole!r:.600}, not {texts!r:.600}"
    return "refused" if whole is None else "agreed"
