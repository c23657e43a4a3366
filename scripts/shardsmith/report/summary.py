"""The reports of all feeds, added up."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from shardsmith.core.lengths import Lengths
from shardsmith.dataset.index import Row, files_of
from shardsmith.report.trails import Trail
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
    samples: list[tuple[str, Trail]] = field(default_factory=list)
    """The file of each feed's samples, and its trail."""


class Summary:
    def __init__(
        self, manifest: dict[str, Any], rows: list[Row], reports: list[dict[str, Any]], trails: list[Trail]
    ) -> None:
        self.manifest, self.config, self.tokenizer = manifest, manifest["config"], manifest["tokenizer"]
        self.sources: dict[str, Source] = defaultdict(Source)
        self.lengths: dict[tuple[str, str], Lengths] = defaultdict(Lengths)
        """By split and source."""
        self.vocabularies: list[str] = []
        for report, trail in zip(reports, trails, strict=True):
            if "lengths" in report:
                self._add(report, trail)
        self.stored: dict[str, list[int]] = defaultdict(lambda: [0, 0])
        """The shards and the bytes of each format."""
        for row in rows:
            self.stored[row["format"]][0] += 1
            self.stored[row["format"]][1] += sum(file["bytes"] for file in files_of(row))

    def _add(self, report: dict[str, Any], trail: Trail) -> None:
        source = self.sources[trail["source"]]
        for lengths in source.lengths, self.lengths[trail["split"], trail["source"]]:
            lengths.add_json(report["lengths"])
        if report["samples"]:
            source.samples.append((report["samples"], trail))
        if encoding := report.get("encoding"):
            source.bytes += encoding["bytes"]
            source.tokens += encoding["tokens"]
            source.unknown += encoding["unknown"]
            source.loses_line_ends |= encoding["loses_line_ends"]
            source.special_tokens.append(encoding["special_tokens"])
            self.vocabularies.append(encoding["vocabulary"])

    def tokens(self, split: str) -> int:
        """Without padding."""
        totals = self.manifest["splits"][split]
        return (
            sum(self.lengths[split, name].total for name in totals["sources"]) if self.tokenizer else totals["tokens"]
        )

    def total(self, name: str) -> int:
        return sum(totals[name] for totals in self.manifest["splits"].values())

    def total_of(self, group: str, name: str) -> int:
        return sum(totals[group].get(name, 0) for totals in self.manifest["splits"].values())
