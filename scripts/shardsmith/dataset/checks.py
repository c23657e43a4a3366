"""Compares a data set with what its manifest and its index say of it."""

import os
import tempfile
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from shardsmith import formats
from shardsmith.core import schemas
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import sha256_of
from shardsmith.dataset import claims, contents, index, manifest
from shardsmith.dataset.reading.shards import SIGNS_OF_DAMAGE, Shards
from shardsmith.storage.base import Damaged, Storage
from shardsmith.storage.bucket import Bucket
from shardsmith.storage.copies import Copies
from shardsmith.storage.receipts import StoredFile

_MOST_THREADS = 4
_MISMATCH = "does not match its checksum"


class Fault(NamedTuple):
    path: str
    problem: str
    is_decay: bool
    """Whether the file is no longer as it was written. Otherwise it was wrong from the start."""


class Findings(NamedTuple):
    manifest: dict[str, Any]
    faults: list[Fault]
    files: list[StoredFile]
    """All that were checked."""
    skips_pickles: bool = False


def check(storage: Storage, allow_pickle: bool = False, only: Collection[str] | None = None) -> Findings:
    """With `only`, just those shards and other files are read."""
    content = manifest.read(storage)
    if not manifest.is_intact(content):
        return Findings(content, [Fault(manifest.NAME, _MISMATCH, True)], [])
    storage.survey()
    try:
        table = index.read(storage, content["index"])
    except Damaged as damage:
        return Findings(content, [Fault(index.NAME, damage.problem, True)], [content["index"]])
    rows, others = table.to_pylist(), content.get("files", [])
    files = [content["index"], *others, *(file for row in rows for file in index.files_of(row))]
    if not all(claims.lies_within(file["path"]) for file in files):
        raise ShardsmithError(f"{storage.location}: lists files outside itself. Write the data set again.")
    if problems := list(_disagreements(content, rows, index.notes_of(table))):
        return Findings(content, [Fault(manifest.NAME, problem, False) for problem in problems], files)

    if only is not None:
        others = [file for file in others if file["path"] in only]
        rows = [row for row in rows if any(file["path"] in only for file in index.files_of(row))]
    with _uncached(storage) as source, ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
        found = [threads.submit(_check_file, source, file) for file in others]
        found += [threads.submit(_check_shard, source, content, row, allow_pickle) for row in rows]
        try:
            faults = [fault for own in found for fault in own.result()]
        finally:
            threads.shutdown(cancel_futures=True)
    return Findings(content, faults, files, not allow_pickle and any(_is_pickled(content, row) for row in rows))


@contextmanager
def _uncached(storage: Storage) -> Iterator[Storage]:
    """What is on the server counts, not a reader's copies. These have no room, so each download drops the others."""
    if not isinstance(storage, Bucket):
        yield storage
        return
    storage.copies.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="verify-", dir=storage.copies.folder) as folder:
        yield storage.through(Copies(folder, 1))


def _disagreements(content: dict[str, Any], rows: list[index.Row], notes: dict[str, Any]) -> Iterator[str]:
    yield from (f"its {key} and the index's differ" for key in ("schema", "formats") if content[key] != notes[key])
    groups: dict[tuple[str, str], list[index.Row]] = {
        (split, format): [] for split in content["splits"] for format in notes["formats"]
    }
    for row in rows:
        groups.setdefault((row["split"], row["format"]), []).append(row)
    for (split, format), own in groups.items():
        if (totals := content["splits"].get(split)) is None:
            yield f"it lacks the split {split!r}"
            continue
        # A split without records has no row to hold the count of what was read.
        for name in ("records", "tokens", "read", "documents") if own else ("records", "tokens"):
            # The index counts padding among the tokens. So did manifests that have no `padding`.
            stated = totals[name] + (totals.get("padding", 0) if name == "tokens" else 0)
            if (listed := sum(row[name] for row in own)) != stated:
                yield f"it gives the split {split!r} {name}={stated}, but the index gives {listed} in {format}"
        if [row["first_record"] for row in own] != np.cumsum([0, *(row["records"] for row in own)])[:-1].tolist():
            yield f"the index does not number the records of {split}/{format} in order"
    for split, totals in content["splits"].items():
        if totals["read"] + totals.get("added", 0) != totals["documents"] + sum(totals["dropped"].values()):
            yield f"in the split {split!r}, what was read or added is not what was kept plus what was dropped"


def _held_faults(storage: Storage, files: list[StoredFile], held: ExitStack) -> list[Fault]:
    """The files stay on disk until `held` is closed."""
    faults = []
    for file in files:
        try:
            path = held.enter_context(storage.on_disk(file))
            # A download has been checked on its way.
            if not isinstance(storage, Bucket) and sha256_of(path) != file["sha256"]:
                faults.append(Fault(file["path"], _MISMATCH, True))
        except Damaged as damage:
            faults.append(Fault(file["path"], damage.problem, True))
    return faults


def _check_file(storage: Storage, file: StoredFile) -> list[Fault]:
    with ExitStack() as held:
        return _held_faults(storage, [file], held)


def _is_pickled(content: dict[str, Any], row: index.Row) -> bool:
    return bool(content["formats"][row["format"]].get("value") == "pickle")


def _problem_for_library(storage: Storage, row: index.Row, held: ExitStack) -> str | None:
    paths = [held.enter_context(storage.on_disk(file)) for file in index.files_of(row)]
    try:
        return formats.load(row["format"]).problem_in(paths, row["records"])
    except SIGNS_OF_DAMAGE as error:
        return f"is as it was written, but its format's library cannot read it ({error!r})"


def _check_shard(storage: Storage, content: dict[str, Any], row: index.Row, allow_pickle: bool) -> list[Fault]:
    schema, vocabulary = schemas.from_json(content["schema"]), (content.get("tokenizer") or {}).get("vocab_size")
    with ExitStack() as held:
        if faults := _held_faults(storage, index.files_of(row), held):
            return faults
        shard = Shards(storage, [{**row, "first_record": 0}], schema, content["formats"][row["format"]], True)
        try:
            problem = contents.problem_in(shard, vocabulary, with_ids=allow_pickle or not _is_pickled(content, row))
            problem = problem or _problem_for_library(storage, row, held)
        except Damaged as damage:
            problem = damage.problem
    return [Fault(row["path"], problem, False)] if problem else []
