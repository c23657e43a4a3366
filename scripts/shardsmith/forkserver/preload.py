"""What the server loads for its jobs. A failure here is passed over: the job that needs the thing will report it."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from shardsmith import tokenizers
from shardsmith.core import serial
from shardsmith.engine.cache import Cache
from shardsmith.forkserver import process
from shardsmith.pipeline import config_file
from shardsmith.steps.tokenize.encode import Encode
from shardsmith.tokenizers import export, locate

_FOR_ANY_JOB = "pipeline.job_main", "engine.part_reader", "engine.cached_blocks", "dataset.shards"
_FOR_LATER = (
    "steps.tokenize.encoder",
    "steps.columns.measure",
    "steps.columns.token_columns",
    "steps.write.sink",
    "formats.npz",
    "sources.kinds.json.jsonl",
    "sources.kinds.parquet.reader",
    "steps.publish.index",
    "steps.publish.step",
    "steps.read.publishing",
    "steps.read.report",
    "steps.tokenize.report",
    "steps.tokenize.publishing",
)


class Preloader:
    """Works through a list while no job waits. Snakemake's own start leaves time for most of it."""

    def __init__(self, config: Path) -> None:
        self._queue: deque[Callable[[], object]] = deque()
        self._queue += (partial(import_module, f"shardsmith.{name}") for name in _FOR_ANY_JOB)
        self._queue.append(partial(_keep_named_tokenizer, config))
        self._queue += (partial(import_module, f"shardsmith.{name}") for name in _FOR_LATER)
        self._queue.append(_compile_templates)
        self._queue.append(partial(_convert_named_tokenizer, config))
        self._encodes: set[str] = set()

    def has_more(self) -> bool:
        return bool(self._queue)

    def load_next(self) -> None:
        with suppress(Exception):
            self._queue.popleft()()

    def load_for(self, message: bytes) -> None:
        """Load the tokenizer of an encode job here, so that all later jobs share it."""
        if not process.is_of_rule(message, "encode"):
            return
        with suppress(Exception):
            job = serial.loads(message)
            pipelines = (pipeline for task in job["spec"].tasks.values() for pipeline in task.pipelines)
            for stage in (stage for pipeline in pipelines for stage in pipeline.stages):
                if isinstance(stage, Encode) and repr(stage) not in self._encodes:
                    self._encodes.add(repr(stage))
                    _keep(stage.model.for_encoding(Cache(job["output"]).root), bool(stage.parse_special_tokens))


def _keep_named_tokenizer(config: Path) -> None:
    """Load the tokenizer that the config file names, unless it must be fetched or chosen first."""
    given = config_file.read(config) if config.is_file() else {}
    if isinstance(name := given.get("tokenizer"), str) and isinstance(model := locate.locate(name), locate.ModelFiles):
        _keep(model, given.get("parse_special_tokens") is True)


def _convert_named_tokenizer(config: Path) -> None:
    """Make a SentencePiece model's copy for transformers, which would otherwise hold up the last job."""
    name = (config_file.read(config) if config.is_file() else {}).get("tokenizer")
    model = locate.locate(name) if isinstance(name, str) else None
    if isinstance(model, locate.ModelFiles) and locate.SENTENCEPIECE in model.files():
        export.files(model)


def _keep(model: locate.ModelFiles, parse_special_tokens: bool) -> None:
    tokenizers.keep(model, parse_special_tokens)
    process.return_freed_memory()


def _compile_templates() -> None:
    from shardsmith.report import page

    page.compile_templates()
