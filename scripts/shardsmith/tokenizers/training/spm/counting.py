"""Counts the words of documents as the model will see them."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.training.spm.normalising import normaliser
from shardsmith.tokenizers.training.spm.options import Options
from shardsmith.tokenizers.training.spm.seams import LONGEST_WORD, kinds, seams
from shardsmith.tokenizers.training.tally import Tally


def any_of(strings: Iterable[str]) -> str:
    """A pattern for Arrow that prefers the longest."""
    longest_first = sorted(strings, key=len, reverse=True)
    return "|".join("".join(rf"\x{{{ord(character):x}}}" for character in string) for string in longest_first)


def count_words(texts: Iterable[Ragged], options: Options, tally: Tally) -> None:
    tables = kinds(), seams(options)
    rules = normaliser(options) if options.has_rules or options["remove_extra_whitespaces"] else None
    boundaries = any_of(options.boundaries)
    space, nothing = pa.scalar(" ", pa.large_string()), pa.scalar("", pa.large_string())
    for block in filter(len, texts):
        rows = pa.LargeStringArray.from_buffers(len(block), pa.py_buffer(block.offsets), pa.py_buffer(block.values))
        if boundaries:  # first, because the encoder does not normalise a user symbol; no rule changes a NUL
            rows = pc.replace_substring_regex(rows, boundaries, "\0")
        if rules:
            rows = pa.array(rules.Normalize(rows.to_pylist()), pa.large_string())
        if options["add_dummy_prefix"]:
            parts = (rows, space) if options["treat_whitespace_as_suffix"] else (space, rows)
            rows = pc.if_else(pc.equal(rows, nothing), rows, pc.binary_join_element_wise(*parts, nothing))
        ready = Ragged.from_arrow(rows)
        tally.table.add_cut(ready.values, ready.offsets, *tables, LONGEST_WORD)
        tally.settle()
