"""report.html: one file that needs no network and runs no script."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from markupsafe import Markup

from shardsmith.report import gallery, sections, trails, vocabulary, warnings
from shardsmith.report.costs import Stage
from shardsmith.report.markup import join, tag
from shardsmith.report.spelling import Speller
from shardsmith.report.summary import Summary
from shardsmith.report.wording import size, traits

_HEAD = Markup(
    '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" content="{}">'
).format("default-src 'none'; img-src data:; style-src 'unsafe-inline'")


def render(name: str, summary: Summary, stages: Mapping[str, Stage], cache: Path, model: Path | None) -> str:
    speller = Speller(model, summary.tokenizer) if model else None
    charts = [sections.lengths(summary)]
    if speller:
        with suppress(*trails.DAMAGE):
            use = vocabulary.combined([cache / own for own in summary.vocabularies], summary.tokenizer["vocab_size"])
            charts.append(sections.vocabulary(use, speller))
    else:
        charts.append(sections.stages(stages))
    found = warnings.of(summary)
    settings = {key: summary.manifest[key] for key in ("config", "tokenizer", "versions")}
    body = tag(
        "main",
        tag("header", tag("p.brand", "Shardsmith report"), tag("h1", name), tag("p.lead", _subtitle(summary))),
        sections.tiles(summary),
        tag("ul", *(tag("li", *_with_code(text)) for text in found), id="warnings") if found else "",
        sections.splits(summary),
        tag("div.charts", *charts),
        sections.sources(summary) if speller else "",
        gallery.samples(summary, cache, speller),
        sections.stages(stages) if speller else "",
        tag("details", tag("summary", "Config and versions"), tag("pre", json.dumps(settings, indent=2))),
    )
    style = Markup(Path(__file__).with_name("page.css").read_text("utf-8"))
    return join([_HEAD, tag("title", f"{name}: Shardsmith report"), tag("style", style), body, "\n"])


def _subtitle(summary: Summary) -> str:
    formats = (f"{name} {size(bytes)}" for name, (_, bytes) in summary.stored.items())
    return " · ".join([*formats, *traits(summary.manifest)])


def _with_code(text: str) -> list[str]:
    return [tag("code", piece) if number % 2 else piece for number, piece in enumerate(text.split("`"))]
