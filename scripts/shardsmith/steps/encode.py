"""Tokenizes one part into a file of blocks, which any number of formats are then packed from."""

from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa

from shardsmith import tokenizers
from shardsmith.errors import ShardsmithError
from shardsmith.files import scratch_path
from shardsmith.steps.context import Context
from shardsmith.steps.models import model_path
from shardsmith.steps.parts import PartReader
from shardsmith.tokenizers import documents
from shardsmith.tokenizers.base import Tokenizer, Unsupported
from shardsmith.tokenizers.checked import Checked, Mismatch
from shardsmith.tokenizers.ragged import Ragged, id_type


def run(job: Context) -> None:
    spec = job.spec
    path = model_path(job, spec["model"])
    tokenizer = tokenizers.load(path, spec["parse_special_tokens"])
    marks = documents.marks_of(tokenizer, spec["bos"], spec["eos"], spec["newline"])
    reader = PartReader(job, spec["part"])
    schema = pa.schema({"tokens": pa.large_list(pa.from_numpy_dtype(id_type(tokenizer.vocab_size)))})

    def write(engine: documents.Engine) -> None:
        blocks = reader.blocks() if marks.newline is not None else _watching_line_ends(job, tokenizer, reader.blocks())
        with job.draft() as draft, pa.OSFile(bytes(draft), "wb") as file, pa.ipc.new_file(file, schema) as writer:
            for ids in documents.encode(blocks, engine, marks, by_line=spec["engine"] == "spm_encode"):
                writer.write_batch(pa.RecordBatch.from_arrays([ids.to_lists()], schema=schema))

    try:
        write(_engine(job, tokenizer, path))
    except Mismatch:
        job.say(
            f"The compiled encoder differed from {tokenizer.library} on a sample, so that part was done again by the "
            "library. Please report this; `engine: reference` uses the library for all parts."
        )
        write(partial(map, tokenizer.encode))
    job.save({**reader.report(), "tokenizer": _facts(job, tokenizer, marks)}, "report")


def _engine(job: Context, tokenizer: Tokenizer, path: Path) -> documents.Engine:
    if job.spec["engine"] == "spm_encode":
        from shardsmith.tokenizers.program import encode_lines

        if tokenizer.library != "sentencepiece":
            raise ShardsmithError("`spm_encode` runs SentencePiece models only, and this is none. Leave `engine` out.")
        scratch = scratch_path(job.output).parent
        return partial(encode_lines, model=path, dtype=id_type(tokenizer.vocab_size), scratch=scratch)
    if job.spec["engine"] == "auto":
        try:
            return partial(map, Checked(tokenizer.kernel(), tokenizer).encode)
        except Unsupported as why:
            job.say(f"Encoding with the {tokenizer.library} library, which is slower: {why}.")
    return partial(map, tokenizer.encode)


def _watching_line_ends(
    job: Context, tokenizer: Tokenizer, blocks: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    probe = tokenizer.encode(Ragged.from_strings(["a\nb"]))
    loses_them = job.spec["engine"] == "spm_encode" or "\n" not in tokenizer.decode(probe.values)
    for block in blocks:
        if loses_them and (Ragged.from_arrow(block["text"]).values == ord("\n")).any():
            job.say("Line ends are lost with this tokenizer and engine. To keep them, set `newline` to a token.")
            loses_them = False
        yield block


def _facts(job: Context, tokenizer: Tokenizer, marks: documents.Marks) -> dict[str, Any]:
    versions = {tokenizer.library: import_module(tokenizer.library).__version__}
    if job.spec["engine"] == "spm_encode":
        from shardsmith.tokenizers.program import version

        versions["spm_encode"] = version()
    return {
        "library": tokenizer.library,
        "engine": job.spec["engine"],
        "vocab_size": tokenizer.vocab_size,
        **{f"{name}_id": id for name, id in tokenizer.own_ids().items()},
        "added": marks._asdict(),
        "versions": versions,
    }
