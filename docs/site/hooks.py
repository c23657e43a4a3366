"""Gives the site the repository's layout, so that the same links work in both and no page needs a copy.

A source file or folder that a page links to becomes a page that shows it.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).parents[2]
PAGES = "README.md", "CHANGELOG.md", "CONTRIBUTING.md"
UNLISTED = "config/README.md"
"""Snakemake's catalog shows this page. It is built so that its links are checked."""
SERVED = ".md", ".png", ".svg", ".css"
_TARGET = re.compile(r"\]\(([^)#:\s]+)[)#]")


class Listing(File):
    """It keeps the path that links name, although that is no Markdown file's."""

    def is_documentation_page(self) -> bool:
        return True


def on_files(files: Files, config: MkDocsConfig) -> Files:
    def add(path: str, inclusion: InclusionLevel) -> None:
        site.append(File(path, str(ROOT), config.site_dir, use_directory_urls=False, inclusion=inclusion))

    site = Files(file for file in files if file.src_dir != config.docs_dir)  # the theme's
    manual = [f"docs/{file.src_uri}" for file in files if file.src_dir == config.docs_dir]
    for path in *PAGES, *(path for path in manual if path.endswith(SERVED)):
        add(path, InclusionLevel.INCLUDED)
    add(UNLISTED, InclusionLevel.NOT_IN_NAV)
    for page in site.documentation_pages():
        for target in _TARGET.findall(page.content_string):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(page.src_uri), target))
            if path not in site.src_uris and not path.startswith(("../", "/")) and (ROOT / path).exists():
                site.append(_listing(path, config))
    return site


def _listing(path: str, config: MkDocsConfig) -> File:
    text = f"---\nsearch: {{exclude: true}}\n---\n# `{path}`\n"
    if (ROOT / path).is_dir():
        for file in sorted(own for own in (ROOT / path).iterdir() if own.is_file() and own.suffix != ".so"):
            text += f"\n## `{file.name}`\n{_fenced(file)}"
    else:
        text += _fenced(ROOT / path)
    # Many servers hide a folder whose name starts with a dot.
    address = f"files/{path.lstrip('.')}.html"
    listing = Listing(path, None, config.site_dir, False, dest_uri=address, inclusion=InclusionLevel.NOT_IN_NAV)
    listing.content_string = text
    return listing


def _fenced(file: Path) -> str:
    return f"\n``````{file.suffix[1:] or 'text'}\n{file.read_text()}\n``````\n"


def on_page_content(html: str, **_: object) -> str:
    """A bar in a table's cell is escaped. Within code, Python-Markdown leaves the backslash in."""
    return re.sub(r"<td>.*?</td>", lambda cell: cell[0].replace(r"\|", "|"), html)
