"""What `datasets` calls features: that a column holds images, audio or the numbers of named classes.

A feature is the JSON that `datasets` keeps in a schema's metadata. Only those that say more than the type are kept.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

Feature = Any
NOTE = b"huggingface"
_TELLING = "ClassLabel", "Image", "Audio"


def of(schema: pa.Schema) -> dict[str, Feature]:
    """Return the features by column. Metadata that `datasets` could not have written gives none."""
    try:
        found = json.loads((schema.metadata or {})[NOTE])["info"]["features"]
        return {name: found[name] for name in schema.names if name in found and tells(found[name])}
    except (KeyError, TypeError, ValueError, RecursionError):
        return {}


def noting(schema: pa.Schema, features: Mapping[str, Feature]) -> pa.Schema:
    """Return the schema with these features, and no others."""
    notes = {key: value for key, value in (schema.metadata or {}).items() if key != NOTE}
    if present := {name: features[name] for name in schema.names if name in features}:
        notes[NOTE] = json.dumps({"info": {"features": present}})
    return schema.with_metadata(notes) if notes else schema.remove_metadata()


def tells(feature: Feature) -> bool:
    if isinstance(feature, dict):
        return feature.get("_type") in _TELLING or any(map(tells, feature.values()))
    return isinstance(feature, list) and any(map(tells, feature))


def at(features: Mapping[str, Feature], keys: Sequence[str]) -> Feature | None:
    """Return the feature of a column, or of a member of a struct."""
    feature: Feature = features
    for key in keys:
        feature = feature.get(key) if isinstance(feature, dict) and "_type" not in feature else None
    return feature if tells(feature) else None


def is_image(feature: Feature) -> bool:
    return isinstance(feature, dict) and feature.get("_type") == "Image"


def is_audio(feature: Feature) -> bool:
    return isinstance(feature, dict) and feature.get("_type") == "Audio"


def class_label(names: Sequence[str]) -> Feature:
    return {"names": list(names), "_type": "ClassLabel"}


def class_names(feature: Feature) -> list[str] | None:
    """Return the names of a label, or of the labels in a list."""
    if isinstance(feature, list) and len(feature) == 1:
        return class_names(feature[0])
    if not isinstance(feature, dict):
        return None
    if feature.get("_type") == "ClassLabel" and isinstance(feature.get("names"), list):
        return list(map(str, feature["names"]))
    return class_names(feature.get("feature")) if "_type" in feature else None


def classes(schema: pa.Schema) -> dict[str, list[str]]:
    """Return the names of the classes, for each column that has one label for a record."""
    found = ((name, class_names(feature)) for name, feature in of(schema).items())
    return {name: names for name, names in found if names and pa.types.is_integer(schema.field(name).type)}
