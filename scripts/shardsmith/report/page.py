"""Renders report.html, one file that needs no network and runs no script."""

import functools
import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from markupsafe import Markup

from shardsmith.core import wording
from shardsmith.core.files import fingerprint
from shardsmith.report import domains, funnel, gallery, matches, plain, scores, sections
from shardsmith.report.costs import Cost
from shardsmith.report.report import Place, Report

_HERE = Path(__file__).parent
_TEMPLATES = _HERE / "templates"


def render(name: str, report: Report, costs: Mapping[str, Cost]) -> str:
    summary, cache, speller = report.summary, report.cache, report.speller
    formats = [f"{format} {wording.size(bytes)}" for format, (_, bytes) in summary.stored.items()]
    added = {place.name: Markup() for place in Place}
    for place, template, values in report.sections:
        added[place.name] += Markup(_environment().get_template(os.path.abspath(template)).render(values))
    return (
        _environment()
        .get_template("page.html.jinja")
        .render(
            name=name,
            style=(_HERE / "page.css").read_text("utf-8"),
            subtitle=[*formats, *plain.main_settings(summary.manifest)],
            tiles=sections.tiles(summary),
            warnings=report.warnings,
            splits=sections.splits(summary),
            funnels=funnel.of(summary),
            funnel_notes=report.funnel_notes,
            listed_sources=sections.LISTED_SOURCES,
            scores=scores.of(summary, cache, report.masked),
            domains=domains.of(summary, report.masked),
            lengths=sections.lengths(summary),
            samples=gallery.samples(summary, cache, speller),
            has_masks=summary.has_masks,
            dropped=gallery.dropped_by_reason(gallery.dropped(summary, cache, speller), summary, report.masked),
            matches=matches.of(summary, cache, speller, report.masked),
            added=added,
            costs=costs,
            settings=json.dumps({key: summary.manifest[key] for key in ("config", "tokenizer", "versions")}, indent=2),
        )
    )


def compile_templates() -> None:
    """Compile the templates ahead of `render`, which otherwise does it."""
    for path in _TEMPLATES.glob("*.html.jinja"):
        _environment().get_template(path.name)
    for path in _HERE.parent.glob("steps/*/*.html.jinja"):
        _environment().get_template(str(path))


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Keeps compiled templates beside Python's own bytecode, if it may. That saves each run a tenth of a second."""

    def __init__(self) -> None:
        settings = fingerprint([jinja2.__version__, Path(__file__).read_text("utf-8")])
        super().__init__(os.path.dirname(cache_from_source(__file__)), f"%s.{settings}.jinja")

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(Exception):  # The template is compiled if its file is damaged.
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            if not sys.dont_write_bytecode:
                super().dump_bytecode(bucket)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (_TEMPLATES / name).read_text("utf-8")),  # A step gives a whole path.
        bytecode_cache=_Compiled(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formatters = wording.counted, wording.elapsed, wording.one_line, wording.percent, wording.size
    environment.filters |= {function.__name__: function for function in formatters}
    environment.filters["number"] = lambda count: f"{round(count):,}"
    return environment


def _printable(value: object) -> object:
    """Escape the control characters of every string that a template prints. Autoescaping handles only markup."""
    return wording.printable(value, keep="\n") if type(value) is str else value
