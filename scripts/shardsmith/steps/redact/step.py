"""`redact`: replaces e-mail addresses and public IP addresses in the text. Cheap to import."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shardsmith.engine.compiled import require_compiled
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Contribution, DocumentStep, Planner, Step
from shardsmith.steps import register

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.engine.job_context import JobContext
    from shardsmith.engine.parts import Part
    from shardsmith.engine.records import Records
    from shardsmith.report.report import Report

_EMAILS, _IPS = "redacted_emails", "redacted_ips"
_DEFAULTS = {"email": ["email@example.com"], "ip": ["192.0.2.1", "2001:db8::1"]}
"""These addresses are reserved for documentation, so they are nobody's."""
_CUT_EMAIL = re.compile(r"(?<![\w.%+'-])[\w.%+'-]+@[\w-]*(?:\.\w?)?(?=…|\Z)")
"""An address within whose domain an excerpt ends, so that it has no top-level domain to be known by."""


@register("redact")
class Redact(DocumentStep):
    """Replaces e-mail addresses and public IP addresses in the text.

    It takes a list of `email` and `ip`, by default both, or their replacements, as in `{email: "<EMAIL>"}`.
    """

    edits_text = True
    reasons = ()

    def __init__(self, replacements: Mapping[str, str | None]) -> None:
        """`replacements` has the kinds to replace, each with its new text, or None for the default."""
        self._replacements = replacements

    @classmethod
    def parse(cls, given: Any) -> Step:
        from shardsmith.engine.settings import listed, require_known_keys, shown

        if not isinstance(given, Mapping):
            given = dict.fromkeys(_DEFAULTS if given is None or given is True else map(str, listed(given)))
        require_known_keys(given, list(_DEFAULTS), "kind")
        if not given:
            raise ValueError("it has nothing to replace. Write {redact: [email, ip]}")
        for kind, text in given.items():
            if text is not None and not (isinstance(text, str) and text.strip()):
                raise ValueError(f'{shown(text)} will not do. Give a text, as in {{{kind}: "<HIDDEN>"}}')
        return cls(given)

    def describe(self) -> str:
        return f"redact: {', '.join(self._replacements)}"

    def stages(self, records: Records) -> Sequence[Stage]:
        require_compiled(f"{__package__}._addresses", self.name)
        return [ReplaceAddresses(column, self._new_texts()) for column in records.text_columns]

    def _new_texts(self) -> list[str | None]:
        given = self._replacements
        return [(given[kind] or text) if kind in given else None for kind in _DEFAULTS for text in _DEFAULTS[kind]]

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        planner.contribute(RedactionNotes(self._new_texts()))
        return super().plan(parts, planner)


@dataclass(frozen=True)
class ReplaceAddresses(Stage):
    column: str
    replacements: list[str | None]
    """For an e-mail, an IPv4 and an IPv6 address. None leaves that kind as it is."""

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        import numpy as np
        import pyarrow as pa

        from shardsmith.core import arrays
        from shardsmith.core.blocks import with_column
        from shardsmith.steps.redact import _addresses

        replacements = [None if text is None else text.encode() for text in self.replacements]
        for block in blocks:
            texts = block[self.column]
            offsets, growth = arrays.offsets(texts), np.zeros(len(block), np.int64)
            content, (emails, *ips) = _addresses.replace(arrays.content(texts), offsets, replacements, growth)
            if content is not None:
                context.metrics.counts.other.update({_EMAILS: emails, _IPS: sum(ips)})
                valid = arrays.of_flags(arrays.valid(texts)).buffers()[1] if texts.null_count else None
                buffers = [valid, pa.py_buffer(offsets + arrays.running(growth)), pa.py_buffer(content)]
                edited = pa.Array.from_buffers(pa.large_string(), len(block), buffers)
                block = with_column(
                    block, self.column, edited if edited.type == texts.type else edited.cast(texts.type)
                )
            yield block


@dataclass(frozen=True)
class RedactionNotes(Contribution):
    replacements: list[str | None]

    def masked(self, text: str) -> str:
        import numpy as np

        from shardsmith.steps.redact import _addresses

        if email := self.replacements[0]:
            text = _CUT_EMAIL.sub(lambda _: email, text)
        content = text.encode(errors="replace")
        replacements = [None if new is None else new.encode() for new in self.replacements]
        offsets, growth = np.array([0, len(content)], np.int64), np.zeros(1, np.int64)
        edited, _ = _addresses.replace(np.frombuffer(content, np.uint8), offsets, replacements, growth)
        return text if edited is None else edited.decode()

    def report(self, report: Report, job: JobContext) -> None:
        emails, ips = (report.summary.total_of("other", name) for name in (_EMAILS, _IPS))
        note = f"Addresses that redact replaced: {emails:,} e-mail, {ips:,} IP. This page's excerpts are masked too."
        if note not in report.funnel_notes:
            report.funnel_notes.append(note)
