"""Counting, merging and learning, each against a plainer way to do it; and damaged counts files."""

from collections import Counter
from pathlib import Path
from random import Random

import cases
from test_training_bytelevel import naive_merges
from training_texts import as_dict

from shardsmith.tokenizers import training
from shardsmith.tokenizers.training import Recipe, bytelevel
from shardsmith.tokenizers.training._table import Specials, Table
from shardsmith.tokenizers.training.portable import PortableTable
from shardsmith.tokenizers.training.spm.options import Options
from shardsmith.tokenizers.training.spm.seams import kinds, seams
from shardsmith.tokenizers.training.words import Words

FLAGS = ["split_by_whitespace", "split_digits", "treat_whitespace_as_suffix", "split_by_unicode_script"]
KINDS = kinds()


def check_cuts(chance: Random, documents: list[bytes]) -> None:
    options = Options(Recipe("bpe", 1000, options={flag: chance.random() < 0.5 for flag in FLAGS}))
    tables, rows, found = (KINDS, seams(options), chance.choice([4, 16, 2048])), cases.exact(documents), []
    for table in Table(), PortableTable():
        table.add_cut(rows.values, rows.offsets, *tables)
        found.append(as_dict(Words.from_buffers(*table.export())))
    assert found[0] == found[1]
    rows = cases.exact([cases.damaged(chance, document) for document in documents])
    Table().add_cut(rows.values, rows.offsets, *tables)


def streamed(chance: Random, document: bytes, specials: Specials) -> dict[bytes, int]:
    table, held, rest = Table(), b"", document
    while rest:
        step = chance.choice([1, 3, 50, 5000])
        held, rest = held + rest[:step], rest[step:]
        held = held[table.add_stream(cases.exact([held]).values, specials, False) :]
    table.add_stream(cases.exact([held]).values, specials, True)
    return as_dict(Words.from_buffers(*table.export()))


def play(chance: Random, folder: Path) -> str:
    words = chance.sample(cases.AWKWARD, 6)
    documents = [cases.text(chance, words).encode() for _ in range(3)]
    check_cuts(chance, documents)
    documents = [cases.damaged(chance, one) if chance.random() < 0.3 else one for one in documents]
    recipe = Recipe("byte-bpe", 300, [f"<{word}" for word in words[: chance.randint(0, 2)]] + words[5:])
    specials = Specials([token.encode() for token in recipe.specials])

    files, expected = [folder / f"{number}.counts" for number in range(len(documents))], Counter()
    for document, file in zip(documents, files, strict=True):
        training.count([cases.exact([document])], recipe, file)
        expected.update(streamed(chance, document, specials))
    if chance.random() < 0.3:
        files[0].write_bytes(cases.damaged(chance, files[0].read_bytes()))
    training.merge(files, recipe, folder / "all.counts")
    merged = Words.read(folder / "all.counts")
    assert as_dict(merged) == expected

    merges = bytelevel.learn(merged, 10_000)[1]
    if len(merged.values) < 1000:
        assert merges[:12] == naive_merges(list(expected.elements()), 12)
    return "agreed"
