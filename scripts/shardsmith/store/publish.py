"""Make packed shards a data set. Cheap to import."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shardsmith.errors import ShardsmithError
from shardsmith.files import sha256_of
from shardsmith.formats import load as load_format
from shardsmith.store import accounts, claims, index, manifest
from shardsmith.store.receipts import PackedPart, Shard, StoredFile
from shardsmith.store.storage import Storage, Where, at, described

if TYPE_CHECKING:
    import pyarrow as pa


PAGE = "report.html"


def refuse_foreign(output: Where, is_workflow: bool = False) -> None:
    """Refuse an output in which publishing would replace somebody else's files. Writes nothing."""
    storage = at(output)
    storage.survey()
    is_complete = bool(storage.stamp(manifest.NAME))
    earlier = manifest.read_if_ours(storage) if is_complete else None
    if is_complete and earlier is None:
        foreign = manifest.NAME
    elif storage.is_taken(index.NAME) and not index.is_ours(storage):
        foreign = index.NAME
    elif is_workflow and _is_writers(storage, earlier):
        raise ShardsmithError(
            f"{storage.location}: holds a data set that a Writer made, which no run could make again. "
            "Choose another output, or remove it."
        )
    else:
        return
    raise ShardsmithError(
        f"{storage.name(foreign)}: not written by Shardsmith (or damaged), and would be replaced. "
        "Choose another output, or remove the file."
    )


def _is_writers(storage: Storage, earlier: dict[str, Any] | None) -> bool:
    if earlier:
        return earlier.get("config") is None
    listed = index.read_earlier(storage) if storage.is_taken(index.NAME) else None
    return listed is not None and not listed.notes["by_workflow"]


def publish(
    output: Where,
    parts: list[PackedPart],
    schema: pa.Schema,
    formats: dict[str, dict[str, Any]],
    about: dict[str, Any],
    merged: dict[str, list[Shard]] | None = None,
    extras: dict[str, Path] | None = None,
    page: Callable[[list[index.Row], dict[str, Any]], bytes] | None = None,
) -> dict[str, Any]:
    """`parts` is in record order. May be killed at any point and called again. Returns the manifest.

    `extras` are further files to copy into the data set, by their paths within it. `page` makes the report from the
    index and the manifest. That tells of times, so nothing holds its checksum.
    """
    from shardsmith.formats.types import plain_schema
    from shardsmith.store import schemas

    storage = at(output)
    refuse_foreign(storage)
    manifest.withdraw(storage)
    schema = plain_schema(schema)
    rows, totals = _account(parts, list(formats), merged or {})
    files = [file for row in rows for file in index.files_of(row)]
    for file in files:
        storage.require(file)

    ours = claims.owned(storage)
    own_indexes = _own_indexes(rows, schema, formats)
    extras = extras or {}
    unlisted = [*extras, *([PAGE] if page else [])]
    for path in [*own_indexes, *unlisted]:
        claims.refuse_to_replace(storage, path, ours)
        storage.claim(path)
    others = [_write(storage, path, text.encode()) for path, text in own_indexes.items()]
    others += [_copy(storage, path, original) for path, original in extras.items()]
    # While the earlier index is still there to say that these are ours.
    listed = {*own_indexes, *unlisted, *(file["path"] for file in files)}
    storage.remove(ours - listed)

    layout = {"schema": schemas.to_json(schema), "formats": formats}
    by_workflow = about.get("config") is not None
    notes = {**layout, "own_indexes": list(own_indexes), "extras": sorted(unlisted), "by_workflow": by_workflow}
    stored_index = _write(storage, index.NAME, index.encode(index.Index(rows, notes)))
    storage.settle_claims(listed)

    content = {
        "format_version": manifest.FORMAT_VERSION,
        "generator": manifest.GENERATOR,
        **about,
        **layout,
        "index": stored_index,
        "files": others,
        "splits": totals,
    }
    if page:
        storage.write(PAGE, page(rows, content))
    storage.write(manifest.NAME, manifest.encode(content))
    return content


def _write(storage: Storage, path: str, content: bytes) -> StoredFile:
    file = described(path, content)
    return file if storage.holds(file) else storage.write(path, content)


def _copy(storage: Storage, path: str, original: Path) -> StoredFile:
    file = StoredFile(path=path, bytes=original.stat().st_size, sha256=sha256_of(original))
    if not storage.holds(file):
        storage.put(original, file)
    return file


def _account(
    parts: list[PackedPart], formats: list[str], merged: dict[str, list[Shard]]
) -> tuple[list[index.Row], dict[str, Any]]:
    rows, totals, reasons = [], {}, accounts.drop_reasons(parts)
    for split, own in accounts.group(parts, "split").items():
        by_format = {
            format: accounts.rows_of_merged(own, merged[split], reasons)
            if format == "lmdb" and split in merged
            else accounts.rows_of_parts(own, format, reasons)
            for format in formats
        }
        totals[split] = accounts.split_totals(own, by_format)
        rows += [row for format in formats for row in by_format[format]]
    if not rows:
        read = sum(part["counts"]["read"] for part in parts)
        why = f"all {read:,} that were read were dropped" if read else "none were read"
        raise ShardsmithError(f"There are no records to make a data set of: {why}. Check the input.")
    return rows, totals


def _own_indexes(rows: list[index.Row], schema: pa.Schema, formats: dict[str, dict[str, Any]]) -> dict[str, str]:
    shards: dict[tuple[str, str], list[Shard]] = {}
    for row in rows:
        shards.setdefault((row["split"], row["format"]), []).append(index.shard_of(row))
    return {
        f"{split}/{own.path}": own.content(listed, schema, formats[format])
        for (split, format), listed in shards.items()
        if (own := load_format(format).own_index)
    }
