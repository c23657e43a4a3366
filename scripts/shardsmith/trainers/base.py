"""What we know of a trainer: the config that it needs, the call that reads the output, and what can go wrong."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from shardsmith.chat.layouts import LABELS

Holds = Literal["text", "labelled text", "examples", "pairs", "labelled answers", "prompts", "ids", "images", "records"]
"""What `init` finds in the data. Examples are conversations, or questions with their answers."""
Keys = Mapping[str, Any]
Row = dict[str, Any]
"""A row of the index, which describes one shard."""
GPT2 = "openai-community/gpt2"
SHUFFLED_WITH_VALIDATION: Keys = {"shuffle": True, "validation": 0.005}
PARQUET: Keys = {"formats": ["parquet"]}
AS_MESSAGES: Keys = {"tokenizer": "none", **PARQUET}
"""For a trainer that tokenizes conversations itself."""


class Corpus(NamedTuple):
    """What `init` estimates of a corpus of plain text."""

    bytes: float
    """Uncompressed, as `shard_size` counts them."""
    text_bytes: float
    field: str
    """The one that holds the text."""


@dataclass(frozen=True)
class Output:
    """A finished data set."""

    place: str
    """The folder or URL, as the user names it."""
    manifest: dict[str, Any]

    @property
    def config(self) -> dict[str, Any]:
        config: dict[str, Any] = self.manifest["config"]
        return config

    @property
    def splits(self) -> list[str]:
        """Those that have records."""
        return [name for name, split in self.manifest["splits"].items() if split["records"]]

    @property
    def columns(self) -> dict[str, str]:
        """The kind of each column, which is its name unless the config's `columns` has renamed it.

        A field that is kept beside token ids is of the kind `kept`, whatever its name.
        """
        kept = self.config.get("keep") if self.manifest["tokenizer"] else None
        kinds = dict.fromkeys(kept or (), "kept") | (self.config["columns"] or {})
        return {name: kinds.get(name, name) for name in self.manifest["schema"]["columns"]}

    @property
    def is_local(self) -> bool:
        return "://" not in self.place

    @property
    def bytes_per_id(self) -> int:
        """In the formats that store the first column's ids as `uint16` or `uint32`."""
        return 2 if re.search(r"int(8|16)", next(iter(self.manifest["schema"]["columns"].values()))) else 4

    @property
    def index(self) -> list[Row]:
        """Reading it imports Arrow, so ask the manifest first."""
        from shardsmith.dataset import index
        from shardsmith.storage.locations import at

        rows: list[Row] = index.read(at(self.place), self.manifest["index"]).to_pylist()
        return rows

    @property
    def has_messages(self) -> bool:
        """Whether it holds fine-tuning examples that are not tokenized."""
        sections = [] if self.manifest["tokenizer"] else [self.config, *self.config["input"]]
        return any(own.get(key) for own in sections for key in ("chat", "prompt", "completion"))

    @property
    def has_masks(self) -> bool:
        """Whether it holds tokenized fine-tuning examples."""
        return any("trained" in split["other"] for split in self.manifest["splits"].values())

    @property
    def shares_rows(self) -> bool:
        """Whether a row may hold several examples, which attend to each other unless the trainer separates them."""
        return self.has_masks and bool(self.config["sequence_length"]) and self.config["packing"] != "pad"

    @property
    def has_labelled_answers(self) -> bool:
        """Whether a column says which answers are good, so that bad ones may be among them."""
        fields = (
            {name: name for name in self.columns} | (self.config.get("keep") or {}) | (self.config["columns"] or {})
        )
        types = self.manifest["schema"]["columns"]
        has_label = any(field.lower() in LABELS and types.get(name) == "bool" for name, field in fields.items())
        return has_label and (self.has_masks or self.has_messages)

    def count(self, name: str) -> int:
        """Return one of the counts that the manifest has under `other`, for all splits together."""
        return sum(split["other"].get(name, 0) for split in self.manifest["splits"].values())

    def loading(self) -> str:
        """Return the Python expression that loads the train split's Parquet with `datasets`."""
        if self.is_local:
            files = f"data_dir={self.literal('train', 'parquet')}"
        else:
            files = f"data_files={self.literal('train', 'parquet', '*.parquet')}"
        return f'datasets.load_dataset("parquet", {files}, split="train")'

    def has(self, format: str, *columns: str) -> bool:
        """Whether the train split is there in that format, with these columns under their own names."""
        has_columns = all(self.columns.get(name) == name for name in columns)
        return format in self.manifest["formats"] and "train" in self.splits and has_columns

    def literal(self, *path: str) -> str:
        """Return a path within the data set as a string in Python or YAML."""
        text = os.path.join(self.place, *path)
        return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)

    def argument(self, *path: str) -> str:
        """Return a path within the data set as one word of a shell command."""
        return shlex.quote(os.path.join(self.place, *path))


@dataclass(frozen=True)
class Trainer:
    title: str
    keys: Mapping[Holds, Keys]
    """What `init --for` adds to the config, for each kind of data that the trainer takes."""
    call: Callable[[Output], str | None]
    """Returns the code, command or setting that reads the output rightly, or None if this trainer cannot read it."""
    warnings: Callable[[Output, list[Row]], Iterable[str]] = lambda output, index: ()
    """Yields what its loader would stumble over, given the rows of the index. It is asked only if it has a call."""
    own_format: str | None = None
    """A format that is made for it. An output in that format gets the warnings even without a call."""
    fitted: Callable[[Corpus], Keys] | None = None
    """Returns the keys for plain text that depend on the corpus. They take the place of those in `keys`."""
