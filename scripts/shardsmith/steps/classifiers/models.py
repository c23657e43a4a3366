"""A model that the config names: where it is, its labels, and the job that prepares it. Cheap to import."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.files import stamp_of
from shardsmith.core.wording import one_line
from shardsmith.engine import costly
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.jobs import Jobs
from shardsmith.engine.parts import Part
from shardsmith.engine.rules import Rule
from shardsmith.engine.specs import Work
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner
from shardsmith.steps.classifiers import PREPARE, require_compiled

_HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/(.+\.(?:bin|ftz))", re.ASCII)
_LISTED_LABELS = 200


@dataclass(frozen=True)
class NamedModel(Work):
    name: str
    stamp: list[int] | None
    """The size and time of a local file. None for a file on the hub."""

    @classmethod
    def find(cls, name: str, key: str, labels: Sequence[str]) -> NamedModel:
        """Raise if the model of the step `key` is missing. A local one must also be sound, and have these labels."""
        require_compiled(key)
        path = Path(os.path.expanduser(name))
        if os.path.isfile(path):
            from shardsmith.steps.classifiers import model_file

            label_numbers(labels, model_file.read(path, name).labels, name, key)
            return cls(name, stamp_of(path))
        if _HUB_FILE.fullmatch(name) and not os.path.exists(path.parts[0]):
            return cls(name, None)
        problem = "is a folder" if os.path.isdir(path) else f"no such file (from {os.getcwd()})"
        cure = f"Set the `model` of `{key}` to a fastText file: a path, or OWNER/REPOSITORY/FILE.bin on the hub"
        raise InputError(name, problem, cure)

    def prepared(self, jobs: Jobs) -> str:
        """Add the job that prepares the model, and return its folder within the cache."""
        return jobs.add(PREPARE, self).file()

    def run(self, job: JobContext) -> None:
        from shardsmith.steps.classifiers import classifier, model_file

        if self.stamp is None:
            from shardsmith.tokenizers import hub

            owner, repository, file = self.name.split("/", 2)
            path, revision = hub.fetch_file(f"{owner}/{repository}", file, "model")
            job.say(f"The classifier is the file {file} of {owner}/{repository}, at commit {revision}.")
        elif stamp_of(path := Path(os.path.expanduser(self.name))) != self.stamp:
            raise InputError(self.name, "was changed during the run", "Run again")
        with job.draft_folder() as folder:
            classifier.prepare(model_file.read(path, self.name), folder)


def label_numbers(wanted: Sequence[str], labels: list[str], model: str, key: str) -> list[int]:
    """Return the places of the wanted labels, which may have fastText's prefix, among a model's."""
    names = [name.removeprefix("__label__") for name in wanted]
    for name in (name for name in names if name not in labels):
        near = difflib.get_close_matches(name, labels, n=1) or [one for one in labels if one.startswith(name)]
        more = f", and {len(labels) - _LISTED_LABELS:,} rarer ones" * (len(labels) > _LISTED_LABELS)
        problem = f"has no label `{name}`" if name else "needs a `label`, whose probability is the score"
        cure = f"Did you mean `{near[0]}`? " if near and name else ""
        listed = ", ".join(sorted(labels[:_LISTED_LABELS]))
        raise ShardsmithError(one_line(f"`{key}`: {model} {problem}. {cure}Its labels: {listed}{more}."))
    return sorted(set(map(labels.index, names)))


def classified(folder: str, kind: type[Any], rule: Rule, parts: list[Part], planner: Planner) -> list[Part]:
    """Plan the present step, whose stages of this kind get the prepared model. Later jobs need only its result."""

    def stages(part: Part) -> list[Stage]:
        given = planner.stages[str(part.source)]
        return [replace(stage, prepared=folder) if isinstance(stage, kind) else stage for stage in given]

    found = costly.cached(planner.jobs, rule, [part.then(inputs=[folder]) for part in parts], list(map(stages, parts)))
    return [replace(part, inputs=[name for name in part.inputs if name != folder]) for part in found]
