"""Where the model comes from: a file, the hub, or the jobs that train it."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import fingerprint, sha256_of
from shardsmith.pipeline.config import Config, Training
from shardsmith.pipeline.plan.jobs import Jobs
from shardsmith.pipeline.plan.parts import Part
from shardsmith.pipeline.plan.reading import Need, reading
from shardsmith.tokenizers import locate, training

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
        if isinstance(self._place, locate.Model | locate.Rivals):
            self.identity = locate.identity(self._place)
        self.libraries = {name: version(name) for name in self._libraries()}

    def _libraries(self) -> list[str]:
        """Those whose version could change the ids."""
        if self._origin:
            return ["tokenizers" if self._origin.train == "byte-bpe" else "sentencepiece"]
        if not isinstance(self._place, locate.Model):
            return ["sentencepiece", "tokenizers"]
        if not locate.is_json(self._place.path):
            return ["sentencepiece"]
        if self._config.engine == "spm_encode":
            raise ShardsmithError(
                f"{self._place.path}: `spm_encode` runs SentencePiece models only. Leave `engine` out."
            )
        return ["tokenizers"]

    def add(self, jobs: Jobs, parts: list[Part]) -> Need:
        named = {"name": self._config.tokenizer, "identity": self.identity}
        if self._origin:
            folder = self._train(jobs, parts, self._origin)
        elif isinstance(self._place, locate.OnHub):
            folder = jobs.add("download", named | self._place._asdict()).file()
        elif isinstance(self._place, locate.Rivals):
            folder = jobs.add("download", named).file()
        else:
            return Need(named, [])
        return Need({"folder": folder}, [folder])

    def _train(self, jobs: Jobs, parts: list[Part], recipe: training.Recipe) -> str:
        config = self._config
        # Of the recipe, only the key enters the ids of counting and merging, so another vocabulary size reuses them.
        key = {"key": training.counting_key(recipe), "by_line": bool(config.newline), "validation": config.validation}
        counts, weight = [], 0
        for part in parts:
            if part.origin.split == "train":
                need = reading(jobs, part)
                spec = {**key, "part": need.spec}
                id = jobs.id_of("count", spec)
                counts.append(
                    jobs.add("count", {**spec, "recipe": asdict(recipe)}, need.inputs, id, part.weight).file()
                )
                weight += part.weight
        spec = {"counts": counts, "recipe": asdict(recipe)}
        merged = jobs.add("merge", spec, counts, jobs.id_of("merge", counts), weight).file()
        spec = {"counts": merged, "recipe": asdict(recipe), "with": [self.libraries, self.identity]}
        marks = {"bos": config.bos, "eos": config.eos}
        return jobs.add("train", {**spec, "marks": marks}, [merged], weight=weight).file()


def _option_files(recipe: training.Recipe | None) -> str | None:
    """Stands for the content of the files that the trainer's options name."""
    paths = recipe and [path for name, path in recipe.options.items() if path and name.endswith(("_tsv", "_file"))]
    return fingerprint([sha256_of(Path(path)) for path in paths]) if paths else None


def _recipe(config: Config, wanted: Training) -> training.Recipe:
    reserved = [mark for mark in (config.bos, config.eos, config.newline) if isinstance(mark, str)]
    named = {*wanted.special_tokens, *reserved}
    if wanted.train == "byte-bpe" and config.eos is True and not named & {END_OF_TEXT, "</s>"}:
        reserved.append(END_OF_TEXT)
    recipe = training.Recipe(wanted.train, wanted.vocab_size, wanted.special_tokens, dict(wanted.options), reserved)
    training.check(recipe)
    return recipe
