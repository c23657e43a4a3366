"""Which fields of a source's files are read. Cheap to import."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from shardsmith.core.column_names import AS_JSON
from shardsmith.sources.base import Reading

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass
class FieldSelection:
    """Only the fields that some step needs are read, so that the others cost no time and cannot spoil a record."""

    paths: dict[str, bool] = field(default_factory=dict)
    """Whether a JSON record must have each. One that a step has made, and the input lacks, is passed over."""
    json_paths: dict[str, bool] = field(default_factory=dict)
    """Those to read as JSON text, since a schema would merge the keys of all their objects."""
    is_everything: bool = False
    key: str = "text"
    """The config key that names the required fields, for messages."""
    exact: tuple[dict[str, str] | None, pa.Schema] | None = None
    """If set, the columns and their types, in place of all the above."""

    def add(self, paths: Sequence[str], required: Sequence[str] = ()) -> None:
        self.paths |= {path: path in required or self.paths.get(path, False) for path in paths}

    def reading(self, given: Reading, fields: pa.Schema) -> tuple[Reading, pa.Schema]:
        """Return how to read files that have these fields, and the schema of their records."""
        import pyarrow as pa

        from shardsmith.engine.fields import types_of
        from shardsmith.sources.columns import resolve

        # They are sorted, so that the reading does not depend on which step names a field first.
        wanted = {path: is_required for path, is_required in sorted(self.paths.items()) if resolve(fields, path)}
        wanted = dict.fromkeys(fields.names, False) if self.is_everything else wanted
        paths, as_json = {path: path for path in wanted}, {AS_JSON + path: path for path in self.json_paths}
        optional = sorted(path for path, is_required in wanted.items() if not is_required)
        optional += (path for path, is_required in self.json_paths.items() if not is_required)
        key = "columns" if self.is_everything else self.key
        reading = replace(given, columns=paths | as_json, optional=optional, key=key, as_json=[*as_json] or None)
        return reading, pa.schema([*types_of(fields, paths), *((name, pa.large_string()) for name in as_json)])
