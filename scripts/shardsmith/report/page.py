"""Renders report.html, one file that needs no network and runs no script."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path

import jinja2

from shardsmith.core import wording
from shardsmith.report import funnel, gallery, matches, plain, sections, warnings
from shardsmith.report.costs import Stage
from shardsmith.report.spelling import Speller
from shardsmith.report.summary import Summary

_HERE = Path(__file__).parent


def render(
    name: str,
    summary: Summary,
    stages: Mapping[str, Stage],
    cache: Path,
    model: Path | None,
) -> str:
    manifest = summary.manifest
    speller = Speller(model, summary.tokenizer) if model else None
    formats = [f"{format} {wording.size(bytes)}" for format, (_, bytes) in summary.stored.items()]
    template = _environment().get_template("page.html.jinja")
    return template.render(
        name=name,
        style=(_HERE / "page.css").read_text("utf-8"),
        subtitle=[*formats, *plain.main_settings(manifest)],
        tiles=sections.tiles(summary),
        warnings=warnings.of(summary),
        splits=sections.splits(summary),
        mixture=sections.mixture(summary),
        lengths=sections.lengths(summary),
        vocabulary=sections.vocabulary_use(summary, cache, speller) if speller else None,
        fit=sections.tokenizer_fit(summary) if speller else None,
        samples=gallery.samples(summary, cache, speller),
        has_masks=summary.has_masks,
        dropped=gallery.dropped_by_reason(gallery.dropped(summary, cache, speller), summary),
        matches=matches.of(summary, cache, speller),
        test_sets=list(matches.test_sets(summary)),
        funnels=funnel.of(summary),
        listed_sources=sections.LISTED_SOURCES,
        inputs=sections.inputs(manifest),
        tokenizer=plain.tokenizer_origin(manifest),
        stages=stages,
        settings=json.dumps({key: manifest[key] for key in ("config", "tokenizer", "versions")}, indent=2),
    )


def compile_templates() -> None:
    """Ahead of `render`, which otherwise does it."""
    for name in _environment().list_templates():
        _environment().get_template(name)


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
