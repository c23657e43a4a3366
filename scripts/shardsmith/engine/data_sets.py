"""A Shardsmith data set as a source: what its manifest says of it. Cheap to import."""

import os
from dataclasses import dataclass
from typing import Any, Self

from shardsmith.core import column_kinds
from shardsmith.core.counts import COPIES, FURTHER_EXAMPLES
from shardsmith.dataset import manifest as manifests
from shardsmith.storage.locations import at

_QUICKEST_FORMATS = "npz", "megatron", "litdata", "arrow", "parquet", "mds"


@dataclass(frozen=True)
class DataSet:
    location: str
    manifest: dict[str, Any]

    @classmethod
    def at(cls, path: str) -> Self | None:
        """Return the data set at the path, or None if there is none."""
        if not (path.startswith("s3://") or os.path.isfile(os.path.join(os.path.expanduser(path), manifests.NAME))):
            return None
        try:
            return cls(path, manifests.read(path)) if manifests.read_if_ours(at(path)) else None
        except FileNotFoundError:
            return None

    @property
    def format(self) -> str:
        return next(
            name for name in (*_QUICKEST_FORMATS, *self.manifest["formats"]) if name in self.manifest["formats"]
        )

    @property
    def is_pickled(self) -> bool:
        """Whether reading it in `format` would unpickle its values, which can run code."""
        return bool(self.manifest["formats"][self.format].get("value") == "pickle")

    @property
    def tokenizer(self) -> dict[str, Any] | None:
        return self.manifest.get("tokenizer")

    @property
    def has_masks(self) -> bool:
        return any("trained" in split["other"] for split in self.manifest["splits"].values())

    @property
    def has_sentence_pairs(self) -> bool:
        return manifests.has_sentence_pairs(self.manifest)

    @property
    def has_pairs(self) -> bool:
        return bool(column_kinds.of_pairs(self.manifest))

    @property
    def holds_documents(self) -> bool:
        """Whether it holds tokenized documents, rather than fine-tuning examples or records."""
        return bool(self.tokenizer) and not self.has_masks and not self.has_pairs

    def has_token(self, role: str) -> bool:
        """Return whether its documents were given a `bos`, or an `eos`."""
        return bool(self.tokenizer and self.tokenizer["added"][role] is not None)

    @property
    def kept(self) -> list[str]:
        return list((self.manifest["config"] or {}).get("keep") or ())

    def is_named_as_text(self, kept: str) -> bool:
        """Return whether the config's `text` names a kept field, for every source."""
        config = self.manifest["config"]
        texts = [source.get("text") or config["text"] for source in config["input"]]
        return not self.has_masks and all(text == config["keep"][kept] for text in texts)

    @property
    def token_columns(self) -> dict[str, str]:
        """The kind of each token column, by its name."""
        names = [name for name in self.manifest["schema"]["columns"] if name not in self.kept]
        kinds = self.manifest["config"]["columns"] or {}
        is_one_text = self.has_masks or len(names) == 1
        return {name: kinds.get(name, name if is_one_text and not self.has_pairs else "tokens") for name in names}

    @property
    def splits_with_added_records(self) -> list[str]:
        """Those in which a step has given several records for one. A data set does not say which belong together."""
        splits = self.manifest["splits"].items()
        return [name for name, totals in splits if totals.get("added", 0) > totals["other"].get(COPIES, 0)]

    @property
    def splits_with_further_examples(self) -> list[str]:
        """Those in which a conversation has several examples. A data set does not say which belong together."""
        return [name for name, totals in self.manifest["splits"].items() if FURTHER_EXAMPLES in totals["other"]]
