"""What the report says of the filters: the lines that `c4` removed, and a warning if they take most of a source."""

from collections.abc import Iterator

from shardsmith.core import reasons
from shardsmith.core.wording import counted, percent
from shardsmith.report import funnel, sections
from shardsmith.report.report import Report
from shardsmith.report.summary import Summary

MOST, WARNED_SOURCES = 0.5, 3


def add_to(report: Report) -> None:
    report.warn(*_warnings(report.summary))
    for source, counts in funnel.counts_by_source(report.summary).items():
        if (lines := counts.other["removed_lines"]) and len(report.funnel_notes) < sections.LISTED_SOURCES:
            report.funnel_notes.append(f"In {source}, c4 removed {counted(lines, 'line')} from documents that passed.")


def _warnings(summary: Summary) -> Iterator[str]:
    """The share is of the documents that reached the filters."""
    found = []
    for source in funnel.of(summary):
        if losses := [loss for loss in source.losses if ":" in loss.reason]:
            reached = losses[0].left + losses[0].dropped + losses[-1].total - losses[0].total
            dropped = sum(loss.dropped for loss in losses)
            if dropped > MOST * reached:
                top = max(losses, key=lambda loss: loss.dropped)
                share, top_share = percent(dropped, reached), percent(top.dropped, reached)
                found.append((f"{share} of {source.source} (`{top.reason}` took {top_share})", top.reason))
    if found:
        named = [text for text, _ in found[:WARNED_SOURCES]]
        named += [f"and most of {counted(len(found) - len(named), 'more source')}"] * (len(found) > len(named))
        yield (
            f"The filters dropped {', '.join(named)}.{reasons.hint(reason for _, reason in found)} "
            "The report has samples of what each rule dropped."
        )
