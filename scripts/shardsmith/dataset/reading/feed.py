"""What streams and windows share: numbered steps that DataLoader workers take in turn, and a place to resume from."""

import mmap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from multiprocessing.context import get_spawning_popen
from typing import Any, Generic, NamedTuple, TypeVar

from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset.reading import arguments, pytorch

_Item = TypeVar("_Item")
_Loaded = TypeVar("_Loaded")

STATE_VERSION = 1
"""Changes whenever the same settings would give another order."""


class Turn(NamedTuple):
    """The steps of one process: from `start` on, `size` of them go to each of the `workers` in turn."""

    start: int
    size: int
    worker: int
    workers: int

    def takes(self, step: Any) -> Any:
        """For a step or an array of them."""
        return (step >= self.start) & ((step - self.start) // self.size % self.workers == self.worker)


class Feed(ABC, Generic[_Item]):
    """Every pass yields the same steps: all of them, or those after the state that was loaded."""

    def __init__(self, settings: dict[str, Any], steps: int | None) -> None:
        self._settings, self._steps = {"version": STATE_VERSION, **settings}, steps
        self._start = self._position = 0
        self._followed: int | None = None
        """The position at the far end of a loader."""
        self._turn_size: int | None = None
        """Set while a loader is followed."""
        self._lent = mmap.mmap(-1, 1)
        """Whether workers have copies. The byte is shared with forked processes."""

    @abstractmethod
    def _produce(self, turn: Turn) -> Iterator[_Item]: ...

    def __iter__(self) -> Iterator[_Item]:
        worker = pytorch.worker()
        self._position, self._lent[0] = self._start, worker is not None
        if worker or self._turn_size is None:
            self._followed = None
        return self._counted(Turn(self._start, self._turn_size or 1, *(worker or (0, 1))))

    def _counted(self, turn: Turn) -> Iterator[_Item]:
        # A worker counts whole rounds, so that a loader which saves each worker's state can hand it back to that one.
        workers = turn.workers
        for item in self._produce(turn):
            self._position += workers
            yield item

    def __len__(self) -> int:
        if self._steps is None:
            raise TypeError("These windows have no end. Give them a number of `steps`.")
        return max(0, self._steps - self._start)

    def __bool__(self) -> bool:
        return self._steps is None or len(self) > 0

    def follow(self, loader: Iterable[_Loaded]) -> Iterator[_Loaded]:
        """Iterate over a DataLoader of this feed, and count for `state_dict` what it has handed out."""
        if getattr(loader, "dataset", self) is not self or not getattr(loader, "in_order", True):
            raise ShardsmithError(
                "Cannot follow this loader. Give one that reads this very object, with in_order=True."
            )
        if getattr(loader, "persistent_workers", False) and self._lent[0]:
            raise ShardsmithError(
                "Persistent workers keep an old position. Make a new stream and loader for each pass."
            )
        self._turn_size = size = getattr(loader, "batch_size", None) or 1
        self._followed = position = self._start
        try:
            for item in loader:
                self._followed = position = position + size
                yield item
        finally:
            self._turn_size = None

    def state_dict(self) -> dict[str, Any]:
        """Where this pass has got to, as a few plain values. One rank's state serves all ranks."""
        if self._followed is None and self._lent[0] and not pytorch.worker():
            raise ShardsmithError(
                "DataLoader workers read this stream, so it cannot tell how far training has got. "
                "Iterate over `stream.follow(loader)` instead of `loader`."
            )
        step = self._position if self._followed is None else self._followed
        return {**self._settings, "step": step if self._steps is None else min(step, self._steps)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Resume where the state was saved. Nothing is read to get there."""
        self._require_same(state)
        self._start_at(arguments.whole("The state's step", state.get("step")))

    def _require_same(self, state: Mapping[str, Any]) -> None:
        for name, value in self._settings.items():
            if name not in state or state[name] != value:
                saved = f"{name}={state[name]!r}" if name in state else f"no {name}"
                raise ShardsmithError(
                    f"The state was saved with {saved}, but here {name}={value!r}, which gives another order. "
                    "Resume with the same data set and arguments, or start the epoch anew."
                )

    def _start_at(self, step: int) -> None:
        self._start = self._position = step
        self._followed = self._start if self._lent[0] and not pytorch.worker() else None

    def __getstate__(self) -> dict[str, Any]:
        if get_spawning_popen() is not None:
            self._lent[0] = True
        return {name: value for name, value in vars(self).items() if name != "_lent"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lent=mmap.mmap(-1, 1))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # `isinstance` asks for this, so a DataLoader finds an IterableDataset even if torch was imported after us.
        pytorch.register_iterable(type(self))
        return type(self)
