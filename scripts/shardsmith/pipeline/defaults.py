"""The defaults that depend on other keys, or on the data sets among the sources. They are found before any check."""

import os
from collections.abc import Mapping
from typing import Any

from shardsmith.core.column_kinds import EXAMPLE_COLUMNS
from shardsmith.engine.data_sets import DataSet
from shardsmith.engine.settings import from_text, listed
from shardsmith.steps.examples.settings import KEYS


def for_config(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of the keys that `given` may leave out. The manifest records them with the rest."""
    sources = [
        data_set if isinstance(data_set, Mapping) else {"path": data_set} for data_set in listed(given.get("input"))
    ]
    paths = [source.get("path") for source in sources]
    data_sets = [
        data_set for path in paths if isinstance(path, str) and "://" not in path and (data_set := DataSet.at(path))
    ]
    keys = _from_data_sets(data_sets, len(data_sets) == len(sources), given) if data_sets else {}
    if _is_set(given, "token_budget") or any(_is_set(source, "weight") for source in sources):
        keys["shuffle"] = True
    tunes = any(_is_set(section, key) for section in (given, *sources) for key in KEYS)
    if tunes or any(data_set.has_masks for data_set in data_sets):
        keys["formats"] = ["parquet"]  # npz cannot hold the several lists of an example.
        if _is_set(given, "sequence_length"):
            keys |= _for_rows_of_examples(given)
    has_sentence_pairs = any(isinstance(section.get("text"), list) for section in (given, *sources))
    if has_sentence_pairs and str(given.get("tokenizer", keys.get("tokenizer"))).lower() != "none":
        keys |= {"formats": ["parquet"], "columns": ["input_ids", "token_type_ids", "attention_mask"]}
        if _is_set(given, "sequence_length"):
            keys["packing"] = "pad"
    return keys


def _is_set(section: Mapping[str, Any], key: str) -> bool:
    return from_text(section.get(key)) not in (None, False)


def _from_data_sets(data_sets: list[DataSet], are_all_sources: bool, given: Mapping[str, Any]) -> dict[str, Any]:
    first, keys = next((data_set for data_set in data_sets if data_set.tokenizer), data_sets[0]), dict[str, Any]()
    keys["tokenizer"] = os.path.join(first.location, "tokenizer") if first.tokenizer else "none"
    if are_all_sources and first.tokenizer and given.get("tokenizer") != "none":
        keys["keep"] = [name for name in first.kept if all(name in data_set.kept for data_set in data_sets)] or None
    if keys.get("keep") or (not first.tokenizer and str(given.get("tokenizer", "none")).lower() == "none"):
        keys["formats"] = ["parquet"]
    if first.holds_documents and given.get("tokenizer") != "none":
        for role in ("bos", "eos") if are_all_sources else ("bos",):
            used, has_token = first.manifest["config"][role], first.has_token(role)
            keys[role] = used if used is None or bool(used) == has_token else has_token
    return keys


def _for_rows_of_examples(given: Mapping[str, Any]) -> dict[str, Any]:
    """Examples stay whole, and a row that may hold several says where each starts."""
    if given.get("packing") == "pad":
        return {}
    # Every array of an npz has one shape, and the number of examples differs from row to row.
    borders = ["position_ids"] if "npz" in listed(given.get("formats")) else ["position_ids", "seq_lengths"]
    return {"packing": "best-fit", "columns": [*EXAMPLE_COLUMNS, *borders]}
