"""Renders report.html, one file that needs no network and runs no script."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup

from shardsmith.core import wording
from shardsmith.report import domains, funnel, gallery, matches, plain, scores, sections
from shardsmith.report.costs import Cost
from shardsmith.report.report import Place, Report

_HERE = Path(__file__).parent


def render(name: str, report: Report, costs: Mapping[str, Cost]) -> str:
    summary, cache, speller = report.summary, report.cache, report.speller
    formats = [f"{format} {wording.size(bytes)}" for format, (_, bytes) in summary.stored.items()]
    added = {place.name: Markup() for place in Place}
    for place, template, values in report.sections:
        added[place.name] += Markup(_template(template).render(values))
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
    for name in _environment().list_templates():
        _environment().get_template(name)
    for path in _HERE.parent.glob("steps/*/*.html.jinja"):
        _template(path)


@functools.cache
def _template(path: Path) -> jinja2.Template:
    return _environment().from_string(path.read_text("utf-8"))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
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
