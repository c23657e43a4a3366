"""A loaded tokenizer at work on blocks, with the figures that tell how well it suits them."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith import tokenizers
from shardsmith.core import blocks
from shardsmith.core.column_names import FIRST, IDS, LAST, TEXT
from shardsmith.core.files import scratch_path
from shardsmith.core.ragged import Ragged, id_type
from shardsmith.engine import vocabulary
from shardsmith.engine.context import Context
from shardsmith.engine.metrics import LINE_ENDS, Encoding, TokenizerInfo
from shardsmith.tokenizers import documents, locate
from shardsmith.tokenizers.base import Encoder as TextEncoder
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.checked import Checked
from shardsmith.tokenizers.spellings import SpecialTokenWatch

_SEARCH_STEP = 1 << 16


def encoded_schema(given: pa.Schema, id_type: pa.DataType) -> pa.Schema:
    texts = blocks.named(given, TEXT)
    ids = [(IDS + name.removeprefix(TEXT), pa.large_list(id_type)) for name in texts]
    return pa.schema([*ids, *(field for field in given if field.name not in texts)])


class Encoder:
    def __init__(
        self,
        model: locate.ModelFiles,
        engine: str,
        bos: bool | str | None,
        eos: bool | str,
        newline: str | None,
        parse_special_tokens: bool | None,
        tables: Path | None = None,
    ) -> None:
        """`tables` is the file through which jobs share the compiled encoder's tables."""
        self._path, self._engine_name, self._tables = model.path, engine, tables
        self.tokenizer = tokenizers.load(model, bool(parse_special_tokens))
        self._refuses_formatted = parse_special_tokens is None
        self.id_type = pa.from_numpy_dtype(id_type(self.tokenizer.vocab_size))
        self.marks = documents.marks_of(self.tokenizer, bos, eos, newline)
        probe = self.tokenizer.encode(Ragged.from_strings(["a\nb"]))
        self._keeps_line_ends = self.marks.newline is not None or (
            engine != "spm_encode" and "\n" in self.tokenizer.decode(probe.values)
        )

    def encode(self, given: Iterable[pa.RecordBatch], context: Context, uses_kernel: bool) -> Iterator[pa.RecordBatch]:
        engine, figures = self._engine(context, uses_kernel), Encoding()
        id_counts = vocabulary.IdCounts(self.tokenizer.vocab_size)
        specials = SpecialTokenWatch(self.tokenizer)
        # An engine may read ahead, so each block's other columns wait here for its ids.
        waiting: deque[tuple[pa.Schema, list[pa.Array]]] = deque()

        def texts() -> Iterator[documents.Texts]:
            for block in filter(len, given):
                names, schema = blocks.named(block.schema, TEXT), encoded_schema(block.schema, self.id_type)
                waiting.append((schema, [block[name] for name in schema.names[len(names) :]]))
                # The start of a copy does not tell whether the whole spells a special token.
                is_cut = (
                    np.isin(blocks.origins(block), np.concatenate(context.shortened)) if context.shortened else None
                )
                for name in names:
                    rows = Ragged.from_arrow(block[name])
                    self._examine(rows.values, figures, context)
                    specials.add(rows, is_cut)
                    yield documents.Texts(rows, blocks.flags(block, FIRST), blocks.flags(block, LAST))

        columns = []
        for ids in documents.encode(texts(), engine, self.marks, by_line=self._engine_name == "spm_encode"):
            id_counts.add(ids.values)
            columns.append(ids.to_lists())
            if len(columns) + len(waiting[0][1]) == len(waiting[0][0]):
                schema, others = waiting.popleft()
                yield pa.RecordBatch.from_arrays([*columns, *others], schema=schema)
                columns = []

        context.metrics.tokenizer = info = self._info()
        figures.tokens = int(id_counts.counts.sum())
        unknown = vocabulary.unknown_id(info.own_ids["unk"], info.own_ids["eos"], info.added)
        figures.unknown = 0 if unknown is None else int(id_counts.counts[unknown])
        figures.special_tokens = specials.findings()
        if self._refuses_formatted:
            specials.refuse_formatted()
        figures.vocabulary_file = context.save("vocabulary", id_counts.to_bytes())
        context.metrics.encoding = figures

    def encode_unchecked(self, texts: Ragged) -> Ragged:
        """For measuring only. These ids are not counted, and not compared with the library's."""
        with suppress(Unsupported):
            if self._engine_name == "auto":
                return self._kernel.encode(texts)
        return self.tokenizer.encode(texts)

    def _engine(self, context: Context, uses_kernel: bool) -> documents.Engine:
        tokenizer = self.tokenizer
        if self._engine_name == "spm_encode":
            from shardsmith.tokenizers.program import encode_lines, require_plain

            require_plain(tokenizer)
            scratch = scratch_path(context.output).parent
            return partial(encode_lines, model=self._path, dtype=id_type(tokenizer.vocab_size), scratch=scratch)
        if self._engine_name == "auto" and uses_kernel:
            try:
                return partial(map, Checked(self._kernel, tokenizer).encode)
            except Unsupported as why:
                context.say(f"Encoding with the {tokenizer.library} library, which is slower: {why}.")
        return partial(map, tokenizer.encode)

    @cached_property
    def _kernel(self) -> TextEncoder:
        """Serves all tasks of the job, so that its word cache stays warm. Raises Unsupported."""
        return self.tokenizer.kernel(tables=self._tables)

    def _examine(self, text: NDArray[np.uint8], figures: Encoding, context: Context) -> None:
        figures.bytes += len(text)
        if not (self._keeps_line_ends or figures.loses_line_ends) and _has_line_end(text):
            context.say(LINE_ENDS)
            figures.loses_line_ends = True

    def _info(self) -> TokenizerInfo:
        tokenizer = self.tokenizer
        versions = {tokenizer.library: import_module(tokenizer.library).__version__}
        if self._engine_name == "spm_encode":
            from shardsmith.tokenizers.program import version

            versions["spm_encode"] = version()
        own_ids, added = tokenizer.own_ids(), self.marks.ids()
        return TokenizerInfo(tokenizer.library, self._engine_name, tokenizer.vocab_size, own_ids, added, versions)


def _has_line_end(text: NDArray[np.uint8]) -> bool:
    """Copying a little at a time and searching the bytes is several times faster than comparing the array."""
    return any(b"\n" in text[start : start + _SEARCH_STEP].tobytes() for start in range(0, len(text), _SEARCH_STEP))
