"""Joins media files with their sidecars and with the rows of metadata files, so that each file is one record."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from shardsmith.core.errors import InputError
from shardsmith.sources import names, registry
from shardsmith.sources.base import NO_ROW, Join, Joined, Reading, Stamp, Unjoined
from shardsmith.sources.listing.discover import Found, evenly

if TYPE_CHECKING:
    import pyarrow as pa

METADATA = "metadata.jsonl", "metadata.csv", "metadata.parquet"
_SAMPLED_SIDECARS = 64


class _Pairs(NamedTuple):
    sidecars: dict[str, list[Found]]
    """By the name of their media file."""
    unjoined: dict[str, Unjoined]
    """By their own names."""


def joined(files: list[Found], reading: Reading) -> list[Found]:
    """Return the files without those that belong to a media file, which gets them as `joined`."""
    if not registry.may_be_media(reading.kind):
        return files
    media = [file for file in files if names.is_media(file.name)]
    if len(media) in (0, len(files)):
        return files
    import pyarrow as pa

    from shardsmith.core import schemas
    from shardsmith.steps.read import metadata

    media_names = {file.name for file in media}
    others = [file for file in files if file.name not in media_names]
    candidates = [file for file in others if file.name.rpartition("/")[2] in METADATA]
    table = metadata.read(candidates, media_names, replace(reading, kind=None))
    pairs = _pairs(media, [file for file in others if file.name.rpartition("/")[2] not in METADATA])
    if not (table or pairs.sidecars):
        return files
    fields = _sidecar_fields(pairs, reading)
    if table:
        kind = names.kind_by_name(media[0].name)
        if same := {kind and kind.name, *(field.name for field in fields)}.intersection(table.rows.schema.names):
            problem = f"has the column `{same.pop()}`, which the files beside it give too"
            raise InputError(table.files[0].path, problem, "Rename the column")
        fields += table.rows.schema
    schema, tables = pa.schema(fields), table.files if table else []
    join = Join(
        schemas.encode(schema), bool(table) or "label" in schema.names, table.rows if table else None, _stamps(tables)
    )
    taken = {file.name for own in (tables, *pairs.sidecars.values()) for file in own} | pairs.unjoined.keys()
    positions, unjoined = (
        table.positions if table else {},
        (*(table.unjoined if table else ()), *pairs.unjoined.values()),
    )

    def with_share(file: Found) -> Found:
        sidecars = _stamps(pairs.sidecars.get(file.name, ()))
        return file._replace(joined=Joined(join, sidecars, positions.get(file.name), unjoined * (file is media[-1])))

    return [with_share(file) if file.name in media_names else file for file in files if file.name not in taken]


def _stamps(files: Iterable[Found]) -> tuple[Stamp, ...]:
    return tuple((str(file.path), file.size, file.version) for file in files)


def _pairs(media: list[Found], others: list[Found]) -> _Pairs:
    """A suffix is that of sidecars if most files that have it lie beside a media file, unlike texts beside a logo."""
    possible = [(file, *file.name.rpartition(".")[::2]) for file in others if names.may_be_sidecar(file.name)]
    if not possible:
        return _Pairs({}, {})
    by_stem: dict[str, list[str]] = {}
    for file in media:
        by_stem.setdefault(file.name.rpartition(".")[0], []).append(file.name)
    by_stem |= {file.name: [file.name] for file in media}  # 1.jpg.json belongs to 1.jpg.
    votes: Counter[str] = Counter()
    for file, stem, suffix in possible:
        votes[suffix.lower()] += bool(file.size) * (1 if stem in by_stem else -1)
    paired = {suffix.lower() for file, stem, suffix in possible if stem in by_stem and file.size}
    folders = {file.name.rpartition("/")[0] for file in media}
    pairs = _Pairs({}, {})
    for file, stem, suffix in possible:
        if suffix.lower() not in paired or votes[suffix.lower()] < 0:
            continue
        for name in by_stem.get(stem, ()):
            own, column = pairs.sidecars.setdefault(name, []), names.sidecar_column(file.name)
            if rival := next((other for other in own if names.sidecar_column(other.name) == column), None):
                problem = f"{os.path.basename(rival.name)} gives the same record its `{column}`"
                pairs.unjoined[file.name] = Unjoined(str(file.path), "", 1, problem, "Remove one of them")
            else:
                own.append(file)
        if stem not in by_stem and file.name.rpartition("/")[0] in folders:
            problem = "no image or sound has the same name before its suffix"
            pairs.unjoined[file.name] = Unjoined(str(file.path), "", 1, problem, "Add that file, remove this one")
    return pairs


def _sidecar_fields(pairs: _Pairs, reading: Reading) -> list[pa.Field]:
    import pyarrow as pa

    from shardsmith.sources.kinds.media import sidecars

    by_column: dict[str, list[Found]] = {}
    for file in (file for own in pairs.sidecars.values() for file in own):
        by_column.setdefault(names.sidecar_column(file.name), []).append(file)
    samples = {column: _stamps(evenly(by_column[column], _SAMPLED_SIDECARS)) for column in sorted(by_column)}
    return [pa.field(column, sidecars.type_of(column, sample, reading)) for column, sample in samples.items()]


def bad_records(files: Iterable[Found]) -> Iterator[Unjoined]:
    """Yield the faults that the join has shown."""
    for file in files:
        if file.joined and file.joined.lacks_row:
            yield Unjoined(file.path, "", 1, *NO_ROW)
        yield from file.joined.unjoined if file.joined else ()


def refuse_bad_records(files: list[Found]) -> None:
    """Raise for the first fault, so that no job runs in vain. Rows come first, since they may be the cause."""
    if bad := min(bad_records(files), key=lambda bad: not bad.unit, default=None):
        place = f"{bad.unit} {bad.number}" if bad.unit else None
        raise InputError(bad.file, bad.problem, f"{bad.cure}, or set `on_error: skip`", place)
