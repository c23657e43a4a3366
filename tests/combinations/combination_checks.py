"""Compares the data set in `results` with the reference.

Where the manual leaves something open, only what it promises is checked: a shuffle's order, the documents that a
mixture draws, and where parts end. The origins that `shardsmith inspect` shows say which documents a record is made
of, and the reference then says what it must hold.
"""

from collections import Counter, defaultdict
from itertools import islice, pairwise
from pathlib import Path

import pytest
import stage_runs
from combination_runs import reference_of, stored
from config_choices import Job
from config_reference import pack

import runs
import shardsmith
from shardsmith.report import origins


def check(job):
    reference, manifest = reference_of(job), runs.manifest(Path("results"))
    places, uses = _places(job), {}
    for split in sorted({*reference.splits, *manifest["splits"]}):
        records = stored(job.config, split)
        for format in job.config["formats"][1:]:
            assert stored(job.config, split, format) == records, f"{format} has other records in {split}"
        by_place = {own.place: own for own in reference.splits[split]}
        rows = []
        for number, record in enumerate(records):
            traced = origins.trace(Path("results"), manifest, split, number)
            for own in traced:
                assert reference.fates.get(places(own), "not read") == split, f"{own} is in the wrong place"
            rows.append(_pieces(reference, record, [(by_place[places(own)], own.tokens) for own in traced]))
            expected = reference.record(rows[-1])
            assert list(record) == list(expected) if reference.model else record.keys() == expected.keys()
            for name in record:
                assert record[name] == expected[name], f"`{name}` of record {number} of {split}, from {traced}"
        uses[split] = _uses(rows)
        if reference.mixes and split == "train":
            _check_mixture(reference, uses[split], manifest)
        else:
            assert {own.place: count for own, count in uses[split].items()} == dict.fromkeys(by_place, 1), split
        if rows:
            _check_order(reference, split, rows)
    _check_no_text_in_two_splits(job.config, uses)
    _check_accounts(reference, uses, manifest)
    # The manual does not say in which form a tokenizer sees a conversation.
    if isinstance(job.config["tokenizer"], dict) and not any("chat" in own for own in reference.sources):
        _check_trained_tokenizer(reference)


def _places(job):
    """Returns a function from a record's origin to `Document.place`."""
    starts, named = dict(job.starts), {own["name"]: own.get("split") for own in job.config["input"]}
    for path in (path for path, own in job.inputs.items() if isinstance(own, Job)):
        for split in runs.manifest(Path(path))["splits"]:
            starts[f"{path} ({split})"] = split, 0

    def place(origin):
        """Lines and rows count from 1, and the records of a data set from 0."""
        split, start = starts[origin.file]
        return origin.source, named[origin.source] or split, start + origin.number - (origin.file in job.starts)

    return place


def _pieces(reference, record, documents):
    """A piece that is shorter than a row is the end of its document, unless `concat` has put it after another."""
    if not reference.row_length:
        return [(own, 0, len(own.ids or [0])) for own, _ in documents]
    pieces = []
    for document, tokens in documents:
        if len(tokens) == reference.row_length:
            ids = record[next(iter(reference.columns))]
            start = next((at for at in range(len(document.ids)) if document.ids[at : at + len(ids)] == ids), 0)
        else:
            start = 0 if pieces and reference.packing == "concat" else len(document.ids) - len(tokens)
        pieces.append((document, start, start + len(tokens)))
    return pieces


def _uses(rows):
    """How often each document is written. No token of it may be missing, or be there more often than the others."""
    written = defaultdict(Counter)
    for document, start, end in (piece for row in rows for piece in row):
        written[document].update(range(start, end))
    for document, counts in written.items():
        assert counts == dict.fromkeys(range(len(document.ids or [0])), counts[0]), document.place
    return Counter({document: counts[0] for document, counts in written.items()})


