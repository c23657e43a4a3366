"""What a running job knows, and how it writes its files and speaks to the user."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from shardsmith.core import notices
from shardsmith.core.files import WORK, canonical, fingerprint, scratch_path, whole, write_whole
from shardsmith.pipeline.plan.cache import Cache, without_attempt
from shardsmith.pipeline.plan.jobs import STEPS, Spec


@dataclass(frozen=True)
class Context:
    step: str
    id: str
    destination: str
    """The config's `output`."""
    spec: Spec

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.destination)

    @property
    def output(self) -> Path:
        """The folder in which the data set is built."""
        return self.cache.output

    def path(self, name: str) -> Path:
        """Of a file in the cache."""
        return Path(self.cache.path(name))

    def load(self, name: str) -> Any:
        return json.loads(self.path(name).read_bytes())

    def own(self, key: str) -> Path:
        return self.path(STEPS[self.step].outputs[key].format(id=self.id))

    def draft(self, key: str = "main") -> AbstractContextManager[Path]:
        """A path to write one of the job's outputs to."""
        return whole(self.own(key), self.output)

    @contextmanager
    def draft_folder(self) -> Iterator[Path]:
        folder, target = scratch_path(self.output), self.own("main")
        folder.mkdir()
        try:
            yield folder
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(target, ignore_errors=True)
            folder.rename(target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def save(self, value: Any, key: str = "main") -> None:
        write_whole(self.own(key), canonical(value).encode(), self.output)

    def keep(self, folder: str, content: bytes, *key: Any) -> str:
        """Write a file for the report, which lasts through all attempts of the job. Returns its name in the cache."""
        name = f"{folder}/{without_attempt(self.id)}.{fingerprint(*key)[:12]}"
        write_whole(self.path(name), content, self.output)
        return name

    def say(self, text: str) -> None:
        self._tell("note", text)

    def conclude(self, text: str) -> None:
        self._tell("result", text)

    def fail(self, text: str) -> None:
        self._tell("error", f"Error: {text}")

    def _tell(self, kind: str, text: str) -> None:
        if notices.leave(self.output, kind, text):
            print(text, file=sys.stderr, flush=True)
        log = self.output / WORK / "logs" / f"{self.id}.{self.step}.log"
        with suppress(OSError), log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(text, file=file)
