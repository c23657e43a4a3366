"""The metrics of all tasks, added up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from shardsmith.core import column_kinds, features, schemas
from shardsmith.core.lengths import Lengths
from shardsmith.dataset.index import Row, files_of
from shardsmith.report.origins import Account, PartOrigins
from shardsmith.tokenizers.spellings import Findings


@dataclass
class Source:
    """The lengths are of what was written. The rest is of all that was tokenized, so it counts copies too."""

    lengths: Lengths = field(default_factory=Lengths)
    bytes: int = 0
    tokens: int = 0
    unknown: int = 0
    loses_line_ends: bool = False
    special_tokens: list[Findings] = field(default_factory=list)
    sampled: list[Account] = field(default_factory=list)
    """Those that have samples."""


class Summary:
    def __init__(
        self,
        manifest: dict[str, Any],
        rows: list[Row],
        accounts: list[Account],
        test_sets: Sequence[Account] = (),
        reasons: Mapping[str, Sequence[str]] | None = None,
        seen: Mapping[str, PartOrigins] | None = None,
    ) -> None:
        self.seen = seen or {}
        """By their ids, the parts of the sets that count as seen for `dedup`."""
        self.reasons = reasons or {}
        """By source, the reasons for which its steps may drop a record, in their order."""
        self.manifest, self.config, self.tokenizer = manifest, manifest["config"], manifest["tokenizer"]
        self.rows, self.accounts, self.test_sets = rows, accounts, list(test_sets)
        self.sources: dict[str, Source] = defaultdict(Source)
        self.lengths: dict[tuple[str, str], Lengths] = defaultdict(Lengths)
        """By split and source."""
        self.vocabularies: list[str] = []
        for account in accounts:
            self._add(account)
        self.stored: dict[str, list[int]] = defaultdict(lambda: [0, 0])
        """The shards and the bytes of each format."""
        for row in rows:
            self.stored[row["format"]][0] += 1
            self.stored[row["format"]][1] += sum(file["bytes"] for file in files_of(row))

    def _add(self, account: Account) -> None:
        metrics = account.metrics
        if metrics.lengths is None or account.source is None:  # a range of the shuffle
            return
        source = self.sources[account.source]
        source.lengths.merge(metrics.lengths)
        self.lengths[account.split, account.source].merge(metrics.lengths)
        if metrics.samples_file:
            source.sampled.append(account)
        if encoding := metrics.encoding:
            source.bytes += encoding.bytes
            source.tokens += encoding.tokens
            source.unknown += encoding.unknown
            source.loses_line_ends |= encoding.loses_line_ends
            source.special_tokens += filter(None, [encoding.special_tokens])
            self.vocabularies.append(encoding.vocabulary_file)

    @cached_property
    def classes(self) -> dict[str, list[str]]:
        """The names of the classes, by column."""
        return features.classes(schemas.from_json(self.manifest["schema"]))

    @property
    def is_fine_tuning(self) -> bool:
        return self.has_masks or bool(column_kinds.of_pairs(self.manifest))

    @property
    def has_masks(self) -> bool:
        return any("trained" in totals["other"] for totals in self.manifest["splits"].values())

    def total_of(self, group: str, name: str) -> int:
        return sum(totals[group].get(name, 0) for totals in self.manifest["splits"].values())
