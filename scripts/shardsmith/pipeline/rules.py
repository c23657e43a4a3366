"""The steps of the workflow, each of which is a Snakemake rule, and the files that their jobs declare."""

from typing import NamedTuple

RECEIPTS = "receipts"
"""The folder of the outputs that only vouch for other files: the results of tasks, or the data set itself."""


class Step(NamedTuple):
    version: int
    """Raise it when the same spec gives other bytes, so that caches are rebuilt. A golden test guards it."""
    outputs: dict[str, str]
    """The job's files within the cache, with {id} for its id."""
    module: str
    """The module of `pipeline.steps` that runs its jobs."""

    @property
    def has_receipt(self) -> bool:
        return self.outputs["main"].startswith(RECEIPTS)


def _files(name: str, version: int, module: str | None = None, **suffixes: str) -> tuple[str, Step]:
    return name, Step(version, {key: f"{name}/{{id}}{suffix}" for key, suffix in suffixes.items()}, module or name)


def _receipt(name: str, version: int, module: str = "tasks", **others: str) -> tuple[str, Step]:
    return name, Step(version, {"main": f"{RECEIPTS}/{{id}}.{name}.json", **others}, module)


STEPS = dict(
    [
        _files("listing", 1, main=".json"),
        _files("scan", 1, main=".size"),
        _files("split", 1, main=".plain", size=".size"),
        _files("download", 3, main=""),
        _receipt("transform", 1),
        _receipt("filtering", 1),
        _receipt("count", 1),
        _files("merge", 1, main=".counts"),
        _files("train", 2, main=""),
        _receipt("encode", 3),
        _receipt("test_items", 2),
        _receipt("screen", 2),
        _receipt("hash", 2),
        _files("dedup", 1, main=".arrow"),
        _receipt("survivors", 1),
        _receipt("minhash", 2),
        _files("near_match", 1, "near", main=".arrow"),
        _files("near_compare", 1, "near", main=".arrow"),
        _files("near_cluster", 1, "near", main=".arrow", examples=".json"),
        _receipt("tally", 1),
        _files("mix", 1, main=".json"),
        _receipt("layout", 1),
        _receipt("shuffle", 3),
        _receipt("pack", 4),
        _receipt("tokenizer", 2, "tokenizer"),
        _receipt("index", 3, "index", page="page/{id}.html"),
    ]
)
