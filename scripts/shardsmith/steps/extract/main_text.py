"""Replaces each page's HTML with its main text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shardsmith.core.blocks import where
from shardsmith.engine import texts
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.sources.blocks import stretches

_RULES = "max_bytes", "max_depth", "no_text"
_MARKUP = re.compile(
    rb"<(?:/[a-z][a-z0-9]*>|[a-z][a-z0-9]*\s+[a-z-]+=|(?:!doctype|html|head|body|div|span|p|br|li|img)[\s/>])",
    re.IGNORECASE,
)
"""Matches an end tag, an attribute or a common element, but not `a < b`, `<jo@example.com>` or `vector<int>`."""


@dataclass(frozen=True)
class MainText(Stage):
    library: str
    max_bytes: int
    max_depth: int
    versions: dict[str, str]
    """Those of the libraries, so that an upgrade redoes the step."""

    is_slow = True

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            data, starts, stops = stretches(texts.of_records(block, None))
            pages = (bytes(data[start:stop]) for start, stop in zip(starts.tolist(), stops.tolist(), strict=True))
            found, failed = zip(*map(self.extracted, pages), strict=True)
            rules = np.array(failed)
            for rule in _RULES:
                context.count_dropped(block, rules == rule, f"extract:{rule}")
            if kept := list(filter(None, found)):
                edited = array_of(kept, pa.large_string())
                yield texts.replaced(where(block, rules == ""), edited, context, "extract:no_text")

    def extracted(self, page: bytes) -> tuple[str, str]:
        """Return the page's main text, or the rule by which it is dropped. The other of the two is empty."""
        from resiliparse.extract.html2text import extract_plain_text

        from shardsmith.steps.extract import depth

        if len(page) > self.max_bytes:
            return "", "max_bytes"
        if not _MARKUP.search(page):  # A parser would join the paragraphs of plain text, or find nothing in it.
            return (text, "") if (text := page.decode()).strip() else ("", "no_text")
        if (tree := depth.parsed(page, self.max_depth)) is None:
            return "", "max_depth"
        if self.library == "resiliparse":
            text = extract_plain_text(tree, main_content=True, alt_texts=False, list_bullets=False)
        else:
            import trafilatura

            # It keeps state only for `deduplicate`, and has a time limit only on its command line.
            text = trafilatura.extract(page.decode(), deduplicate=False) or ""
        return (text, "") if text.strip() else ("", "no_text")
