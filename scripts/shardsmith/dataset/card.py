"""The text of a data set's card, whose header tells `datasets` and the hub which files hold the records.

It is meant to be published, so it takes nothing from the config: any setting may hold a path or a secret.
"""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import yaml

from shardsmith.core.files import fingerprint
from shardsmith.core.wording import counted, one_line
from shardsmith.dataset.index import Row

_LOADABLE = ("parquet", "nanochat", "arrow", "jsonl", "webdataset")
"""The formats that `datasets` reads, the best first. nanochat's files are Parquet."""
_MOST_LISTED = 1000
"""A split with more shards gets a pattern, since `datasets` looks each listed file up by itself."""
_NO_FILE = "datasets cannot load these formats - add parquet to formats"
"""Without a header, `datasets` would guess at the data. With this one, it says that it cannot find this file."""


def text(manifest: Mapping[str, Any], rows: list[Row], steps: Mapping[str, Sequence[str]]) -> str:
    """`steps` has the names of each source's steps, in their order."""
    format = next((name for name in _LOADABLE if name in manifest["formats"]), None)
    shards: dict[str, list[Row]] = {}
    for row in rows:
        if row["format"] == format and row["records"]:
            shards.setdefault(row["split"], []).append(row)
    names = _names_for_datasets(list(shards))
    header = yaml.safe_dump(_header(shards, names), sort_keys=False, width=float("inf"))
    sections = {
        "Loading": _loading(manifest, format, names),
        "Splits": _splits(manifest["splits"]),
        "Columns": (f"- {_code(name)}: {_code(type)}" for name, type in manifest["schema"]["columns"].items()),
        "Steps": (f"- Source {_code(source)}: {', '.join(map(_code, own))}" for source, own in steps.items() if own),
        "Dropped records": _dropped(manifest["splits"]),
        "Tokenizer": _tokenizer(manifest.get("tokenizer")),
    }
    body = "".join(f"## {title}\n\n{own}\n\n" for title, lines in sections.items() if (own := "\n".join(lines)))
    return f"---\n{header}---\n\n# Data set\n\nMade with Shardsmith, as {', '.join(manifest['formats'])}.\n\n{body}"


def _names_for_datasets(splits: list[str]) -> dict[str, str]:
    """`datasets` refuses a hyphen in the name of a split, and the name `all`."""
    names: dict[str, str] = {}
    for split in splits:
        name = re.sub(r"\W", "_", split)
        while name.lower() == "all" or name in names.values() or (name != split and name in splits):
            name += "_"
        names[split] = name
    return names


def _header(shards: dict[str, list[Row]], names: dict[str, str]) -> dict[str, Any]:
    if not shards:
        return {"viewer": False, "configs": [{"config_name": "default", "data_files": _NO_FILE}]}
    config = {
        "config_name": "default",
        # `datasets` knows a folder in its cache by the header alone, so that has to change with the records.
        "description": f"Shards {fingerprint([row['sha256'] for own in shards.values() for row in own])}",
        "data_files": [{"split": names[split], "path": _patterns(own)} for split, own in shards.items()],
    }
    return {"configs": [config]}


def _patterns(shards: list[Row]) -> list[str]:
    """A list keeps the records in order, and leaves out the shards of an earlier upload."""
    if len(shards) <= _MOST_LISTED:
        return [glob.escape(row["path"]) for row in shards]
    first = PurePosixPath(shards[0]["path"])
    return [f"{first.parent}/*{first.suffix}"]


def _loading(manifest: Mapping[str, Any], format: str | None, names: dict[str, str]) -> Iterator[str]:
    if format is None:
        yield "`datasets.load_dataset` reads none of these formats. For that, write the data set as `parquet`."
        split = "train" if "train" in manifest["splits"] else next(iter(manifest["splits"]))
        yield f'\n```python\ndata = shardsmith.open("path/to/this/folder", split="{split}")\n```'
        return
    yield '```python\ndata = datasets.load_dataset("path/to/this/folder")  # or its name on the hub\n```\n'
    yield f"This reads the {format} files."
    if format == "webdataset":
        yield "There, each column is named after its member of the tar, whose name ends in its type."
    if format == "jsonl":
        yield "The types of the columns are guessed from the JSON."
    yield from (f"There, the split {_code(own)} is named {_code(name)}." for own, name in names.items() if own != name)


def _splits(splits: Mapping[str, Any]) -> Iterator[str]:
    counts = ("records", "tokens", "padding", "documents", "read", "added")
    heads = [head for head in counts if any(totals.get(head) for totals in splits.values())]
    yield f"| split | {' | '.join(heads)} |"
    yield f"|---|{'--:|' * len(heads)}"
    for name, totals in splits.items():
        yield f"| {_code(name)} | {' | '.join(format(totals.get(head, 0), ',') for head in heads)} |"


def _dropped(splits: Mapping[str, Any]) -> Iterator[str]:
    for name, totals in splits.items():
        if totals["dropped"]:
            yield f"- From {_code(name)}:"
            yield from (f"  - {count:,} for {_code(reason)}" for reason, count in totals["dropped"].items())


def _tokenizer(facts: Mapping[str, Any] | None) -> Iterator[str]:
    if not facts:
        return
    if hub := facts.get("hub"):
        revision = f", at revision {_code(hub['revision'])}" if hub.get("revision") else ""
        yield f"It is that of {_code(hub['repository'])}{revision}."
    yield f"The file {_code(facts['file'])} has {counted(facts['vocab_size'], 'id')}."
    for kind in "bos", "eos":
        if (id := (facts.get("added") or {}).get(kind)) is not None:
            yield f"The id {id} is added as {kind.upper()}."


def _code(text: str) -> str:
    """Return a code span, in which Markdown and HTML stay text."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
