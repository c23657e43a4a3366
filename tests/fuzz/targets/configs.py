"""A damaged config is refused, or Snakemake reads in it what Shardsmith checked."""

from pathlib import Path
from random import Random

import cases
from snakemake.common.configfile import load_configfile

from shardsmith.pipeline import config

SOUND = b"""\
input:
  - {path: data/*.jsonl, name: web, split: train, encoding: cp1252}
  - books
separator: "\\n\\n"  # a comment
tokenizer: {train: bpe, vocab_size: 32000, special_tokens: [a], options: {split_digits: true}}
formats: [npz, lmdb]
columns: {ids: tokens}
shard_size: 128MB
sequence_length: 2048
shuffle: 7
validation: 0.01
lmdb:
  merge: true
"""
SYNTAX = [
    *"\"'\\\t\n\r{}[],:#&*!|>%?~=“\xa0\ufeff²",
    ": ",
    "- ",
    "&a ",
    "*a",
    "<<: ",
    "\n---\n",
    "\\ud800",
    "\\0",
    ".nan",
]
SYNTAX += ["!!int ", "!!set ", "!!binary ", "!!bool ", "!!timestamp ", "9" * 5000, "0x", "2024-13-01", "\\U99999999"]


def play(chance: Random, folder: Path) -> str:
    path = folder / "config.yaml"
    path.write_bytes(cases.damaged(chance, SOUND, [word.encode() for word in SYNTAX]))
    checked = config.validate(config.read(path))
    assert config.validate(load_configfile(path)).model_dump_json() == checked.model_dump_json()
    return "agreed"
