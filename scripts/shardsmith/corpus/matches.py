"""The passes that drop a record for matching another: a near-copy that is kept, or a test item. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.core import serial
from shardsmith.stages.base import Stage
from shardsmith.stages.evidence import CONTAMINATED, HITS, NEAR_DUPLICATE, Evidence
from shardsmith.stages.select import Pass, Verdicts

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from shardsmith.stages.context import Context
    from shardsmith.stages.drops import Entries


@dataclass(frozen=True)
class NearDuplicates(Pass):
    signatures_file: str
    drops_file: str
    examples_file: str
    part: int
    """The part's number among all that have signatures."""

    def verdicts(self, context: Context) -> Verdicts:
        from shardsmith.corpus import near, signatures

        drops = near.drops_in(context.cache / self.drops_file, self.part)
        examples = serial.loads((context.cache / self.examples_file).read_bytes())
        own = [example for part, example in examples if part == self.part]
        kept = [example.other_origin for _, example in examples if example.other_part == self.part]
        evidence = Evidence(own, self.part, [example.origin for example in own] + kept)
        size = (context.cache / self.signatures_file).stat().st_size // signatures.SIGNATURE_BYTES
        return Verdicts(_all_but(drops, size), NEAR_DUPLICATE, matches=drops, evidence=evidence)


@dataclass(frozen=True)
class Contaminated(Pass):
    drops_file: str
    findings_file: str
    test_sets: list[str]
    """Their names."""

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        drops = np.load(context.cache / self.drops_file)
        findings = serial.loads((context.cache / self.findings_file).read_bytes())
        hits = {HITS + name: count for name, count in zip(self.test_sets, findings.hits, strict=True)}
        uses, evidence = _all_but(drops, findings.origins), Evidence(findings.examples)
        return Verdicts(uses, CONTAMINATED, matches=drops, evidence=evidence, figures=hits)


@dataclass(frozen=True)
class Survivors(Pass):
    """The records that the stages after encoding keep. Only these may be kept in place of their near-copies."""

    file: str

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        return Verdicts(np.load(context.cache / self.file), None)


@dataclass(frozen=True)
class KeepSurvivors(Stage):
    """Passes on only the records that the stages after encoding keep, and counts no drops."""

    survivors: Pass

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np

        from shardsmith.core.blocks import origins, where

        # The file ends with the last survivor, so later records are clipped to the zero after it.
        survives = np.append(self.survivors.verdicts(context).uses > 0, False)
        for block in blocks:
            if (kept := survives.take(origins(block), mode="clip")).any():
                yield where(block, kept)


def _all_but(drops: Entries, size: int) -> NDArray[np.uint8]:
    import numpy as np

    uses = np.ones(size, np.uint8)
    uses[drops["record"]] = 0
    return uses