def _check_mixture(reference, uses, manifest):
    tokens = Counter()
    for own in reference.splits["train"]:
        tokens[own.source] += len(own.ids)
    assert {source: own["available"] for source, own in manifest["mixture"].items()} == tokens
    for source, asked in reference.asked().items():
        available = [own for own in reference.splits["train"] if own.source == source]
        counts = [uses[own] for own in available]
        allowed = next(own.get("max_repeats", 1) for own in reference.sources if own["name"] == source)
        assert max(counts) <= min(allowed, min(counts) + 1), source
        achieved = sum(uses[own] * len(own.ids) for own in available)
        assert abs(achieved - asked) <= max(len(own.ids) for own in available) / 2 + 1, source
        told = {"asked": pytest.approx(asked, abs=2), "available": tokens[source], "achieved": achieved}
        assert manifest["mixture"][source] == told


def _check_order(reference, split, rows):
    documents = reference.splits[split]
    rank = {own: number for number, own in enumerate(documents)}
    if reference.is_shuffled:
        # In a random order, about half of the records come from earlier in the input than the one before them.
        falls = sum(rank[one[0][0]] > rank[other[0][0]] for one, other in pairwise(rows))
        assert len(documents) < 20 or len(rows) < 20 or 0.2 < falls / len(rows) < 0.8, f"{split} is not shuffled"
    elif reference.mixes and split == "train":
        names = [own["name"] for own in reference.sources]
        sources = [names.index(piece[0].source) for row in rows for piece in row]
        assert sources == sorted(sources)
    elif reference.row_length:
        left = iter(documents)
        index = shardsmith.open("results", split, reference.config["formats"][0]).index
        parts = [list(islice(left, count)) for count in index["documents"]]
        expected = [row for part in parts for row in pack(part, reference.row_length, reference.packing)]
        found, expected = (
            [[(rank[own], start, end) for own, start, end in row] for row in each] for each in (rows, expected)
        )
        if reference.packing == "best-fit":  # Which of two equally full rows takes a piece is left open.
            assert found == sorted(map(sorted, found)), split
            assert _fills(found) == _fills(expected), split
        else:
            assert found == expected, split
    else:
        assert [row[0][0].place for row in rows] == [own.place for own in documents], split


def _fills(rows):
    return sorted(sum(end - start for _, start, end in row) for row in rows)


def _check_trained_tokenizer(reference):
    """It is the one that a run without other keys learns from the texts that it may see."""
    runs.write(Path("plain/texts.jsonl"), runs.jsonl(reference.tokenizer_corpus))
    keys = {key: value for key, value in reference.config.items() if key in ("tokenizer", "bos", "eos", "newline")}
    stage_runs.build(input="plain/texts.jsonl", output="plain/results", **keys)
    made, plain = (runs.manifest(Path(own))["tokenizer"]["sha256"] for own in ("results", "plain/results"))
    assert made == plain, "the tokenizer has learnt from other texts"


def _check_no_text_in_two_splits(config, uses):
    """With `validation` alone, the splits that the input names may share texts with each other, but not with train."""
    texts = {split: {own.text for own in documents if own.text.strip()} for split, documents in uses.items()}
    for one in texts if config.get("dedup") else ["train"] if config.get("validation") else []:
        for other in texts.keys() - {one}:
            assert texts[one].isdisjoint(texts[other]), f"{one} and {other} share a text"


def _check_accounts(reference, uses, manifest):
    expected = defaultdict(Counter)
    for key, reasons in reference.dropped.items():
        expected[key] += Counter({"read": reasons.total(), **reasons})
    for split, documents in reference.splits.items():
        for own in documents:
            count = uses[split][own]
            expected[own.source, split] += Counter(
                read=1,
                documents=min(count, 1),
                mixture=int(not count),
                repeats=max(count - 1, 0),
                tokens=count * len(own.ids or ()),
            )

    def counts(totals):
        assert totals["read"] == totals["documents"] + sum(totals["dropped"].values())
        told = {"read": totals["read"], "documents": totals["documents"], "tokens": totals["tokens"]}
        return +Counter(told | totals["dropped"] | {"repeats": totals["other"].get("repeats", 0)})

    found = {}
    for split, totals in manifest["splits"].items():
        found |= {(source, split): counts(own) for source, own in totals["sources"].items() if counts(own)}
        assert counts(totals) == sum(map(counts, totals["sources"].values()), Counter()), split
        assert totals["records"] == len(stored(reference.config, split))
        if reference.row_length:
            assert totals["tokens"] + totals["padding"] == totals["records"] * reference.row_length
    assert found == expected
