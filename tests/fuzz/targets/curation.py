"""The filters, cached edits, the word hashes, MinHash and the n-gram search, on awkward and damaged texts."""

from contextlib import suppress
from pathlib import Path
from random import Random

import cases
import numpy as np

from shardsmith.engine import _edits
from shardsmith.pipeline.config import validate
from shardsmith.steps.dedup import _minhash
from shardsmith.steps.filters._rules import split, use_avx2
from shardsmith.steps.filters.heuristics import Heuristics
from shardsmith.steps.words import _words, words

WORDS = [*"the of and don't e.g. U.S. 3km a-b [12] [edit] ... … { • # http://a.bc:80/ a@b.cd ( ) '".split(), *"  \n\n."]
WORDS += ["\\", "\\n", "\\u00e", "\\u8239", "\\\\ud83d"]
WORDS += ["渡し船は。", "ターミナル", "เรือออก", "ត្រឡប់\u200b", "သင်္ဘော။", "l'eau", "항구를"]


def check_filters(chance: Random, rows: cases.Ragged) -> None:
    """Most rules are switched off, so that texts reach the later ones. No text affects its neighbour's verdict."""
    preset = chance.choice(["fineweb", {"fineweb2": chance.choice(["cmn_Hani", "cat_Latn", "kor_Hang", "tha_Thai"])}])
    filters = validate({"input": ".", "tokenizer": "none", "filters": [preset]}).filters
    settings = {
        own.name: {
            key: None if key[:3] in ("min", "max") and chance.random() < 0.9 else value
            for key, value in own.settings.items()
        }
        for own in filters
    }
    judge = Heuristics("", settings).judge()
    failed, _, _, content, offsets = judge.judge(rows.values, rows.offsets)
    for row in range(len(rows)):
        alone = cases.exact([rows[row].tobytes()])
        verdict, _, _, text, bounds = judge.judge(alone.values, alone.offsets)
        assert verdict[0] == failed[row] and np.array_equal(text[: bounds[1]], content[offsets[row] : offsets[row + 1]])


def check_edits(chance: Random, rows: cases.Ragged) -> None:
    """Each text is made of its neighbour, or of itself with a stretch cut out. Damaged edits stay within bounds."""
    texts = [rows[row].tobytes() for row in range(len(rows))]
    cut = [text[: chance.randint(0, len(text))] + text[chance.randint(0, len(text)) :] for text in texts]
    new = cases.exact(chance.choice([cut, texts[1:] + texts[:1]]))
    room = np.empty(chance.choice([len(new.values) // 4, 4 * len(new.values) + 30]), np.uint8)
    if not _edits.find(rows.values, rows.offsets, new.values, new.offsets, room, starts := np.empty_like(new.offsets)):
        return
    found, content, offsets = room[: starts[-1]].copy(), np.empty_like(new.values), np.empty_like(new.offsets)
    _edits.apply(rows.values, rows.offsets, found, starts, content, offsets)
    assert np.array_equal(content, new.values) and np.array_equal(offsets, new.offsets)
    if len(found):
        found[chance.randrange(len(found))] = chance.randrange(256)
    with suppress(ValueError):
        _edits.apply(rows.values, rows.offsets, found, starts, content, offsets)


def check_matching(chance: Random, rows: cases.Ragged) -> None:
    splitter = _words.Splitter(words.describe)
    symbols = splitter.symbol_hashes(rows.values, rows.offsets, np.ones(len(rows), np.uint8))
    assert symbols[0] == symbols[-1]
    hashes, starts, weights = splitter.split(*_words.unescaped(rows.values, rows.offsets))
    lengths = _words.lengths(weights.copy(), starts[:-1], starts[1:], chance.randint(1, 13))
    assert lengths[0] == lengths[-1] and (lengths <= np.diff(starts)).all()
    hashes, length = hashes.copy(), chance.randint(1, 13)
    table = _minhash.signatures(hashes, starts)
    assert np.array_equal(table[0], table[-1]) and _minhash.band_keys(table, 8).shape == (len(rows), 16)
    places = np.arange(0, max(0, len(hashes) - length + 1), 3)
    _words.add_to_bloom(bloom := _words.empty_bloom(len(places)), _words.ngrams(hashes, places, length))
    assert np.isin(places, _words.candidates(hashes, length, bloom)).all()
    numbers = np.arange(len(rows))
    chooser = _minhash.Chooser(len(rows), 8, 103, chance.randint(1, 4))
    dropped, kept, _ = chooser.choose(numbers, numbers, np.full(len(rows), 128, np.uint8), table, 0)
    assert (
        not np.isin(kept, dropped).any()
        and (_minhash.agreements(table, dropped.copy(), table, kept.copy()) >= 103).all()
    )


def play(chance: Random, folder: Path) -> str:
    use_avx2(chance.random() < 0.5)
    texts = [cases.text(chance, WORDS) for _ in range(5)]
    assert all("".join(split(text)[0]) == "".join(text.split()) for text in texts)
    documents = [cases.damaged(chance, text.encode()) if chance.random() < 0.4 else text.encode() for text in texts]
    rows = cases.exact([*documents, documents[0]])
    check_filters(chance, rows)
    check_matching(chance, rows)
    check_edits(chance, rows)
    return "agreed"
