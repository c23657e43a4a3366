"""`shardsmith inspect`: a data set's totals, some of its records with their origins, or the dropped ones."""

import argparse
import io
import json
import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import shardsmith
from shardsmith import tokenizers
from shardsmith.core import column_kinds, features, schemas, types
from shardsmith.core.column_kinds import NOT_TRAINED
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import local_folder
from shardsmith.core.wording import counted, one_line, percent, printable, size
from shardsmith.dataset import manifest as manifests
from shardsmith.engine import excerpts
from shardsmith.engine.evidence import CONTAMINATED
from shardsmith.report import drops, origins, plain, totals
from shardsmith.report.spelling import Speller
from shardsmith.storage.locations import at

LIMIT = 10_000
"""The most tokens or characters that are shown of a value without --full."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DIR", help="the output of a run: a folder or s3://bucket/prefix")
    parser.add_argument("records", metavar="N", type=int, nargs="*", help="records to show: from 0, or -1 for the last")
    parser.add_argument("--split", help="default: train, or else the first")
    parser.add_argument("--format", help="default: the first that was written")
    parser.add_argument("--dropped", metavar="REASON", help="list the records dropped for a reason, or by a filter")
    parser.add_argument("--text", action="store_true", help="with --dropped, also show the start of each record")
    parser.add_argument("--json", action="store_true", help="print the totals, or each dropped record, as JSON")
    parser.add_argument("--ids", action="store_true", help="also show the token ids")
    parser.add_argument("--full", action="store_true", help=f"go on beyond {LIMIT:,} tokens or characters")
    parser.add_argument("--allow-pickle", action="store_true", help="load pickled LMDB values, which can run code")


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    add_arguments(parser)
    given = parser.parse_intermixed_args(arguments)
    if given.text and not given.dropped:
        parser.error("--text goes with --dropped REASON")
    if given.json and given.records:
        parser.error("--json gives totals or dropped records. For records, use shardsmith.open in Python")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        manifest = manifests.read(given.dataset)
        if given.dropped:
            lines = _dropped(given, manifest)
        else:
            lines = _Records(given, manifest).lines() if given.records else _totals(given, manifest)
        for line in lines:
            print(printable(line, keep="\t"))
        sys.stdout.flush()
    except ShardsmithError as error:
        raise ShardsmithError(one_line(str(error))) from None
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return True


def _totals(given: argparse.Namespace, manifest: dict[str, Any]) -> Iterator[str]:
    for kind in "split", "format":
        present = manifest[f"{kind}s"]
        if name := getattr(given, kind):
            if name not in present:
                raise ShardsmithError(f"{given.dataset}: has no {kind} {name!r}. Choose from {', '.join(present)}.")
            manifest = {**manifest, f"{kind}s": {name: present[name]}}
    if given.json:
        keys = "splits", "formats", "tokenizer", "inputs", "versions"
        facts = {"path": given.dataset, "columns": manifest["schema"]["columns"]}
        yield from json.dumps(facts | {key: manifest.get(key) for key in keys}, indent=2).splitlines()
        return
    width = shutil.get_terminal_size().columns
    for line in map(one_line, _facts(given.dataset, manifest)):
        yield from textwrap.wrap(line, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    yield from plain.totals_tables(totals.by_split(manifest), width)


def _facts(name: str, manifest: dict[str, Any]) -> Iterator[str]:
    yield f"{name}: {'; '.join([', '.join(manifest['formats']), *plain.main_settings(manifest)])}"
    yield f"Columns: {types.describe(schemas.from_json(manifest['schema']))}"
    if tokenizer := plain.tokenizer_origin(manifest):
        yield f"Tokenizer: {tokenizer}"
    if inputs := manifest.get("inputs"):
        yield f"Inputs: {counted(inputs['files'], 'file')}, {size(inputs['bytes'])}, listed in {inputs['file']}"


def _dropped(given: argparse.Namespace, manifest: dict[str, Any]) -> Iterator[str]:
    splits = [own for name, own in totals.by_split(manifest).items() if given.split in (None, name)]
    counts = sum((Counter(own.dropped) for own in splits), Counter[str]())
    if not (reasons := [own for own in sorted(counts) if given.dropped in (own, own.partition(":")[0])]):
        raise ShardsmithError(
            f"{given.dataset}: no record was dropped for {given.dropped!r}. "
            f"The reasons are: {', '.join(counts) or 'none'}."
        )
    folder = local_folder(given.dataset)
    tokenizer = cache(lambda: shardsmith.open(given.dataset, next(iter(manifest["splits"]))).tokenizer)

    def decode(ids: Any) -> str:
        return tokenizer().decode(ids)

    try:
        for reason in reasons:
            problems = _problems(given.dataset) if reason == "invalid" else {}
            for dropped in drops.listed(folder, manifest, reason, given.split):
                problem = problems.get((dropped.origin.file, dropped.origin.number))
                text = excerpts.text_of(dropped.excerpt, dropped.id_bytes, decode) if given.text else None
                yield from (_dropped_json if given.json else _dropped_lines)(dropped, reason, problem, text)
                counts[reason] -= 1
            if counts[reason] and given.json:
                yield json.dumps({"reason": reason, "untraced": counts[reason]})
            elif counts[reason]:
                yield f"… and {counts[reason]:,} for {reason}, whose origins a transform has lost"
    except origins.Untraceable as why:
        raise ShardsmithError(f"{given.dataset}: the dropped records cannot be listed, as {why}.") from None


def _problems(where: str) -> dict[tuple[str, int], str]:
    """Return what is wrong with each invalid record, by its file and line. Empty if that list is lost or damaged."""
    try:
        with at(where).open(drops.REJECTED) as file:
            return {(own["file"], own["line"]): own["reason"] for own in map(json.loads, file)}
    except origins.DAMAGE:
        return {}


def _dropped_lines(dropped: drops.Dropped, reason: str, problem: str | None, text: str | None) -> Iterator[str]:
    cells = [plain.relative_to_cwd(str(dropped.origin)), reason]
    if problem:
        cells.append(one_line(problem))
    if dropped.match:
        relation = "like" if dropped.similarity else "shares text with" if reason == CONTAMINATED else "same as"
        cells.append(f"{relation} {plain.relative_to_cwd(str(dropped.match))}")
    if dropped.similarity:
        cells.append(f"{dropped.similarity:.2f}")
    yield "\t".join(cells)
    yield from (f"    {line}" for line in (text or "").splitlines())


def _dropped_json(dropped: drops.Dropped, reason: str, problem: str | None, text: str | None) -> Iterator[str]:
    def place(origin: origins.Origin) -> dict[str, Any]:
        return {"file": origin.file, **({origin.unit: origin.number} if origin.unit else {})}

    match, similarity = dropped.match and place(dropped.match), round(dropped.similarity, 4) or None
    known = {"reason": reason, "problem": problem, "match": match, "similarity": similarity, "text": text}
    yield json.dumps(place(dropped.origin) | {key: value for key, value in known.items() if value is not None})


class _Records:
    def __init__(self, given: argparse.Namespace, manifest: dict[str, Any]) -> None:
        split = given.split or ("train" if "train" in manifest["splits"] else next(iter(manifest["splits"])))
        self._given, self._limit = given, None if given.full else LIMIT
        self._data = data = shardsmith.open(given.dataset, split, given.format, given.allow_pickle)
        if manifest["formats"][data.format].get("value") == "pickle" and not given.allow_pickle:
            raise ShardsmithError(
                f"{given.dataset}: its values are pickled, and unpickling can run code. "
                "If you trust these files, add --allow-pickle."
            )
        for number in given.records:
            if not -len(data) <= number < len(data):
                raise ShardsmithError(
                    f"{given.dataset}: the split {split!r} has no record {number}. Choose from 0 to {len(data) - 1}."
                )

    def lines(self) -> Iterator[str]:
        for place, number in enumerate(self._given.records):
            yield from [""] * (place > 0)
            yield from self._record(number % len(self._data))

    def _record(self, number: int) -> Iterator[str]:
        data, columns = self._data, self._token_columns
        record = data[number]
        mask, length = self._mask(record), sum(len(record[column]) for column in columns)
        figures = f", {counted(length, 'token')}" * bool(columns)
        if mask is not None:
            figures += f", {mask.sum():,} trained ({percent(mask.sum(), length)})"
        yield f"Record {number} of {data.split} ({data.format}){figures}"
        try:
            found = origins.trace(local_folder(self._given.dataset), data.manifest, data.split, number)
            yield from plain.origins(found)
        except origins.Untraceable as why:
            yield f"Origin unknown: {why}."
        for column in columns:
            yield from [f"Column {column}"] * (len(columns) > 1)
            shown = slice(self._limit)
            yield from plain.tokens(record[column][shown], *self._tokenizer, None if mask is None else mask[shown])
            if self._limit and (rest := len(record[column]) - self._limit) > 0:
                yield f"… and {counted(rest, 'more token')}; --full shows all"
        hidden = [] if self._given.ids else [*columns, *self._mask_columns]
        classes = features.classes(data.schema)
        for name, value in record.items():
            if name not in hidden:
                named = plain.with_class(str(value), classes[name]) if name in classes else value
                yield from plain.field(name, named, self._limit)

    def _mask(self, record: dict[str, Any]) -> NDArray[np.bool_] | None:
        for name, kind in self._mask_columns.items():
            mask = np.asarray(record[name] != (NOT_TRAINED if kind.endswith("labels") else 0))
            return np.roll(mask, 1) if kind in column_kinds.SHIFTED else mask
        return None

    @cached_property
    def _mask_columns(self) -> dict[str, str]:
        """With their kinds. Only a data set for fine-tuning has any."""
        if "trained" not in self._data.manifest["splits"][self._data.split]["other"]:
            return {}
        kinds = self._data.manifest["config"]["columns"] or {"labels": "labels"}
        return {name: kind for name, kind in kinds.items() if kind in column_kinds.MASK_COLUMNS}

    @cached_property
    def _token_columns(self) -> list[str]:
        """The columns of token ids. There are none if the data set has no tokenizer to decode them."""
        if not self._data.manifest.get("tokenizer"):
            return []
        if kinds := column_kinds.of_pairs(self._data.manifest):
            return [name for name, kind in kinds.items() if kind in column_kinds.PAIR_ID_COLUMNS]
        if kinds := self._data.manifest["config"]["columns"]:
            return [name for name, kind in kinds.items() if kind in ("tokens", "input_ids")][:1]
        return list(filter(None, [types.token_column(self._data.schema)]))

    @cached_property
    def _tokenizer(self) -> tuple[Speller, Any]:
        facts = self._data.manifest["tokenizer"]
        with self._data.model_file() as model:
            return Speller(model, facts), tokenizers.load_decoder(model, facts["added"])
