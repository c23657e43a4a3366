"""The settings of `top`."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from shardsmith.engine.settings import Section, Text, not_boolean

_Share = Annotated[float, Field(gt=0, le=1)]
_Uses = Annotated[int, Field(ge=1, le=255), BeforeValidator(not_boolean)]


class TopSettings(Section):
    by: Text
    """A numeric field. Higher is better."""
    share: _Share = 1
    """The share of the documents to keep."""
    repeats: dict[_Share, _Uses] = Field(default_factory=dict)
    """How often the best are used: `{0.02: 3}` uses the best 2% three times."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if "share" not in self.model_fields_set and not self.repeats:
            raise ValueError("it needs `share` or `repeats`, as in {by: quality, share: 0.1}")
        if self.repeats and max(self.repeats) > self.share:
            raise ValueError(
                f"`repeats` names the best {max(self.repeats):g}, and `share` keeps only {self.share:g}. "
                "Both are shares of all the documents that reach the step"
            )
        return self
