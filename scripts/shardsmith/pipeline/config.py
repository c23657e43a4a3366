"""The config: its keys, their defaults and their checks. workflow/schemas is generated from this."""

import re
from collections.abc import Mapping
from itertools import compress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from shardsmith import steps
from shardsmith.core import column_kinds
from shardsmith.core.column_names import SENTENCES
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.format_names import FormatName
from shardsmith.engine import plugins, problems
from shardsmith.engine.settings import (
    Documents,
    Encoding,
    Expression,
    Fields,
    Location,
    Mark,
    MaybeCount,
    Section,
    Seed,
    Separator,
    Size,
    Text,
    Texts,
    TokenCount,
    from_text,
    listed,
    not_boolean,
)
from shardsmith.pipeline import defaults
from shardsmith.pipeline.config_file import read as read
from shardsmith.sources import registry
from shardsmith.steps.decontaminate.settings import EvaluationSets
from shardsmith.steps.dedup.settings import Dedup
from shardsmith.steps.examples.settings import KEYS as EXAMPLE_KEYS
from shardsmith.steps.examples.settings import ChatKey, Completion, Prompt, Tuning
from shardsmith.steps.filters.settings import Filters
from shardsmith.steps.read import dialects
from shardsmith.steps.read.settings import Source
from shardsmith.steps.settings import StepList
from shardsmith.steps.tokenize.settings import RankFile, TokenizerKey
from shardsmith.steps.transform.settings import Transform
from shardsmith.steps.write.settings import (
    JsonlOptions,
    LitdataOptions,
    LmdbOptions,
    MdsOptions,
    MegatronOptions,
    NpzOptions,
)

_S3 = re.compile(r"s3://[A-Za-z0-9][\w.-]*(?:/.*)?")


