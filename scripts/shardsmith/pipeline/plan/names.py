"""What the rules must know before there are any jobs."""

from typing import NamedTuple

from shardsmith.pipeline.rules import STEPS


class Names(NamedTuple):
    output: str
    """The folder in which the data set is built."""
    cache: str
    logs: str
    index_id: str
    tokenizer_id: str
    sizes_id: str
    unmeasured: list[str]
    keeps_copies: bool
    """Whether unpacked archives stay in the cache, there being no tokens to pack another format from."""

    def file(self, step: str, key: str = "main", id: str = "{id}") -> str:
        """The path of a step's output, as a pattern for Snakemake."""
        return f"{self.cache}/{STEPS[step].outputs[key].replace('{id}', id)}"

    def log(self, step: str, id: str = "{id}") -> str:
        return f"{self.logs}/{id}.{step}.log"
