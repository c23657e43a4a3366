"""The compiled filters skip work where they can. That must change no word and no verdict."""

from collections import Counter
from math import inf, nextafter
from random import Random

import numpy as np
import pytest

from shardsmith.core.ragged import Ragged
from shardsmith.steps.filters import _rules, english, rules
from shardsmith.steps.filters.settings import C4


@pytest.fixture(autouse=True, params=[True, False], ids=["avx2", "portable"])
def _processor(request):
    _rules.use_avx2(request.param)
    yield
    _rules.use_avx2(True)


def judged(texts, *heuristics, **c4):
    given, cleaning = Ragged.from_strings(texts), rules.cleaning({"c4": dict(C4(**c4))})
    return _rules.Judge(heuristics, cleaning, [], rules.ENGLISH).judge(given.values, given.offsets)


def cleaned(texts, **c4):
    *_, content, offsets = judged(texts, rules.Heuristic("", "clean"), **c4)
    return Ragged(content, offsets).to_strings()


def test_plain_and_cached_chunks_are_split_as_the_rules_split_them():
    """A chunk before a tab is neither plain nor cached."""
    chance = Random(0)
    stems = ["".join(words) for words in english.exceptions()] + ["x" * size for size in range(1, 70)]
    stems += ["US", "Größe", "3", "a-b-c-d-e", "“so”", "é" * 15]
    chunks = [stem + end for stem in stems for end in ("", ".", ",", "..")] * 2
    chance.shuffle(chunks)
    spaced = "".join(chunk + " " * chance.choice([1] * 9 + [2, 70]) for chunk in chunks)
    assert _rules.split(spaced) == _rules.split("\t".join(chunks))


def top_characters(words, n):
    counts = Counter(" ".join(words[start : start + n]) for start in range(len(words) - n + 1))
    return sum(len(ngram) * count for ngram, count in counts.most_common(1))


def repeated_characters(words, n):
    seen, start, characters = set(), 0, 0
    while start + n <= len(words):
        ngram = "".join(words[start : start + n])
        characters += len(ngram) * (ngram in seen)
        start += n if ngram in seen else 1
        seen.add(ngram)
    return characters


def test_a_bound_lets_no_text_pass_that_is_just_over_the_threshold():
    """The same letters come again with spaces in other places, since repeated n-grams are compared without them."""
    chance = Random(0)
    for _ in range(150):
        letters = "".join(chance.choices("abcé", k=chance.randint(5, 60))) * chance.randint(1, 8)
        spaces = chance.choice([0.15, 0.3, 0.9])
        text = "".join(letter + " " * (chance.random() < spaces) for letter in letters)
        measures = [("top_gram", n, top_characters) for n in range(2, 5)]
        measures += [("duplicate_gram", n, repeated_characters) for n in range(5, 11)]
        exact = [rules.Heuristic("", name, -inf, count(text.split(), n) / len(text), n) for name, n, count in measures]
        for number, rule in enumerate(exact):
            failed, values, *_ = judged([text], *exact[:number], rule._replace(most=nextafter(rule.most, -inf)))
            assert (failed[0], values[0]) == (number, rule.most)


def test_lines_that_differ_only_in_the_middle_are_not_repeated():
    lines = [f"The ferry leaves at {hour} in the morning." for hour in (6, 7, 8, 6)]
    _, values, *_ = judged(["\n".join(lines)], rules.Heuristic("", "duplicate_lines", least=1))
    assert np.array_equal(values, [0.25])


def test_c4_finds_each_phrase_and_line_end_wherever_it_stands():
    phrases = "JavaScript|terms of use|Privacy Policy|cookie policy|uses cookies|use of cookies|use cookies".split("|")
    kept = "This line is kept."
    texts = [
        f"{'x' * size} and {phrase} too.{end}{kept}"
        for size in range(40, 70)
        for phrase in phrases
        for end in ("\n", "\r\n", "\x1e", "\x85", "\u2028", "\u2029")
    ]
    assert set(cleaned(texts)) == {kept}


def test_c4_keeps_blank_lines_if_a_line_needs_no_words():
    assert cleaned(["\na\n \n\nb[1]\n\n"], min_line_words=0, remove_unpunctuated_lines=False) == ["a\n\n\nb"]
