"""Renders conversations with the chat template."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shardsmith import tokenizers
from shardsmith.chat import loading
from shardsmith.chat.example import Example, with_system
from shardsmith.chat.loading import ChatSettings, Renderers
from shardsmith.chat.messages import KNOWN_KEYS
from shardsmith.chat.renderer import Renderer
from shardsmith.chat.sandbox import RunawayTemplate
from shardsmith.chat.splitting import Rendered
from shardsmith.core import arrays, blocks
from shardsmith.core.column_names import FIRST, TEXT
from shardsmith.core.counts import FURTHER_EXAMPLES
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.engine.context import Context
from shardsmith.engine.metrics import note_unused
from shardsmith.engine.rejections import Rejections
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of
from shardsmith.sources.faults import RecordError
from shardsmith.steps.examples import LITERALS, PACKED, RENDERED, SPANS
from shardsmith.steps.examples.completions import passed_on
from shardsmith.steps.tokenize.encode import Encode
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.spellings import pattern_for

_STRING, _PLACES = pa.large_string(), pa.large_list(pa.int64())


@dataclass(frozen=True)
class Render(Stage):
    """A conversation may become several examples. They share its origin, and the first stands for it in the counts."""

    names: list[str]
    """The names of the texts."""
    settings: ChatSettings
    encode: Encode
    """The stage that comes next."""
    parse_special_tokens: bool
    """Whether a control token that a message spells becomes that token."""
    skips: bool

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        kinds = (TEXT, _STRING), (RENDERED, _STRING), (SPANS, _PLACES), (LITERALS, _PLACES)
        made = [(prefix + name, type) for name in self.names for prefix, type in kinds]
        return pa.schema([*made, *map(given.field, passed_on(given)), (FIRST, pa.bool_())])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        renderers, rejections = self.renderers(context), Rejections(context, self.skips)
        guarded = pattern_for({*renderers.usual.guarded, *renderers.with_tools.guarded})
        for block in filter(len, given):
            # MessagePack stores strings as they are, so one search tells which conversations need a closer look.
            suspects = arrays.numbers(pc.match_substring_regex(block[PACKED], guarded)).tolist()
            rendered: list[list[Rendered]] = []
            rows: list[int] = []
            for row, example in enumerate(map(Example.unpacked, block[PACKED].to_pylist())):
                try:
                    renderings = self._rendered(example, renderers, suspects[row], context)
                except RecordError as error:
                    rejections.add(int(blocks.origins(block)[row]), error)
                    continue
                except RunawayTemplate as error:
                    raise _located(error, int(blocks.origins(block)[row]), context) from None
                rendered += renderings
                rows += [row] * len(renderings)
            if rendered:
                yield self._block(rendered, np.array(rows, np.intp), block, context)
        rejections.save()

    def _rendered(
        self, example: Example, renderers: Renderers, is_suspect: bool, context: Context
    ) -> list[list[Rendered]]:
        """Return the examples that it becomes, each with a rendering for every text."""
        renderer, (sides, tools, variables) = renderers.of(example), example
        sides = [with_system(side, self.settings.system) for side in sides] if self.settings.system else sides
        keys = {key for side in sides for message in side if len(message) > 2 for key in message} - KNOWN_KEYS
        for name in sorted(keys - renderers.words):
            note_unused(context.metrics, f"a message's {name}", 1)
        for name in sorted(variables.keys() - renderers.words):
            note_unused(context.metrics, name, 1)
        if len(sides) > 1:
            return [[renderer.render(side, tools, is_suspect, variables) for side in sides]]
        return [[rendering] for rendering in renderer.examples(sides[0], tools, is_suspect, variables)]

    def _block(
        self, rendered: list[list[Rendered]], rows: NDArray[np.intp], given: pa.RecordBatch, context: Context
    ) -> pa.RecordBatch:
        """`rows` has the row of `given` that each example is from."""
        is_first, other = np.diff(rows, prepend=-1) > 0, context.metrics.counts.other
        spelling = {row for row, sides in zip(rows.tolist(), rendered, strict=True) for side in sides if side.literals}
        if spelling:
            other["control_tokens"] += len(spelling)
        if not is_first.all():
            other[FURTHER_EXAMPLES] += int(np.count_nonzero(~is_first))
        columns = [column for side in zip(*rendered, strict=True) for column in self._columns(side)]
        others = blocks.take(given.select(passed_on(given.schema)), rows)
        return pa.record_batch(
            [*columns, *others.columns, arrays.of_flags(is_first)], self.schema(given.schema, context)
        )

    def renderers(self, context: Context) -> Renderers:
        key = f"renderers {self.settings} {self.encode.model}"
        if key not in context.shared:
            model, tokenizer = self.encode.model.for_encoding(context.cache), self.encode.encoder(context).tokenizer
            if locate.stored_name(model.path) == locate.JSON:
                added = loading.added_tokens(model.path)
            else:
                added = dict.fromkeys(tokenizers.load(model).unparsed_tokens(), True)
            ids = tokenizer.own_ids().items()
            special_tokens = {f"{role}_token": tokenizer.token_name(id) or "" for role, id in ids if id is not None}
            context.shared[key] = loading.renderers(model, self.settings, added, special_tokens, context.say)
            _check_fit(context.shared[key].usual, tokenizer, context)
        renderers: Renderers = context.shared[key]
        return renderers

    def _columns(self, rendered: tuple[Rendered, ...]) -> list[pa.Array]:
        texts, spans, literals = zip(*rendered, strict=True)
        column = array_of(texts, _STRING)
        edges = np.fromiter(chain.from_iterable(chain.from_iterable(spans)), np.int64)
        literals = ([],) * len(texts) if self.parse_special_tokens else literals
        places = np.fromiter(chain.from_iterable(literals), np.int64)
        lengths = [np.fromiter(map(len, ranges), np.int64) for ranges in (spans, literals)]
        lists = Ragged(edges, 2 * arrays.running(lengths[0])), Ragged(places, arrays.running(lengths[1]))
        return [column, column, *(items.to_lists() for items in lists)]


def _located(error: RunawayTemplate, origin: int, context: Context) -> InputError:
    if not context.metrics.part:
        return error
    where = ", ".join(filter(None, context.locate(origin)))
    cure = f"{error.cure}. `on_error: skip` does not apply, as every record could cost as much"
    return InputError(error.file, f"{error.problem}, on the conversation in {where}", cure)


def _check_fit(renderer: Renderer, tokenizer: Tokenizer, context: Context) -> None:
    """A user's template may have been written for another tokenizer."""
    for token in sorted(renderer.tags.intersection(renderer.control_tokens)):
        if tokenizer.token_id(token) not in tokenizer.encode(Ragged.from_strings([token])).values:
            raise ShardsmithError(
                f"`chat`: the template writes {token}, and this tokenizer would encode that as plain text. "
                "Set `tokenizer` to the model's folder or its tokenizer.json."
            )
    if not (turns := renderer.turns):
        return
    if tokenizer.token_id(turns.ends[0]) is None:
        context.say(
            f"The chat template ends a turn with {turns.ends[0]}, which is not one token of this tokenizer. "
            "Check that `template` and `tokenizer` belong together."
        )
    if turns.is_open_ended:
        context.say(
            "The chat template puts no token after the last turn, so the model does not learn to stop there. "
            f"To add {turns.ends[0]} at the end, name a changed copy as `template`."
        )
