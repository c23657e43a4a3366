"""Make packed shards a data set. Cheap to import."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shardsmith.errors import ShardsmithError
from shardsmith.files import whole, write_whole
from shardsmith.formats import load as load_format
from shardsmith.store import accounts, claims, index, manifest
from shardsmith.store.receipts import PackedPart, Shard, StoredFile

if TYPE_CHECKING:
    import pyarrow as pa


def refuse_foreign(output: Path) -> None:
    """Refuse an output in which publishing would replace somebody else's files. Writes nothing."""
    if (output / manifest.NAME).exists() and manifest.read_if_ours(output) is None:
        foreign = manifest.NAME
    elif os.path.lexists(output / index.NAME) and not index.is_ours(output / index.NAME):
        foreign = index.NAME
    else:
        return
    raise ShardsmithError(
        f"{output / foreign}: not written by Shardsmith (or damaged), and would be replaced. "
        "Choose another output, or remove the file."
    )


def publish(
    output: Path,
    parts: list[PackedPart],
    schema: pa.Schema,
    formats: dict[str, dict[str, Any]],
    about: dict[str, Any],
    merged: dict[str, list[Shard]] | None = None,
    extras: dict[str, Path] | None = None,
) -> None:
    """`parts` is in record order. May be killed at any point and called again.

    `extras` are further files to copy into the data set, by their paths within it.
    """
    from shardsmith.formats.types import plain_schema
    from shardsmith.store import schemas

    refuse_foreign(output)
    manifest.withdraw(output)
    schema = plain_schema(schema)
    rows, totals = _account(parts, list(formats), merged or {})
    files = [file for row in rows for file in index.files_of(row)]
    for file in files:
        require_stored(output, file)

    ours = claims.owned(output)
    own_indexes = _own_indexes(rows, schema, formats)
    extras = extras or {}
    for path in [*own_indexes, *extras]:
        claims.refuse_to_replace(output, path, ours)
        claims.claim(output, path)
    for path, text in own_indexes.items():
        write_whole(output / path, text.encode(), output)
    for path, original in extras.items():
        with whole(output / path, output) as draft:
            shutil.copyfile(original, draft)
    # While the earlier index is still there to say that these are ours.
    listed = {*own_indexes, *extras, *(file["path"] for file in files)}
    _remove(output, ours - listed)

    layout = {"schema": schemas.to_json(schema), "formats": formats}
    by_workflow = about.get("config") is not None
    notes = {**layout, "own_indexes": list(own_indexes), "extras": sorted(extras), "by_workflow": by_workflow}
    encoded = index.encode(index.Index(rows, notes))
    write_whole(output / index.NAME, encoded, output)
    claims.keep_only(output, listed)

    content = {
        "format_version": manifest.FORMAT_VERSION,
        "generator": manifest.GENERATOR,
        **about,
        **layout,
        "index": StoredFile(path=index.NAME, bytes=len(encoded), sha256=hashlib.sha256(encoded).hexdigest()),
        "splits": totals,
    }
    write_whole(output / manifest.NAME, (json.dumps(content, indent=2) + "\n").encode(), output)


def require_stored(output: Path, file: StoredFile) -> None:
    path = output / file["path"]
    try:
        size = path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        raise ShardsmithError(f"{path}: missing. Restore it, or write the data set again.") from None
    if size != file["bytes"]:
        raise ShardsmithError(
            f"{path}: truncated or changed; it has {size:,} bytes, not {file['bytes']:,}. "
            "Restore it, or write the data set again."
        )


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


def _remove(output: Path, paths: set[str]) -> None:
    for path in paths:
        (output / path).unlink(missing_ok=True)
    # In reverse order, a folder comes before its parent.
    for folder in sorted({folder for path in paths for folder in Path(path).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (output / folder).rmdir()
