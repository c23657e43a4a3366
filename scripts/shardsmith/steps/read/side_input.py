"""The settings of the files that a step reads beside the input, such as test sets."""

from collections.abc import Mapping
from typing import Any

from shardsmith.engine.settings import Documents, Encoding, Expression, Location, Section, Separator, Text, listed
from shardsmith.steps.read import dialects


class SideInput(Section):
    """A path, and the keys that say how to read it."""

    path: Location
    """A file, folder or glob, as in `input`."""
    text: Text | None = None
    documents: Documents | None = None
    separator: Separator = None
    encoding: Encoding = None
    kind: dialects.KindName = None
    json_field: dialects.JsonField = None
    json_orient: dialects.JsonOrient = None
    csv_escape: dialects.CsvEscape = None
    csv_columns: dialects.CsvColumns = None
    where: Expression = None


def side_inputs(given: Any) -> list[Any]:
    """Return one item or several as a list, in which a bare path has become a mapping."""
    return [item if isinstance(item, Mapping | SideInput) else {"path": item} for item in listed(given)]
