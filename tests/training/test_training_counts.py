import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from training_texts import as_dict, block, counted, prose

from shardsmith.tokenizers import training
from shardsmith.tokenizers.training import Recipe, spm
from shardsmith.tokenizers.training._table import Table
from shardsmith.tokenizers.training.portable import PortableTable
from shardsmith.tokenizers.training.spm.options import SEAMS
from shardsmith.tokenizers.training.spm.seams import LONGEST_WORD
from shardsmith.tokenizers.training.tally import Tally
from shardsmith.tokenizers.training.words import Words


def words_of(counts: dict[bytes, int]) -> Words:
    return Words.from_arrow(pa.array(list(counts), pa.large_binary()), np.array(list(counts.values()), np.int64))


def test_words_end_where_no_piece_can_go_on(tmp_path):
    recipe = Recipe("bpe", 500, ["<a>", "<a>b"])
    words = as_dict(Words.read(counted(["go  go.\n\tдаgo42<a>bgo", "", "go"], recipe, tmp_path)))
    assert words == {b" go": 2, b"  go": 1, b".": 1, b"\n\t": 1, "да".encode(): 1, b"go": 2, b"42": 1, b"\0": 1}


@pytest.mark.parametrize("seed", range(12))
def test_counting_without_a_compiler_gives_the_same_words(seed):
    rng = random.Random(seed)
    recipe = Recipe("bpe", 500, ["<s>t"], {name: rng.random() < 0.6 for name in SEAMS})
    odd = ["", "\0\u2585 \u2581e\u0301\U0001fae8<s>t", "a" + "日" * 9000, "x" * LONGEST_WORD, "y" * 40_000 + " z"]
    blocks = [block(rng.sample([*odd, *prose(seed + turn, 10)], 12)) for turn in range(4)] + [block([]), block([""])]
    results = []
    for table in Table, PortableTable:
        tally = Tally(1000 if seed % 2 else 10**6, table)
        spm.count(blocks, recipe, tally)
        words = tally.words()
        results.append((list(as_dict(words).items()), words.threshold))
    assert results[0] == results[1]
    assert (results[0][1] > 1) == bool(seed % 2)


def test_a_model_is_the_same_without_the_compiled_modules(tmp_path):
    script = """
import sys
from pathlib import Path
if sys.argv[2] == "portable":
    sys.modules["shardsmith.tokenizers.training._table"] = None
from training_texts import Recipe, prose, trained
sys.stdout.buffer.write(trained(prose(0), Recipe("bpe", 600), Path(sys.argv[1]), 3).model)
"""
    home = __file__.rpartition("/")[0]
    runs = [
        subprocess.run([sys.executable, "-c", script, tmp_path, way], cwd=home, capture_output=True, check=True)
        for way in ("compiled", "portable")
    ]
    assert runs[0].stdout == runs[1].stdout != b""


@pytest.mark.parametrize("table", [Table, PortableTable])
def test_a_table_adds_up_words_of_any_size(table):
    rng = random.Random(0)
    tally, expected = Tally(10**6, table), Counter()
    for _ in range(5):
        part = {bytes(rng.choices(b"\0a", k=rng.randint(1, 24))): rng.randint(1, 2**40) for _ in range(5000)}
        expected.update(part)
        tally.add_words(words_of(part))
    assert list(as_dict(tally.words()).items()) == list(expected.items())


@pytest.mark.parametrize("train", ["bpe", "byte-bpe"])
def test_counts_do_not_depend_on_the_parts(train, tmp_path):
    files = {counted(prose(1), Recipe(train, 500), tmp_path, parts).read_bytes() for parts in (1, 2, 70)}
    assert len(files) == 1


def test_pruning_keeps_frequent_words_and_the_weight_of_rare_ones():
    frequent = {b"often%d" % number: 1000 + number for number in range(100)}
    rare = {script + b"%d" % number: 1 + number % 2 for script in (b"x", b"y") for number in range(15_000)}
    pruned = words_of(frequent | rare).pruned(1000)
    kept = as_dict(pruned)
    assert 900 < len(kept) <= 1000
    assert frequent.items() <= kept.items()
    for script in b"x", b"y":
        weight = sum(count for word, count in kept.items() if word.startswith(script))
        assert abs(weight - 22_500) <= pruned.threshold
    assert f"fewer than {pruned.threshold} times" in pruned.notes()[0]


def test_many_inputs_stay_within_the_capacity():
    tally = Tally(1000)
    for part in range(200):
        tally.add_words(words_of({b"the": 500} | {b"%d-%d" % (part, number): 1 for number in range(300)}))
        assert not tally.table.exceeds(1000)
    words = tally.words()
    assert as_dict(words)[b"the"] == 100_000
    assert words.counts.sum() == pytest.approx(160_000, rel=0.02)


def test_the_counting_key_has_only_what_counts_depend_on(tmp_path):
    def key(train="bpe", size=500, specials=(), **options):
        return training.counting_key(Recipe(train, size, list(specials), options))

    assert key() == key("unigram", 9000, character_coverage=1, max_words=2000, byte_fallback=False)
    assert key("byte-bpe") == key("byte-bpe", 9000)
    rules = tmp_path / "rules.tsv"
    keys = [key(), key("byte-bpe"), key(specials=["<x>"]), key("byte-bpe", specials=["<x>"]), key(split_digits=True)]
    keys += [key(normalization_rule_name="nfkc"), key(max_words=10**7)]
    for rule in "41\t61\n", "42\t62\n":
        rules.write_text(rule)
        keys.append(key(normalization_rule_tsv=str(rules)))
    assert len(set(map(str, keys))) == len(keys)


def test_planning_imports_neither_numpy_nor_arrow():
    script = """
import sys
from shardsmith.tokenizers import training
for train in "bpe", "byte-bpe":
    training.check(training.Recipe(train, 500))
    training.counting_key(training.Recipe(train, 500))
print({"numpy", "pyarrow", "tokenizers"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
