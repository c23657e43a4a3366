"""What the steps add to while the data set is published."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shardsmith.report.origins import Account, PartOrigins


@dataclass
class Publication:
    accounts: list[Account]
    """The metrics of every part."""
    manifest: dict[str, Any]
    """What the manifest says of how the data set was made."""
    files: dict[str, Path] = field(default_factory=dict)
    """Those to publish beside the shards, by their paths in the data set."""
    model: Path | None = None
    """The tokenizer's file, with which the report spells its samples."""
    test_sets: list[Account] = field(default_factory=list)
    seen: dict[str, PartOrigins] = field(default_factory=dict)
    """By their ids, the parts of the sets that count as seen for `dedup`."""
    is_trial: bool = False
    """Whether a `limit` applies. The cache is then not cleared, since it may hold the work of the whole run."""
