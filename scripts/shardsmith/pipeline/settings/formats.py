"""The options of the formats."""

from typing import Literal

from pydantic import Field

from shardsmith.pipeline.settings.fields import Section


class NpzOptions(Section):
    compress: bool = Field(default=False, description="Smaller files, which cannot be memory-mapped.")


class LmdbOptions(Section):
    value: Literal["raw", "msgpack", "pickle"] | None = Field(
        default=None, description="Default: raw for ids, else msgpack."
    )
    merge: bool = Field(default=False, description="One database per split.")


class LitdataOptions(Section):
    loader: Literal["tokens", "records"] | None = Field(
        default=None, description="Default: tokens for a lone `tokens` column."
    )
