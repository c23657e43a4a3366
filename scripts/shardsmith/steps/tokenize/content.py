"""What the records of a tokenized source can be, and the plain case of documents. Cheap to import."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from shardsmith.core.column_names import TEXT, TOKENS
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.content import Content
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner
from shardsmith.steps.tokenize.encode import Encode
from shardsmith.steps.tokenize.model import TransformersModel
from shardsmith.steps.tokenize.settings import Training

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.pipeline.config import Config
    from shardsmith.steps.text.documents import MakeTexts


class Tokenizable(Content):
    """Content that can be made into ids."""

    has_masks = False
    has_pairs = False
    """Whether the records are preference pairs. It is known once they have their text."""
    is_rendered = False
    """Whether a chat template makes the text, which then differs from what the ids decode to."""
    template: str | None = None
    """The user's own chat template, if there is one."""

    identity: Any = None
    """What the ids depend on besides the config and the model."""

    def before_tokenizing(self, records: Records) -> None:
        records.require_texts()

    def encoding(self, encode: Encode) -> Sequence[Stage]:
        """Return the stages from the text to the ids."""
        return [encode]

    def require_mask_column(self, name: str) -> None:
        """Raise if the source `name` would be trained wrongly without a column for its mask."""

    def contribute(self, planner: Planner) -> None:
        """Add what the report is to say of this kind of content."""


class Documents(Tokenizable):
    """Texts that are made of fields, by the config's `text`."""

    def __init__(self, config: Config, text: str | dict[str, str]) -> None:
        self._config, self._texts = config, text if isinstance(text, dict) else {TOKENS: text}
        self._is_one_text = isinstance(text, str)
        self._unstored_edit: str | None = None
        """The step that has edited a text which is no field."""

    def add_texts(self, records: Records) -> list[str]:
        text = self._texts.get(TOKENS, "")
        is_first = self._is_one_text and not (records.stages or records.files.data_set)
        if is_first and self._is_field(text, records):
            records.read_documents(text, lambda: self._stage(records, records.probe.fields))
        else:
            stage = self._stage(records, records.schema)
            required = [pattern.paths[0] for pattern in stage.texts.values() if pattern.is_field]
            records.read_for_text(
                [path for pattern in stage.texts.values() for path in pattern.paths], required, "text"
            )
            records.prepare(stage)
        return [TEXT + name for name in self._texts]

    def _is_field(self, text: str, records: Records) -> bool:
        if "{" not in text:
            return True
        from shardsmith.sources.columns import resolve

        return bool(resolve(records.probe.fields, text))

    def _stage(self, records: Records, schema: pa.Schema) -> MakeTexts:
        from shardsmith.engine.probing import output_schema
        from shardsmith.steps.text.documents import MakeTexts, Pattern

        with records.blaming("text"):
            stage = MakeTexts({name: Pattern.parse(template, schema) for name, template in self._texts.items()})
            output_schema([stage], schema)
        return stage

    def storing_edits(self, records: Records) -> Sequence[Stage]:
        from shardsmith.steps.text.record_texts import StoreTexts

        targets = {text: TEXT + name for name, text in self._texts.items() if self._is_field(text, records)}
        self._unstored_edit = records.step.name if len(targets) < len(self._texts) else None
        return [StoreTexts(targets)] if targets else []

    def before_rewriting(self, records: Records) -> None:
        if self._unstored_edit:
            raise ShardsmithError(
                f"`{self._unstored_edit}` edits a text that a pattern has made of several fields, and "
                f"`{records.step.name}` would then get the fields without that edit. Make the text a field first, "
                "with a `transform`, and name that field in `text`."
            )
        super().before_rewriting(records)

    def encoding(self, encode: Encode) -> Sequence[Stage]:
        if not self._config.has_sentence_pairs:
            return [encode]
        from shardsmith.steps.tokenize.sentence_pairs import JoinSentences

        is_trained = isinstance(self._config.tokenizer, Training)  # Its side files are not for encoding.
        model = encode.model if is_trained else TransformersModel(encode.model.place, encode.model.libraries)
        unframed = replace(encode, model=model, bos=False, eos=False)
        return [unframed, JoinSentences(unframed, encode.bos, encode.eos)]


def no_place_for_mask(source: str, cure: str = "") -> ShardsmithError:
    return ShardsmithError(
        f"`columns` has no place for the mask of the source {source}, so its prompts would be trained. "
        f"Add `labels` or `loss_mask`, with a format that holds several columns, such as parquet. {cure}".strip()
    )
