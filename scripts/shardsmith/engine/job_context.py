"""What a running job knows, and how it writes its files and speaks to the user."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from shardsmith.core import cleanup, notices, serial
from shardsmith.core.files import WORK, move, scratch_path, whole, write_whole
from shardsmith.engine.cache import Cache
from shardsmith.engine.checksums import Checksums
from shardsmith.engine.rules import RULES


@dataclass(frozen=True)
class JobContext:
    rule: str
    name: str
    """Its id, and its labels after a dot."""
    destination: str
    """The config's `output`."""

    @property
    def id(self) -> str:
        return self.name.partition(".")[0]

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.destination)

    @cached_property
    def checksums(self) -> Checksums:
        return Checksums(self.cache)

    @property
    def output(self) -> Path:
        """The folder in which the data set is built."""
        return self.cache.output

    def file(self, key: str = "main") -> str:
        """The name of one of the job's own outputs."""
        return RULES[self.rule].outputs[key].format(id=self.name)

    def path(self, name: str) -> Path:
        """Return the path of a file in the cache."""
        return self.cache.root / name

    def load(self, name: str) -> Any:
        return serial.loads(self.path(name).read_bytes())

    def save(self, name: str, value: Any) -> None:
        write_whole(self.path(name), serial.dumps(value).encode(), self.output)

    def draft(self, name: str) -> AbstractContextManager[Path]:
        """A path to write to, which becomes that file of the cache if the block succeeds."""
        return whole(self.path(name), self.output)

    @contextmanager
    def draft_folder(self) -> Iterator[Path]:
        """The same for a job whose output is a folder."""
        folder, target = scratch_path(self.output), self.path(self.file())
        folder.mkdir()
        try:
            yield folder
            cleanup.remove([target])
            move(folder, target)
        finally:
            cleanup.remove([folder])

    def say(self, text: str) -> None:
        self._tell("note", text)

    def conclude(self, text: str) -> None:
        self._tell("result", text)

    def fail(self, text: str) -> None:
        self._tell("error", f"Error: {text}")

    def _tell(self, kind: str, text: str) -> None:
        if notices.leave(self.output, kind, text):
            print(text, file=sys.stderr, flush=True)
        log = self.output / WORK / "logs" / f"{self.name}.{self.rule}.log"
        with suppress(OSError), log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(text, file=file)