class Config(Section):
    """Shardsmith's config."""

    input: list[Source] = Field(min_length=1, description="A file, folder, glob or URL, or a list of sources.")
    text: Texts = Field(
        "text",
        description="The field with the text, a pattern over fields, several texts by name, or a sentence pair.",
    )
    documents: Documents = Field("file", description="What a document is in plain text.")
    separator: Separator = Field(
        None, description="The string between documents in plain text. It overrules `documents`."
    )
    encoding: Encoding = Field(None, description="Such as `cp1252`. Default: UTF-8, or what a byte order mark says.")
    kind: dialects.KindName = None
    json_field: dialects.JsonField = None
    json_orient: dialects.JsonOrient = None
    csv_escape: dialects.CsvEscape = None
    csv_columns: dialects.CsvColumns = None
    limit: MaybeCount = Field(None, description="Read only this many records of each source and split.")
    plugins: Annotated[list[Location], BeforeValidator(listed)] = Field(
        [], description="Your Python files that add steps or kinds of input."
    )
    steps: StepList = Field([], description="What is done to the records, in this order.")
    where: Expression = Field(None, description="Keep only the records for which this expression is true.")
    transform: Transform = Field(None, description="Your code on batches of records, as in `tidy.py:clean`.")
    filters: Filters = Field([], description="Drop documents for their quality, length or language.")
    chat: ChatKey = Field(False, description="Read conversations, and render them with a chat template.")
    prompt: Prompt = Field(None, description="The field or pattern that starts an example, and is not trained.")
    completion: Completion = Field(None, description="The field or pattern that is trained, or a preference pair.")
    keep: Fields = Field(None, description="Fields to store beside the tokens. A mapping renames them.")
    max_length: MaybeCount = Field(None, description="The most tokens in a record, BOS and EOS included.")
    overlong: Literal["drop", "truncate"] = Field("drop", description="What becomes of a record beyond `max_length`.")
    tokenizer: TokenizerKey = Field(
        description="A model's file, folder or hub name, or `none`. Optional if a local data set is a source."
    )
    engine: Literal["auto", "reference", "spm_encode"] = Field(
        "auto", description="`reference` is the tokenizer's own library, and `spm_encode` that program."
    )
    bos: Annotated[Mark | None, BeforeValidator(from_text)] = Field(
        None, description="Start each document with the model's BOS (true), or this token. Default: as the model does."
    )
    eos: Mark = Field(True, description="End each document with the tokenizer's own EOS (true), or this token.")
    newline: Separator = Field(None, description="A token to end each line with, for models that drop line ends.")
    parse_special_tokens: Annotated[bool | None, BeforeValidator(from_text)] = Field(
        None, description="Read a special token's spelling as that token. Default: no, and refuse text full of them."
    )
    formats: list[FormatName] = Field(
        ["npz"], min_length=1, description="What is written. Default for fine-tuning: `parquet`."
    )
    shard_size: Size = Field(
        "128MB", validate_default=True, description="Uncompressed input per shard. `MB` is 10⁶ bytes, `MiB` 2²⁰."
    )
    on_error: Literal["fail", "skip"] = Field(
        "fail", description="`skip` lists bad records in `rejected.jsonl` and goes on."
    )
    output: Location = Field("results", description="The data set's folder, or `s3://bucket/prefix`.")
    columns: Fields = Field(
        None, description="The fields to write, or with a tokenizer the token columns. A mapping renames them."
    )
    sequence_length: MaybeCount = Field(None, description="Write rows of exactly this many tokens.")
    pad_id: Annotated[
        Annotated[int, Field(ge=0, lt=1 << 31), BeforeValidator(not_boolean)] | None, BeforeValidator(from_text)
    ] = Field(None, description="The padding for input that is tokenized already. Default: 0.")
    packing: Literal["concat", "pad", "best-fit"] = Field(
        "concat", description="How documents fill rows. Default for fine-tuning: best-fit."
    )
    shuffle: Seed = Field(False, description="Shuffle each split: true, or a seed. Default for a mixture: true.")
    validation: float = Field(0, ge=0, lt=1, description="The share of training documents to hold out.")
    dedup: Dedup = Field(False, description="Drop exact copies (true), or near-copies too (`near`).")
    decontaminate: EvaluationSets = Field([], description="Drop training documents that overlap with these test sets.")
    token_budget: TokenCount = Field(None, description="The tokens of a mixture's train split, such as `10B`.")
    npz: NpzOptions = NpzOptions()
    lmdb: LmdbOptions = LmdbOptions()
    mds: MdsOptions = MdsOptions()
    litdata: LitdataOptions = LitdataOptions()
    megatron: MegatronOptions = MegatronOptions()
    jsonl: JsonlOptions = JsonlOptions()

    @field_validator("input", mode="before", json_schema_input_type=Text | Source | list[Text | Source])
    @classmethod
    def _sources(cls, given: Any) -> Any:
        return [source if isinstance(source, Mapping | Source) else {"path": source} for source in listed(given)]

    @field_validator("formats", mode="before", json_schema_input_type=FormatName | list[FormatName])
    @classmethod
    def _formats(cls, given: Any) -> Any:
        return list(dict.fromkeys(map(str, listed(given))))

    @field_validator("output")
    @classmethod
    def _writable(cls, output: str) -> str:
        if "://" in output and not _S3.fullmatch(output):
            raise ValueError(
                "this is neither a folder nor s3://bucket/prefix. Write to one of those, then copy from it"
            )
        if not set(output).isdisjoint("{}\n"):
            raise ValueError(
                "Snakemake cannot write to a path with braces or line ends. "
                "Choose another, or give it relative to a working directory below them"
            )
        return output

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        names = [source.name for source in self.input if source.name]
        if len(set(names)) < len(names):
            raise ValueError("two sources have the same `name`. Give each its own")
        if any(source.weight is not None for source in self.input) and not any(source.weight for source in self.input):
            raise ValueError("every `weight` is 0. Give a source a share")
        for source in self.input:
            if source.max_repeats > 1 and not self.mixes:
                raise ValueError("`max_repeats` bounds what a mixture takes. Set `weight` or `token_budget` too")
            self.tuning_of(source)
        if self.packing != "concat" and not self.sequence_length:
            raise ValueError("`packing` fills rows of a fixed length. Set `sequence_length` too")
        has_whole_records = (self.tunes or self.has_sentence_pairs) and self.packing != "concat"
        if self.overlong == "truncate" and not (self.max_length or has_whole_records):
            raise ValueError("`overlong` says what happens beyond `max_length`. Set that too")
        if self.pad_id is not None and (self.tokenizes or not self.sequence_length):
            raise ValueError("`pad_id` is for `sequence_length` with `tokenizer: none`. Leave it out")
        if self.tokenizes:
            self._check_sentence_pairs()
            self._check_texts()
            column_kinds.check(list((self.columns or {}).values()), bool(self.sequence_length), self.has_sentence_pairs)
        else:
            self._check_without_tokenizer()
        is_byte_level = isinstance(self.tokenizer, RankFile) or getattr(self.tokenizer, "train", None) == "byte-bpe"
        if self.engine == "spm_encode" and is_byte_level:
            raise ValueError("`spm_encode` runs SentencePiece models only. Leave `engine` out")
        return self

    def _check_without_tokenizer(self) -> None:
        cures = {"keep": "choose the fields with `columns`", "max_length": "drop long records with `where`"}
        for key in "newline", "bos", "max_length", "sequence_length" if self.tunes else "keep":
            if getattr(self, key):
                raise ValueError(f"`{key}` needs a tokenizer. Name one, or {cures.get(key, f'leave `{key}` out')}")

    def _check_sentence_pairs(self) -> None:
        if not self.has_sentence_pairs:
            return
        if not all(isinstance(source.text or self.text, list) for source in self.input):
            raise ValueError("only some sources have a pair in `text`. Give all a pair, or each kind its own `output`")
        if self.tunes:
            raise ValueError("a pair in `text` does not go with `chat`, `prompt` or `completion`. Leave it out")
        if self.sequence_length and self.packing == "concat":
            raise ValueError("`packing: concat` would cut the pairs of `text` apart. Set `packing: pad`")

    def _check_texts(self) -> None:
        if any(tuning and tuning.prompt and not tuning.completion for tuning in map(self.tuning_of, self.input)):
            raise ValueError(
                "`prompt` goes with `completion`, the text that is trained. Set that too, or write bare prompts "
                "with `tokenizer: none`"
            )
        names = [sorted(text) if isinstance(text := source.text or self.text, dict) else None for source in self.input]
        if any(name != names[0] for name in names):
            raise ValueError("the sources' `text` gives different token columns. Give all sources the same names")
        if self.tunes and (names[0] or self.newline or self.engine == "spm_encode"):
            other = "a mapping in `text`" if names[0] else "`newline`" if self.newline else "`engine: spm_encode`"
            raise ValueError(f"{other} does not go with `chat`, `prompt` or `completion`. Leave it out")
        if names[0] and (key := "columns" if self.columns else "sequence_length" if self.sequence_length else None):
            raise ValueError(
                f"`{key}` is for one text, and a mapping in `text` gives a token column for each of its names. "
                f"Leave `{key}` out; `max_length` limits the length"
            )
        if self.max_length and self.max_length <= (self.bos is not False) + bool(self.eos):
            raise ValueError(
                "`max_length` counts BOS and EOS, and leaves no room for text. Raise it, or set those keys to false"
            )
        for name in set(self.keep or ()).intersection(names[0] or self.token_columns):
            raise ValueError(f"`keep` has `{name}`, which is a token column. Rename it, as in {{my_{name}: {name}}}")

    @property
    def tokenizes(self) -> bool:
        return self.tokenizer not in ("none", "None", "NONE")

    @property
    def tunes(self) -> bool:
        """Whether any source holds fine-tuning examples."""
        return any([self.tuning_of(source) for source in self.input])  # noqa: C419, because each is checked

    @property
    def has_sentence_pairs(self) -> bool:
        return self.tokenizes and any(isinstance(source.text or self.text, list) for source in self.input)

    @property
    def mixes(self) -> bool:
        return self.token_budget is not None or any(source.weight for source in self.input)

    @property
    def token_columns(self) -> dict[str, str]:
        """With a tokenizer and one text, the kind of each column."""
        return self.columns or (column_kinds.EXAMPLE_COLUMNS if self.tunes else {"tokens": "tokens"})

    @property
    def deduplicates(self) -> bool:
        """Whether copies are dropped across all sources."""
        return bool(self.dedup) or any("dedup" in item for item in self.steps)

    def text_of(self, source: Source) -> str | dict[str, str]:
        """Return the source's field or pattern, or several of them by name."""
        text = source.text or self.text
        return dict(zip(SENTENCES, text, strict=True)) if isinstance(text, list) else text

    def tuning_of(self, source: Source) -> Tuning | None:
        return Tuning.of(*(self.of_source(source, key) for key in EXAMPLE_KEYS))

    @property
    def seed(self) -> int | None:
        """The seed of the shuffle, if there is one."""
        return None if self.shuffle is False else 0 if self.shuffle is True else self.shuffle

    def of_source(self, source: Source, key: str) -> Any:
        """The value of a key that a source may have of its own."""
        return getattr(source if key in source.model_fields_set else self, key)

    def options_of(self, format: str) -> dict[str, Any]:
        options: Section | None = getattr(self, format, None)
        return options.model_dump() if options else {}


def validate(given: Mapping[str, Any], origin: str = "the config") -> Config:
    """Check a config. A source of training data with `weight: 0` is then taken out, so that it affects nothing."""
    steps.forget_plugins()
    registry.forget_plugins()
    plugins.load(path for path in listed(given.get("plugins", [])) if isinstance(path, str))
    try:
        config = Config.model_validate({**defaults.for_config(given), **given})
    except ValidationError as error:
        raise ShardsmithError(problems.describe(error, origin)) from None
    is_used = [source.weight != 0 or source.split not in (None, "train") for source in config.input]
    return config if all(is_used) else validate({**given, "input": list(compress(given["input"], is_used))}, origin)
