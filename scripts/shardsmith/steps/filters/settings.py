"""The settings of `filters`. The rules of a filter apply in the order of its keys, and null switches one off."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_serializer, model_validator

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.settings import Location, Section, Text, from_text, listed, not_boolean
from shardsmith.steps.filters import fineweb2


def _number(value: Any) -> Any:
    if isinstance(value := from_text(value), bool):
        raise ValueError(f"{str(value).lower()} will not do. It should be a number, or null to switch the rule off")
    return value


def _codes(given: Any) -> Any:
    """YAML reads `no`, which is Norwegian, as false."""
    return ["no" if code is False else code for code in listed(given)]


def _check_ranges(section: Section, *measures: str) -> None:
    for measure in measures:
        least, most = getattr(section, f"min_{measure}"), getattr(section, f"max_{measure}")
        if None not in (least, most) and least > most:
            raise ValueError(f"`min_{measure}` is {least:g} and `max_{measure}` {most:g}, so nothing would be kept")


Share = Annotated[Annotated[float, Field(ge=0, le=1)] | None, BeforeValidator(_number)]
Ratio = Annotated[Annotated[float, Field(ge=0, allow_inf_nan=False)] | None, BeforeValidator(_number)]
Amount = Annotated[Annotated[int, Field(ge=0, lt=1 << 31)] | None, BeforeValidator(_number)]


class GopherRepetition(Section):
    """Drops documents with many repeated paragraphs, lines or n-grams."""

    max_duplicate_paragraphs: Share = 0.3
    max_duplicate_paragraph_chars: Share = 0.2
    max_duplicate_lines: Share = 0.3
    max_duplicate_line_chars: Share = 0.2
    """The share of paragraphs or lines that are repeats, and of the characters in those."""
    max_top_2gram: Ratio = 0.2
    max_top_3gram: Ratio = 0.18
    max_top_4gram: Ratio = 0.16
    """The share of characters in the most frequent n-gram."""
    max_duplicate_5gram: Share = 0.15
    max_duplicate_6gram: Share = 0.14
    max_duplicate_7gram: Share = 0.13
    max_duplicate_8gram: Share = 0.12
    max_duplicate_9gram: Share = 0.11
    max_duplicate_10gram: Share = 0.1
    """The share of characters in repeated n-grams."""


class GopherQuality(Section):
    """Drops documents that do not look like prose."""

    min_words: Amount = 50
    max_words: Amount = 100_000
    """The length in words."""
    min_mean_word_length: Ratio = 3.0
    max_mean_word_length: Ratio = 10.0
    """The mean characters of a word."""
    max_hashes: Ratio = 0.1
    max_ellipses: Ratio = 0.1
    """`#` or ellipses per word."""
    max_bullet_lines: Share = 0.9
    max_ellipsis_lines: Share = 0.3
    """The share of lines that start with a bullet, or end in an ellipsis."""
    min_alphabetic_words: Share = 0.8
    """The share of words with a letter."""
    min_stop_words: Amount = 2
    """How many of `stop_words` must occur."""
    stop_words: list[Text] = "the be to of and that have with".split()
    """Words that any prose has."""

    @model_validator(mode="after")
    def _satisfiable(self) -> Self:
        _check_quality(self)
        return self


def _check_quality(section: GopherQuality) -> None:
    _check_ranges(section, "words", "mean_word_length")
    if (section.min_stop_words or 0) > len(set(section.stop_words)):
        raise ValueError("there are fewer `stop_words` than `min_stop_words`, so nothing would be kept")


class C4(Section):
    """Removes lines that are not prose, and drops documents with code, placeholders or few sentences."""

    max_word_length: Amount = 1000
    """Remove lines with a longer word."""
    min_line_words: Amount = 3
    """Remove lines with fewer words, and so blank ones too."""
    remove_citations: bool = True
    """Remove citation marks."""
    remove_unpunctuated_lines: bool = True
    """Remove lines without final punctuation."""
    remove_javascript_lines: bool = True
    remove_policy_lines: bool = True
    """Remove notices on scripts, and on policies."""
    drop_lorem_ipsum: bool = True
    drop_curly_bracket: bool = True
    """Drop documents with placeholder text, or with a `{`."""
    min_sentences: Amount = 5
    """The fewest sentences in the lines that stay."""


class FinewebQuality(Section):
    """Drops documents that are mostly lists or menus."""

    min_punctuated_lines: Share = 0.12
    """The share of lines that end in punctuation."""
    max_short_lines: Share = 0.67
    """The share of short lines."""
    short_line_length: Annotated[int, Field(ge=0, lt=1 << 31), BeforeValidator(not_boolean)] = 30
    """The most characters of a short line."""
    max_repeated_line_chars: Share = 0.01
    """The share of characters in repeated lines."""
    max_newlines_per_word: Ratio = 0.3
    """A document with more is taken for a list."""


class Fineweb(Section):
    """FineWeb's four filters, with their settings by name. Here, `c4` keeps lines without final punctuation."""

    gopher_repetition: GopherRepetition = GopherRepetition()
    gopher_quality: GopherQuality = GopherQuality()
    c4: C4 = C4()
    fineweb_quality: FinewebQuality = FinewebQuality()

    def filters(self) -> list["Filter"]:
        by_name = dict(self)
        if "remove_unpunctuated_lines" not in self.c4.model_fields_set:
            by_name["c4"] = self.c4.model_copy(update={"remove_unpunctuated_lines": False})
        return [Filter(**{name: settings}) for name, settings in by_name.items()]


