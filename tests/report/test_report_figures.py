import importlib
import json
import sys

import numpy as np
import pyarrow as pa
import pytest

from shardsmith.core.column_names import ORIGIN
from shardsmith.core.lengths import Lengths, lower_edge
from shardsmith.engine import origins, samples, vocabulary
from shardsmith.report.spelling import Speller, joined
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET


def test_each_length_falls_between_the_edges_of_its_bin():
    for length in [*range(600), 2**20 - 1, 2**20, 3 * 2**30]:
        lengths = Lengths()
        lengths.add(np.array([length]))
        (bin,) = lengths.bins
        assert lower_edge(bin) <= length < lower_edge(bin + 1)
        assert lengths.median() == (lower_edge(bin), length)


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
@pytest.mark.parametrize("compiled", [True, False])
def test_ids_are_counted(dtype, compiled, monkeypatch):
    importlib.import_module("shardsmith.engine._counting")
    monkeypatch.setattr(vocabulary, "_STEP", 1001)
    if not compiled:
        monkeypatch.setitem(sys.modules, "shardsmith.engine._counting", None)
    ids, tally = np.random.default_rng(0).integers(0, 1000, 5000, dtype), vocabulary.IdCounts(1000)
    for block in ids[:0], ids[:7], np.frombuffer(ids[7:].tobytes(), dtype):
        tally.add(block)
    assert tally.counts.tolist() == np.bincount(ids, minlength=1000).tolist()
    with pytest.raises(IndexError):
        tally.add(np.array([1, 2, 1000, 3, 4], dtype))


def test_ids_in_use_are_exact_where_frequencies_are_sampled(tmp_path):
    paths = [tmp_path / str(part) for part in range(3 * vocabulary.COUNTED_PARTS)]
    for part, path in enumerate(paths):
        tally = vocabulary.IdCounts(1001)
        tally.add(np.array([1000, 1000, part], np.uint16))
        path.write_bytes(tally.to_bytes())
    use = vocabulary.combined(paths, 1001)
    assert use.used == len(paths) + 1 and use.is_sample and use.counts[1000] == 2 * vocabulary.COUNTED_PARTS
    assert vocabulary.combined(paths[:5], 1001).counts[:6].tolist() == [1, 1, 1, 1, 1, 0]


@pytest.mark.parametrize("values", [[0, 1, 2, 3], [7, 2**32 - 1, 0, 5]])
def test_origins_are_set_aside_and_found_again(values, tmp_path):
    block = pa.record_batch({"text": list("abcd"), ORIGIN: pa.array(values, pa.uint32())})
    stored = list(origins.set_aside([block[:0], block[:3], block[3:]], block.schema, tmp_path / "origins"))
    assert pa.concat_batches(stored) == block.select(["text"])
    assert [origins.of_record(tmp_path / "origins", number)[ORIGIN] for number in range(4)] == values


def test_samples_of_records_are_small_whatever_they_hold():
    record = {
        "text": "é" * 100_000,
        "numbers": list(range(100_000)),
        "nested": [{"deep": [["x" * 1000] * 50] * 50}] * 50,
        "blob": b"\0" * 100_000,
        "nothing": None,
    }
    block = pa.RecordBatch.from_pylist([record]).append_column("when", pa.array([2**62], pa.timestamp("s")))
    block = block.append_column("map", pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())))
    (sample,) = samples.of_block(block.append_column(ORIGIN, pa.array([0], pa.uint32())))
    fields = dict(sample.fields)
    assert len(json.dumps(vars(sample), ensure_ascii=False)) < 1500
    assert fields["text"] == "é" * samples.CHARACTERS + "…" and fields["numbers"].endswith("11, … 100,000 in all]")
    assert (fields["blob"], fields["nothing"], fields["map"]) == ("100,000 bytes", "null", "[{key: k, value: 1}]")


def test_byte_level_tokens_are_spelt_as_their_text(tmp_path):
    vocab = {token: id for id, token in enumerate([*ALPHABET, "Ġa", "Ġæ"])}
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    spec = {
        "version": "1.0",
        "added_tokens": [{"id": 258, "content": "<|endoftext|>", "special": True, **flags}],
        "pre_tokenizer": level,
        "decoder": level,
        "model": {"type": "BPE", "vocab": vocab, "merges": [["Ġ", "a"], ["Ġ", "æ"]]},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    speller = Speller(tmp_path / "tokenizer.json", {"unk_id": 258, "eos_id": 258, "added": {"bos": None, "eos": 258}})
    assert [piece[1:] for piece in speller.pieces([256, 10, 257, 258, 999])] == [
        (" a", "text"),
        ("\n", "text"),
        (" <0xE6>", "bytes"),
        ("<|endoftext|>", "special"),
        ("<no token 999>", "unknown"),
    ]
    assert joined(speller.pieces([257, 0xB8, 0xA1])) == " 渡" and joined(speller.pieces([257, 0xB8])) is None
