"""What a task learns about its records besides the records themselves, for the manifest, the report and `inspect`.

A field that is called a file holds a name within the cache.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from shardsmith.core.counts import Counts
from shardsmith.core.lengths import Lengths
from shardsmith.engine.evidence import Evidence
from shardsmith.engine.samples import Sample

if TYPE_CHECKING:
    from shardsmith.engine.scores import Scores
    from shardsmith.tokenizers.spellings import Findings

UNUSED = "unused:"
"""Starts the names, in `Counts.other`, of the fields of fine-tuning records that have no effect."""
_MOST_UNUSED = 50
LINE_ENDS = "Line ends are lost with this tokenizer and engine. To keep them, set `newline` to a token."


@dataclass
class PartInfo:
    """The part of the input that the records were read from."""

    id: str
    """The same in every task that reads it."""
    continues: bool
    """Whether it is a range of a file whose start is in the part before it. Its lines count from its own start."""
    lines: int = 0
    origins_file: str | None = None
    """None until all is read, and if a transform has lost the origins."""
    rejected_file: str | None = None
    families_file: str | None = None
    """Set once a step has given several records for one. See `families`."""


@dataclass
class TokenizerInfo:
    library: str
    engine: str
    vocab_size: int
    own_ids: dict[str, int | None]
    """The model's `bos`, `eos`, `pad` and `unk`."""
    added: dict[str, int | None]
    """The ids that were added as `bos`, `eos` and `newline`, and in rows as `pad`."""
    versions: dict[str, str]


@dataclass
class Encoding:
    """How well the tokenizer suits the text."""

    bytes: int = 0
    tokens: int = 0
    unknown: int = 0
    loses_line_ends: bool = False
    special_tokens: Findings | None = None
    vocabulary_file: str = ""


@dataclass
class Tally:
    """How many records have each value of a number."""

    counts: dict[str, float] = field(default_factory=dict)
    """By the value as text. They are whole numbers unless they are estimated from a sample."""
    missing: int = 0
    seen: int = 0
    """How many records were looked at."""


@dataclass
class Metrics:
    counts: Counts = field(default_factory=Counts)
    dropped: dict[str, list[Sample]] = field(default_factory=dict)
    """The first few records that were dropped, by reason."""
    dropped_before_adding: dict[str, int] | None = None
    """By reason, the drops up to the first step that added records. None if no step has."""
    drop_files: list[str] = field(default_factory=list)
    """The `DropLog` of each task that the records have passed through."""
    thresholds: dict[str, str] = field(default_factory=dict)
    """Of the filters' rules, by their reasons and in their order."""
    evidence: dict[str, Evidence] = field(default_factory=dict)
    scores: list[Scores] = field(default_factory=list)
    lost_domains: dict[str, int] = field(default_factory=dict)
    """The largest counts of dropped records, by a domain, a space and a reason."""
    dropped_with_url: dict[str, int] = field(default_factory=dict)
    """By reason, how many of the dropped records had the column `url`, and so could be counted by domain."""
    part: PartInfo | None = None
    """None for a range of the shuffle, whose records were counted when they were shuffled."""
    tokenizer: TokenizerInfo | None = None
    encoding: Encoding | None = None
    lengths: Lengths | None = None
    tallies: dict[str, Tally] = field(default_factory=dict)
    """The written records by class, size or duration."""
    samples_file: str | None = None
    records: int = 0
    """How many reached the end of the pipeline."""
    tokens: int = 0
    """The ids that those hold, padding included."""
    origins_file: str | None = None
    """The origin columns of the records that were written to shards."""

    def clear_account(self) -> None:
        """Forget what has become of the records so far, because another task accounts for that."""
        self.counts, self.dropped, self.encoding = Counts(), {}, None
        self.part = self.part and replace(self.part, rejected_file=None)
        self.drop_files, self.evidence, self.dropped_before_adding = [], {}, None
        self.scores, self.lost_domains, self.dropped_with_url = [], {}, {}


def note_unused(metrics: Metrics, field: str, count: int) -> None:
    """Count records that have an unused field. Only the first names count, since ids may serve as field names."""
    other, key = metrics.counts.other, UNUSED + field[:60].encode(errors="replace").decode()
    if key in other or sum(name.startswith(UNUSED) for name in other) < _MOST_UNUSED:
        other[key] += count
