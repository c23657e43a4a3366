"""The settings of a source."""

import unicodedata
from collections.abc import Callable
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_serializer, model_validator

from shardsmith.engine.settings import (
    Count,
    Documents,
    Encoding,
    Expression,
    Location,
    MaybeCount,
    Section,
    Separator,
    Text,
    Texts,
)
from shardsmith.steps.examples.settings import KEYS as EXAMPLE_KEYS
from shardsmith.steps.examples.settings import ChatKey, Completion, Prompt
from shardsmith.steps.filters.settings import Filters
from shardsmith.steps.read import dialects
from shardsmith.steps.settings import StepList
from shardsmith.steps.transform.settings import Transform

INHERITED = (
    *("text", "documents", "separator", "encoding", "limit", "where", "transform", "filters"),
    *dialects.KEYS,
    *EXAMPLE_KEYS,
)
"""The keys that a source takes from the top level unless it has its own."""


class Source(Section):
    """Files, and how to read them. Reading keys that are left out come from the top level."""

    path: Location | None = Field(
        None, description="A file, folder or glob: local, or a URL such as s3://, hf://datasets/, gs:// or https://."
    )
    list: Location | None = Field(
        None, description="In place of `path`: a file, perhaps remote or compressed, with a path or URL on each line."
    )
    base: Location | None = Field(
        None, description="The folder or URL that the relative lines of `list` start from. Default: the list's folder."
    )
    name: Text | None = Field(None, description="The source's name in the index. Default: its file or folder name.")
    split: Annotated[str, Field(pattern=r"^\w[\w-]*$")] | None = Field(
        None, description="The split of all its files. Default: by each file's name."
    )
    text: Texts | None = None
    documents: Documents | None = None
    separator: Separator = None
    encoding: Encoding = None
    kind: dialects.KindName = None
    json_field: dialects.JsonField = None
    json_orient: dialects.JsonOrient = None
    csv_escape: dialects.CsvEscape = None
    csv_columns: dialects.CsvColumns = None
    limit: MaybeCount = None
    where: Expression = None
    transform: Transform = None
    filters: Filters = Field([])
    steps: StepList = Field([], description="Its own steps, which come first and see this source alone.")
    chat: ChatKey = False
    prompt: Prompt = None
    completion: Completion = None
    weight: float | None = Field(None, ge=0, allow_inf_nan=False, description="Its share of a mixture's tokens.")
    max_repeats: Count = Field(1, description="How often a mixture may use each of its documents.")

    @model_serializer(mode="wrap")
    def _without_inherited_keys(self, serialize: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """A key that is null overrules the top level, so one that was left out must stay out."""
        given = self.model_fields_set
        unused = {key for key in ("path", "list", "base") if getattr(self, key) is None}
        left_out = unused | set(INHERITED).difference(given)
        return {key: value for key, value in serialize(self).items() if key not in left_out}

    @model_validator(mode="after")
    def _names_files(self) -> Self:
        if (self.path is None) == (self.list is None):
            raise ValueError("a source needs either `path` or `list`")
        if self.base and not self.list:
            raise ValueError("`base` goes with `list`. Make it part of `path`")
        return self

    @property
    def location(self) -> str:
        """Its `path`, or else its `list`."""
        return self.path or self.list or ""

    @field_validator("split")
    @classmethod
    def _usable_split(cls, split: str | None) -> str | None:
        usual = unicodedata.normalize("NFKC", split or "").lower()
        if usual == "tokenizer":
            raise ValueError("the output's folder `tokenizer` holds the model. Give the split another name")
        if usual in ("validation", "valid", "val", "dev"):
            return "validation"
        return usual if usual in ("train", "test") else split
