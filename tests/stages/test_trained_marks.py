"""The BOS and EOS of a tokenizer that is trained in the run."""

import pytest
from stage_runs import build, put, records

import runs
import shardsmith


@pytest.mark.parametrize("eos", [False, True, "<|end|>"])
def test_byte_level_bpe_gets_an_end_of_text_token_to_start_documents_with(eos):
    put("data/a.jsonl", [{"text": text} for text in runs.texts(20)])
    build(tokenizer={"train": "byte-bpe", "vocab_size": 300}, bos=True, eos=eos)
    start = shardsmith.Tokenizer("results").token_id("<|endoftext|>")
    assert {record["tokens"][0] for record in records()} == {start}
