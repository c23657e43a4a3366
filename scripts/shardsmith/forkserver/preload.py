"""What the server loads for its jobs. A failure here is passed over: the job that needs the thing will report it."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from shardsmith import tokenizers
from shardsmith.core import serial
from shardsmith.engine.cache import Cache
from shardsmith.forkserver import process
from shardsmith.pipeline import config_file
from shardsmith.steps.tokenize.encode import Encode
from shardsmith.tokenizers import export, locate

_FOR_ANY_JOB = "pipeline.job_main", "engine.part_reader", "engine.cached_blocks", "dataset.shards"
_FOR_ENCODING = "steps.tokenize.encoder", "sources.kinds.json.jsonl", "tokenizers.bytelevel.kernel"
_FOR_LATER = (
    "steps.columns.measure",
    "steps.columns.token_columns",
    "steps.write.sink",
    "formats.npz",
    "steps.publish.index",
    "steps.publish.step",
    "steps.read.publishing",
    "steps.read.report",
    "steps.tokenize.report",
    "steps.tokenize.publishing",
    "sources.kinds.parquet.reader",
)
_PLAIN_RULES = "scan", "split", "download", "encode", "pack", "tokenizer", "index"
_FOR_OTHER_RULES = "pyarrow.compute", "numpy.ma"
"""Most jobs of the other rules import these, which takes longer than the work of a small one."""


class Preloader:
    """Works through a list while no job waits. Snakemake's own start leaves time for most of it."""

    def __init__(self, config: Path) -> None:
        self._config = config
        self._queue: deque[Callable[[], object]] = deque(_imports(_FOR_ANY_JOB))
        self._queue += self._load_named_model, *_imports(_FOR_ENCODING), _prepare_kernel
        self._queue += *_imports(_FOR_LATER), _compile_templates, self._convert_local_model
        self._encodes: set[str] = set()

    def has_more(self) -> bool:
        return bool(self._queue)

    def load_next(self) -> None:
        with suppress(Exception):
            self._queue.popleft()()

    def load_for(self, message: bytes) -> None:
        """Load what a job needs here, so that all later jobs share it."""
        if not any(process.is_of_rule(message, rule) for rule in _PLAIN_RULES):
            for name in _FOR_OTHER_RULES:
                with suppress(Exception):
                    import_module(name)
        if not process.is_of_rule(message, "encode"):
            return
        with suppress(Exception):
            job = serial.loads(message)
            pipelines = (pipeline for task in job["spec"].tasks.values() for pipeline in task.pipelines)
            for stage in (stage for pipeline in pipelines for stage in pipeline.stages):
                if isinstance(stage, Encode) and repr(stage) not in self._encodes:
                    self._encodes.add(repr(stage))
                    _keep(stage.model.for_encoding(Cache(job["output"]).root), bool(stage.parse_special_tokens))

    @cached_property
    def _given(self) -> dict[str, Any]:
        return config_file.read(self._config) if self._config.is_file() else {}

    def _named_model(self) -> locate.ModelFiles | locate.Rivals | locate.OnHub | None:
        return locate.locate(name) if isinstance(name := self._given.get("tokenizer"), str) and name != "none" else None

    def _load_named_model(self) -> None:
        """A model on the hub comes last. The job that asks the hub for it is the first, and must not wait for that."""
        if isinstance(model := self._named_model(), locate.ModelFiles):
            _keep(model, self._given.get("parse_special_tokens") is True)
        elif isinstance(model, locate.OnHub):
            import_module("shardsmith.tokenizers.hub")
            self._queue += partial(self._load_from_hub_cache, model), _prepare_kernel

    def _load_from_hub_cache(self, wanted: locate.OnHub) -> None:
        """Jobs know a model by its content, so they pass this one over if the hub has a newer one."""
        from shardsmith.tokenizers import hub

        if not self._encodes and (model := hub.cached(wanted)):
            _keep(model, self._given.get("parse_special_tokens") is True)

    def _convert_local_model(self) -> None:
        """Make a SentencePiece model's copy for transformers, which would otherwise hold up the last job."""
        if isinstance(model := self._named_model(), locate.ModelFiles) and locate.SENTENCEPIECE in model.files():
            export.files(model)


def _imports(names: Iterable[str]) -> list[Callable[[], object]]:
    return [partial(import_module, f"shardsmith.{name}") for name in names]


def _prepare_kernel() -> None:
    tokenizers.prepare_kept()
    process.return_freed_memory()


def _keep(model: locate.ModelFiles, parse_special_tokens: bool) -> None:
    tokenizers.keep(model, parse_special_tokens)
    process.return_freed_memory()


def _compile_templates() -> None:
    from shardsmith.report import page

    page.compile_templates()
