"""The options of the formats."""

from typing import Literal

from pydantic import Field

from shardsmith.engine.settings import Section

Compression = Literal["zstd"] | None


class NpzOptions(Section):
    compress: bool = Field(default=False, description="Smaller files, which cannot be memory-mapped.")


class LmdbOptions(Section):
    value: Literal["raw", "msgpack", "pickle"] | None = Field(
        default=None, description="How a record is stored. Default: `raw` for ids, else `msgpack`."
    )
    merge: bool = Field(default=False, description="One database per split.")


class MegatronOptions(Section):
    merge: bool = Field(default=False, description="One pair of .bin and .idx files per split.")


class JsonlOptions(Section):
    compression: Literal["gzip", "zstd"] | None = Field(default=None, description="Write .jsonl.gz or .jsonl.zst.")


class MdsOptions(Section):
    compression: Compression = Field(default=None, description="Smaller shards, which are unpacked before use.")


class LitdataOptions(Section):
    compression: Compression = Field(default=None, description="Smaller chunks, which are unpacked before use.")
    loader: Literal["tokens", "records"] | None = Field(
        default=None, description="The item loader that will read it. Default: `tokens` for a lone `tokens` column."
    )
