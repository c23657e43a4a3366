"""Tells web pages from other text, and finds out what `extract` would leave of a sample."""

import re

from shardsmith.sources.listing.discover import Found
from shardsmith.steps.extract.step import Extract

KINDS = "html", "warc"
"""The kinds of input whose text is HTML."""
_PAGE = re.compile(r"\.(?:html?|xhtml)(?:\.(?:gz|zst|bz2|xz|lz4))?$", re.IGNORECASE)
_ASSET = re.compile(r"\.(?:css|m?js|map|svg|download)$", re.IGNORECASE)
_LEAST_SHARE = 0.05
"""If pages are less than this share of themselves and the scripts beside them, the folder is taken for source code."""


def pages_and_rest(files: list[Found]) -> tuple[list[Found], list[Found]]:
    """Divide plain text files into pages and other text. The pages' scripts and styles are in neither."""
    pages = [file for file in files if _PAGE.search(file.name)]
    page_bytes, asset_bytes = (sum(file.size for file in files if kind.search(file.name)) for kind in (_PAGE, _ASSET))
    if not page_bytes or page_bytes < _LEAST_SHARE * (page_bytes + asset_bytes):
        return [], files
    return pages, [file for file in files if not (_PAGE.search(file.name) or _ASSET.search(file.name))]


def main_texts(pages: list[str]) -> list[str]:
    stage = Extract().stage()
    return [text for page in pages if (text := stage.extracted(page.encode())[0])]
