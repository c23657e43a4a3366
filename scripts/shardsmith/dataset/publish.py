"""Make packed shards a data set. Cheap to import."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.core.reasons import hint
from shardsmith.dataset import accounts, card_file, claims, index, journal, manifest, switch, waiting
from shardsmith.dataset.accounts import PackedPart
from shardsmith.formats import fixed_files
from shardsmith.formats import load as load_format
from shardsmith.storage.base import Storage
from shardsmith.storage.locations import Where, at
from shardsmith.storage.receipts import Shard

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
    elif not (earlier or journal.exists(storage)) and storage.is_taken(index.NAME) and not index.is_ours(storage):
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
    merged: dict[str, dict[str, list[Shard]]] | None = None,
    extras: dict[str, Path] | None = None,
    page: Callable[[list[index.Row], dict[str, Any]], bytes] | None = None,
    private: dict[str, bytes] | None = None,
    is_repair: bool = False,
    steps: dict[str, list[str]] | None = None,
) -> dict[str, Any]:
    """Replace the earlier data set, and return the manifest. May be killed at any point and called again.

    `parts` is in record order, and `merged` is by split and format. `extras` are further files to copy into the data
    set, by their paths within it. `page` makes the report from the index and the manifest. That tells of times, so
    nothing holds its checksum. `private` are working files that change with the data set, but are no part of it.
    With `is_repair`, other shards than the earlier data set's are refused. `steps` names each source's, for the card.
    """
    from shardsmith.core import schemas
    from shardsmith.core.types import plain_schema
    from shardsmith.dataset import card

    storage, schema, extras = at(output), plain_schema(schema), extras or {}
    refuse_foreign(storage)
    rows, totals = _account(parts, list(formats), merged or {})
    shards = [file for row in rows for file in index.files_of(row)]
    for file in shards:
        storage.require(waiting.located(storage, file))

    own_indexes = _own_indexes(rows, schema, formats)
    unlisted = [*extras, *([PAGE] if page else [])]
    layout = {"schema": schemas.to_json(schema), "formats": formats}
    by_workflow = about.get("config") is not None
    notes = {**layout, "own_indexes": list(own_indexes), "extras": sorted(unlisted), "by_workflow": by_workflow}
    others = [waiting.add_bytes(storage, path, text.encode()) for path, text in own_indexes.items()]
    others += [waiting.add_file(storage, path, original) for path, original in extras.items()]
    content: dict[str, Any] = {
        "format_version": manifest.FORMAT_VERSION,
        "generator": manifest.GENERATOR,
        **about,
        **layout,
        "index": waiting.add_bytes(storage, index.NAME, index.encode(index.Index(rows, notes))),
        "files": others,
        "splits": totals,
    }
    if is_repair:
        _require_as_before(storage, content)
    last = {
        **(private or {}),
        card_file.NAME: card_file.sealed(card.text(content, rows, steps or {})),
        **({PAGE: page(rows, content)} if page else {}),
    }
    if card_file.is_users(storage):
        del last[card_file.NAME]
    files = [*shards, *others, content["index"], *(waiting.add_bytes(storage, *item) for item in last.items())]
    new_manifest = waiting.add_bytes(storage, manifest.NAME, manifest.encode(content), even_if_published=True)

    ours, listed = claims.owned(storage), {file["path"] for file in files}
    fixed = [path for split in totals for name in formats for path in fixed_files(name, formats[name], split)]
    claims.take(storage, listed.intersection([*fixed, *own_indexes, *unlisted]), ours)
    # A name that is made of a shard's checksum is ours, whatever lies there.
    for path in {file["path"] for file in shards}.difference(ours, fixed):
        storage.claim(path)
    switch.switch(storage, files, ours - listed, own_indexes, new_manifest)
    storage.settle_claims(listed)
    waiting.discard(storage)
    return content


def has_leftovers(storage: Storage) -> bool:
    """Whether a run that did not finish has left files, which publishing would clear away."""
    return journal.exists(storage) or storage.has_unsettled_claims() or bool(waiting.paths(storage))


def _require_as_before(storage: Storage, content: dict[str, Any]) -> None:
    earlier = manifest.read(storage)
    # A damaged manifest is nothing to compare with, and another Arrow may rightly write other bytes.
    if (
        manifest.is_intact(earlier)
        and earlier["versions"] == content["versions"]
        and earlier["index"] != content["index"]
    ):
        raise ShardsmithError(
            f"{storage.location}: what was rebuilt is not what was there before, so it is not published. The cache or "
            f"an input is damaged too. Check the inputs, remove {storage.folder.resolve() / WORK}/cache, "
            "and repair again."
        )


def _account(
    parts: list[PackedPart], formats: list[str], merged: dict[str, dict[str, list[Shard]]]
) -> tuple[list[index.Row], dict[str, Any]]:
    rows, totals, reasons = [], {}, accounts.drop_reasons(parts)
    for split, own in accounts.group(parts, "split").items():
        by_format = {
            format: accounts.rows_of_merged(own, format, merged[split][format], reasons)
            if format in merged.get(split, ())
            else accounts.rows_of_parts(own, format, reasons)
            for format in formats
        }
        totals[split] = accounts.split_totals(own, by_format)
        rows += [row for format in formats for row in by_format[format]]
    if not rows:
        read, added = sum(part.counts.read for part in parts), sum(part.counts.added for part in parts)
        why = (
            f"all {read + added:,} that were read{' or added' * bool(added)} were dropped" if read else "none were read"
        )
        dropped = sum((part.counts.dropped for part in parts), Counter[str]())
        why += "".join(f", {count:,} for `{reason}`" for reason, count in dropped.most_common(3))
        raise ShardsmithError(f"There are no records to make a data set of: {why}. Check the input.{hint(dropped)}")
    if any("added" in row for row in rows):
        rows = [{**row, "added": row.get("added", 0)} for row in rows]
    return rows, totals


def _own_indexes(rows: list[index.Row], schema: pa.Schema, formats: dict[str, dict[str, Any]]) -> dict[str, str]:
    shards: dict[tuple[str, str], list[Shard]] = {}
    for row in rows:
        shards.setdefault((row["split"], row["format"]), []).append(index.shard_of(row))
    texts = {
        f"{split}/{own.path}": own.content(listed, schema, formats[format])
        for (split, format), listed in shards.items()
        if (own := load_format(format).own_index)
    }
    for format in formats:
        texts |= load_format(format).further_files([split for split, own in shards if own == format])
    return texts
