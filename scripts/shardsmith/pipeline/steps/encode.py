"""Tokenizes one part into a file of blocks, which any number of formats are then packed from."""

from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith import tokenizers
from shardsmith.core.files import scratch_path
from shardsmith.core.ragged import Ragged, id_type
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.models import model_of
from shardsmith.pipeline.steps.parts import PartReader
from shardsmith.pipeline.steps.trails import trail_of
from shardsmith.report import warnings
from shardsmith.stages import vocabulary
from shardsmith.tokenizers import documents
from shardsmith.tokenizers.base import Tokenizer, Unsupported
from shardsmith.tokenizers.checked import Checked, Mismatch
from shardsmith.tokenizers.spellings import SpecialTokenWatch

_STEP = 1 << 16


def run(job: Context) -> None:
    spec = job.spec
    model = model_of(job, spec["model"])
    tokenizer = tokenizers.load(model, spec["parse_special_tokens"])
    marks = documents.marks_of(tokenizer, spec["bos"], spec["eos"], spec["newline"])
    reader = PartReader(job, spec["part"])
    schema = pa.schema({"tokens": pa.large_list(pa.from_numpy_dtype(id_type(tokenizer.vocab_size)))})

    def write(engine: documents.Engine) -> _Watch:
        watch = _Watch(job, tokenizer, marks)
        blocks = watch.texts(reader.blocks())
        with job.draft() as draft, pa.OSFile(bytes(draft), "wb") as file, pa.ipc.new_file(file, schema) as writer:
            for ids in documents.encode(blocks, engine, marks, by_line=spec["engine"] == "spm_encode"):
                writer.write_batch(pa.RecordBatch.from_arrays([ids.to_lists()], schema=schema))
                watch.ids.add(ids.values)
        return watch

    try:
        watch = write(_engine(job, tokenizer, model.path))
    except Mismatch:
        job.say(
            f"The compiled encoder differed from {tokenizer.library} on a sample, so that part was done again by the "
            "library. Please report this; `engine: reference` uses the library for all parts."
        )
        watch = write(partial(map, tokenizer.encode))
    facts, trail = _facts(job, tokenizer, marks), trail_of(job, spec["part"], reader)
    report = {**reader.report(), "tokenizer": facts, "encoding": watch.report(facts), "trail": trail}
    job.save({**report, "seal": job.cache.seal(job.own("main"))}, "report")


def _engine(job: Context, tokenizer: Tokenizer, path: Path) -> documents.Engine:
    if job.spec["engine"] == "spm_encode":
        from shardsmith.tokenizers.program import encode_lines, require_plain

        require_plain(tokenizer)
        scratch = scratch_path(job.output).parent
        return partial(encode_lines, model=path, dtype=id_type(tokenizer.vocab_size), scratch=scratch)
    if job.spec["engine"] == "auto":
        try:
            return partial(map, Checked(tokenizer.kernel(), tokenizer).encode)
        except Unsupported as why:
            job.say(f"Encoding with the {tokenizer.library} library, which is slower: {why}.")
    return partial(map, tokenizer.encode)


class _Watch:
    """How well the tokenizer suits the part."""

    def __init__(self, job: Context, tokenizer: Tokenizer, marks: documents.Marks) -> None:
        self._job, self._bytes, self._loses_line_ends = job, 0, False
        self.ids = vocabulary.Tally(tokenizer.vocab_size)
        self._specials = SpecialTokenWatch(tokenizer, marks)
        probe = tokenizer.encode(Ragged.from_strings(["a\nb"]))
        self._keeps_line_ends = marks.newline is not None or (
            job.spec["engine"] != "spm_encode" and "\n" in tokenizer.decode(probe.values)
        )

    def texts(self, blocks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for block in blocks:
            texts = Ragged.from_arrow(block["text"])
            text = texts.values
            self._specials.add(texts)
            self._bytes += len(text)
            if not (self._keeps_line_ends or self._loses_line_ends) and _has_line_end(text):
                self._job.say(warnings.LINE_ENDS)
                self._loses_line_ends = True
            yield block

    def report(self, facts: dict[str, Any]) -> dict[str, Any]:
        counts, unknown = self.ids.counts, vocabulary.unknown_id(facts)
        return {
            "bytes": self._bytes,
            "tokens": int(counts.sum()),
            "unknown": 0 if unknown is None else int(counts[unknown]),
            "loses_line_ends": self._loses_line_ends,
            "special_tokens": self._specials.findings(counts),
            "vocabulary": self._job.keep("vocabulary", self.ids.to_bytes()),
        }


def _has_line_end(text: NDArray[np.uint8]) -> bool:
    """Copying a little at a time and searching the bytes is several times faster than comparing the array."""
    return any(b"\n" in text[start : start + _STEP].tobytes() for start in range(0, len(text), _STEP))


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