def _without_defaults(schema: dict[str, Any]) -> None:
    for key in schema["properties"].values():
        key.pop("default", None)


class Fineweb2(GopherQuality, FinewebQuality, GopherRepetition):
    """FineWeb-2's filters for one language. A setting that is not given has the published value."""

    model_config = ConfigDict(json_schema_extra=_without_defaults)

    language: Annotated[Location, AfterValidator(fineweb2.checked)]
    """A name such as `deu_Latn`, or one of FineWeb-2's config files."""

    @model_validator(mode="before")
    @classmethod
    def _with_language(cls, given: Any) -> Any:
        if not isinstance(given, Mapping | Fineweb2):
            return {"language": given}
        if isinstance(given, Mapping) and not given:
            raise ValueError("this needs a language, as in {fineweb2: {language: deu_Latn}}")
        return given

    @model_validator(mode="after")
    def _satisfiable(self) -> Self:
        """The inherited defaults are for English, so the check waits for `with_published`."""
        return self

    @model_serializer
    def _given(self) -> dict[str, Any]:
        return {key: value for key, value in self if key in self.model_fields_set}

    def with_published(self) -> dict[str, Any]:
        """Return all settings. This reads the language's file, if it has one."""
        given = self._given()
        settings = fineweb2.settings(given.pop("language")) | given
        try:
            _check_quality(GopherQuality.model_construct(**settings))
        except ValueError as error:
            raise ShardsmithError(f"`fineweb2`: with the thresholds of {self.language}, {error}.") from None
        return settings


class Length(Section):
    """Drops documents that are too short or too long."""

    min_chars: Amount = None
    max_chars: Amount = None
    min_words: Amount = None
    max_words: Amount = None
    """Give at least one bound."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if all(bound is None for _, bound in self):
            raise ValueError("this needs a bound, as in {length: {min_words: 50}}")
        _check_ranges(self, "chars", "words")
        return self


class Language(Section):
    """Drops documents in other languages."""

    keep: Annotated[list[Text], Field(min_length=1), BeforeValidator(_codes, json_schema_input_type=Any)]
    """The codes of the languages to keep, such as `en`."""
    min_score: Share = 0.65
    """The least probability of those languages together."""
    model: Location | None = Field(None, description="A fastText model, as a path or a hub file. Default: py3langid.")

    @model_validator(mode="before")
    @classmethod
    def _with_keep(cls, given: Any) -> Any:
        return {"keep": given} if isinstance(given, str | list) else given


class Filter(Section):
    """One filter, with its settings."""

    fineweb: Fineweb | None = None
    fineweb2: Fineweb2 | None = None
    gopher_repetition: GopherRepetition | None = None
    gopher_quality: GopherQuality | None = None
    c4: C4 | None = None
    fineweb_quality: FinewebQuality | None = None
    length: Length | None = None
    language: Language | None = None

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("each item of the list is one filter, as in [c4, {length: {min_words: 50}}]")
        return self

    @model_serializer(mode="wrap")
    def _without_others(self, serialize: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        return {self.name: serialize(self)[self.name]}

    @property
    def name(self) -> str:
        return next(iter(self.model_fields_set))

    @property
    def settings(self) -> dict[str, Any]:
        return self.fineweb2.with_published() if self.fineweb2 else dict(getattr(self, self.name))

    @property
    def given_settings(self) -> dict[str, Any]:
        return dict(getattr(self, self.name).model_dump(exclude_defaults=True))


def _as_mappings(given: Any) -> Any:
    """A name alone stands for the filter with its defaults."""
    items = [] if (given := from_text(given)) is None or given is False else listed(given)
    items = [{item: None} if isinstance(item, str) else item for item in items]
    return [
        {name: {} if value is None else value for name, value in item.items()} if isinstance(item, Mapping) else item
        for item in items
    ]


def _expanded(given: list[Filter]) -> list[Filter]:
    filters = [filter for item in given for filter in (item.fineweb.filters() if item.fineweb else [item])]
    names = [item.name for item in filters]
    if twice := next((name for name in names if names.count(name) > 1), None):
        cure = "Give it once, with all its settings"
        if twice in Fineweb.model_fields and any(item.fineweb for item in given):
            cure = f"It is part of `fineweb`: set it there, as in {{fineweb: {{{twice}: {{…}}}}}}"
        raise ValueError(f"`{twice}` would run twice. {cure}")
    return filters


_Name = Literal["fineweb", "gopher_repetition", "gopher_quality", "c4", "fineweb_quality"]
Filters = Annotated[
    list[Filter],
    AfterValidator(_expanded),
    BeforeValidator(_as_mappings, json_schema_input_type=list[_Name | Filter] | _Name | Filter | None),
]
"""Once it is checked, the preset has become its four filters."""


def filters_of(item: Mapping[str, Any]) -> list[Filter]:
    """Return the filters that one item of `steps` stands for. Raises ValueError."""
    return _expanded([Filter.model_validate(_as_mappings(item)[0])])
