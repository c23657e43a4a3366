"""Where the model comes from: a file, the hub, or the jobs that train it."""

from __future__ import annotations

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import fingerprint, sha256_of
from shardsmith.engine.jobs import Jobs
from shardsmith.engine.parts import Part
from shardsmith.steps.tokenize import COUNT, DOWNLOAD, MERGE, TRAIN
from shardsmith.steps.tokenize.download import Download
from shardsmith.steps.tokenize.model import PlannedModel, UsersModel
from shardsmith.steps.tokenize.settings import RankFile, Training
from shardsmith.steps.tokenize.training_jobs import CountWords, MergeCounts, Train
from shardsmith.tokenizers import locate, training

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config

END_OF_TEXT = "<|endoftext|>"


class ModelPlan:
    """Checks what can be checked before any job starts."""

    def __init__(self, config: Config, splits: set[str]) -> None:
        self._config = config
        self._origin = _recipe(config, config.tokenizer) if isinstance(config.tokenizer, Training) else None
        self._place = locate.locate(config.tokenizer) if isinstance(config.tokenizer, str) else None
        if self._origin and "train" not in splits:
            raise ShardsmithError(
                f"A tokenizer is learnt from the split `train`, and the input has only {', '.join(sorted(splits))}. "
                "Give a source `split: train`, or name a tokenizer."
            )
        self.identity = _option_files(self._origin)
        if isinstance(self._place, locate.ModelFiles | locate.Rivals):
            self.identity = locate.identity(self._place)
        elif isinstance(config.tokenizer, RankFile):
            self.identity = sha256_of(locate.rank_file(config.tokenizer.tiktoken))
        self.libraries = {name: version(name) for name in self._libraries()}

    def _libraries(self) -> list[str]:
        """Return the libraries whose version could change the ids."""
        if self._origin:
            return ["tokenizers" if self._origin.train == "byte-bpe" else "sentencepiece"]
        if self._place is None:
            return ["tiktoken"]
        if isinstance(self._place, locate.OnHub):
            return ["sentencepiece", "tiktoken", "tokenizers"]
        if isinstance(self._place, locate.Rivals):
            return ["sentencepiece", "tokenizers"]
        kind = locate.stored_name(self._place.path)
        if kind == locate.SENTENCEPIECE:
            return ["sentencepiece"]
        if self._config.engine == "spm_encode":
            raise ShardsmithError(
                f"{self._place.path}: `spm_encode` runs SentencePiece models only. Leave `engine` out."
            )
        return ["tokenizers" if kind in (locate.JSON, locate.VOCAB) else "tiktoken"]

    def add(self, jobs: Jobs, parts: list[Part]) -> tuple[PlannedModel, list[str]]:
        """The model, and the outputs of the jobs that make it."""
        wanted = self._config.tokenizer
        named = UsersModel(wanted.tiktoken if isinstance(wanted, RankFile) else str(wanted), self.identity)
        if self._origin:
            folder = self._train(jobs, parts, self._origin)
        elif isinstance(wanted, RankFile):
            folder = jobs.add(DOWNLOAD, Download(named, rank_settings=wanted.settings())).file()
        elif isinstance(self._place, locate.OnHub):
            folder = jobs.add(DOWNLOAD, Download(named, *self._place)).file()
        elif isinstance(self._place, locate.Rivals) or (self._place and locate.VOCAB in self._place.files()):
            folder = jobs.add(DOWNLOAD, Download(named)).file()
        else:
            return PlannedModel(named, self.libraries), []
        return PlannedModel(folder, self.libraries), [folder]

    def _train(self, jobs: Jobs, parts: list[Part], recipe: training.Recipe) -> str:
        sink = CountWords(training.counting_key(recipe), bool(self._config.newline), self._config.validation, recipe)
        wanted = [part.into(sink) for part in parts if part.split == "train"]
        counted, weight = jobs.add_tasks(COUNT, wanted), sum(item.weight for item in wanted)
        counts = MergeCounts([sink.file(item.stem) for item in counted], recipe)
        merged = jobs.add(MERGE, counts, (item.receipt for item in counted), weight=weight)
        marks = {"bos": self._config.bos or False, "eos": self._config.eos}
        spec = Train(merged.file(), recipe, marks, [self.libraries, self.identity])
        return jobs.add(TRAIN, spec, [merged.file()], weight=weight).file()


def _option_files(recipe: training.Recipe | None) -> str | None:
    """Stands for the content of the files that the trainer's options name."""
    paths = recipe and [path for name, path in recipe.options.items() if path and name.endswith(("_tsv", "_file"))]
    return fingerprint([sha256_of(Path(path)) for path in paths]) if paths else None


def _recipe(config: Config, wanted: Training) -> training.Recipe:
    reserved = [mark for mark in (config.bos, config.eos, config.newline) if isinstance(mark, str)]
    named = {*wanted.special_tokens, *reserved}
    if wanted.train == "byte-bpe" and True in (config.bos, config.eos) and not named & {END_OF_TEXT, "</s>"}:
        reserved.append(END_OF_TEXT)
    recipe = training.Recipe(wanted.train, wanted.vocab_size, wanted.special_tokens, dict(wanted.options), reserved)
    training.check(recipe)
    return recipe
