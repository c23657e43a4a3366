"""What the benchmarks share. A benchmark is a module of cases, run as `python benchmarks/NAME.py [CASE ...]`:

    def npz(bench: Bench) -> None:
        config = {"input": bench.corpus("jsonl", copies=10), "tokenizer": bench.model("bpe")}
        runs = bench.race(
            {
                "ours": lambda out: workflow(config, out),                  # the data set is out / "results"
                "peer": lambda out: run([peers_python(), PEERS / "script.py", out]),
            },
            check=lambda outs: same("the ids", ids_in(outs["ours"]), ids_in(outs["peer"])),
        )
        report("text to npz", runs["ours"].seconds, runs["peer"].seconds, "s", at_least=8)

    if __name__ == "__main__":
        main(__doc__, [npz])

`run` takes a command, `call` a module-level function and `workflow` a config. Each starts a fresh process on two
cores (or `cores=1`) and gives a `Run`. To leave set-up out of the timing, print or return {"seconds": ...}.
A race adds the time that it takes to sync each side's output.
Size all work with `bench.scaled`, and put generated input in `bench.scratch`, which is deleted after the case.

Arguments: --data DIR (corpus, models and scratch space), --scale (0.01 for a smoke test), --repeat, --record, cases.
Linux only. The top of this file imports nothing heavy, so that it adds nothing to a measurement.
"""

import argparse
import compileall
import json
import mmap
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import corpora
import figures
import page

HERE = Path(__file__).resolve().parent
PEERS = HERE / "peers"
MB = 1_000_000
FORK_SERVER = "shardsmith.forkserver.server"
TOUCHED_MEMORY = 8000 * MB
"""More than nearly any rival takes, with the files that it writes."""
TOUCHED_PER_INPUT_BYTE = 5
NOT_OUTPUT = {".shardsmith", ".snakemake", "cache"}
"""The folders in which a side keeps what it needs only while it works. They are not synced."""
ROUNDS = {
    "news": 3,
    "workflow speed": 3,
    "workflow bert": 3,
    "workflow xlmr": 3,
    "formats images": 3,
    "images check": 3,
    "images loader": 3,
    "formats litdata": 5,
    "formats lmdb-pages": 5,
    "formats mds-writer": 5,
    "reading cold": 5,
}
"""The modules and cases that are noisy, or close to their targets. The others run once."""

_reported: list[figures.Figure] = []  # what the running case has reported

# A process inherits its parent's peak memory, so a bare interpreter stands between the benchmark and the command.
_LAUNCH = """
import os, sys, time
figures, cores, *command = sys.argv[1:]
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(cores)])
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
with open(figures, "w") as file:
    print(time.perf_counter() - start, usage.ru_maxrss * 1024, file=file)
sys.exit(status != 0)
"""
_CALL = """
import importlib, json, pickle, sys
folder, module, name, arguments = sys.argv[1:]
sys.path.insert(0, folder)
result = getattr(importlib.import_module(module), name)(*pickle.loads(bytes.fromhex(arguments)))
print()
print(json.dumps(result))
"""


@dataclass(frozen=True)
class Run:
    seconds: float  # wall time, unless the result has "seconds" of its own
    peak: float  # MB resident in the largest single process of the tree
    result: Any = None  # the last line of the standard output, if that is JSON
    watched: dict[int, float] = field(default_factory=dict)  # peak MB by process id: see `watch`
    rounds: Sequence[float] = ()  # the seconds of each round, in a median


def run(
    command: Sequence[str | int | Path],
    cores: int = 2,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    watch: bool = False,
) -> Run:
    """`watch` samples the memory of each job of a workflow. That takes a little time."""
    with tempfile.TemporaryDirectory() as folder:
        costs, out, err = (Path(folder, name) for name in ("costs", "out", "err"))
        launch = [sys.executable, "-IS", "-c", _LAUNCH, *map(str, [costs, cores, *command])]
        watched: dict[int, float] = {}
        with (
            out.open("wb") as stdout,
            err.open("wb") as stderr,
            subprocess.Popen(launch, cwd=cwd, env={**os.environ, **(env or {})}, stdout=stdout, stderr=stderr) as child,
        ):
            while watch and child.poll() is None:
                watched |= _job_peaks(child.pid)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.05)
        printed = out.read_text(errors="replace").strip()
        if child.returncode:
            raise RuntimeError(f"{command} failed:\n{printed[-2000:]}\n{err.read_text(errors='replace')[-4000:]}")
        seconds, peak = map(float, costs.read_text().split())
    result = None
    with suppress(ValueError):
        result = json.loads(printed.rpartition("\n")[2])
    return Run(result.get("seconds", seconds) if isinstance(result, dict) else seconds, peak / MB, result, watched)


def _job_peaks(parent: int) -> dict[int, float]:
    """A job does its work in `job.py`, or in a fork of the fork server, whose command line it then has."""
    import psutil  # type: ignore[import-untyped, unused-ignore]

    peaks = {}
    for process in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.Error, OSError, IndexError, AttributeError):  # it has just ended
            command = process.cmdline()
            if command[-1].endswith("job.py") or (FORK_SERVER in command and command == process.parent().cmdline()):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peaks[process.pid] = int(status.split("VmHWM:")[1].split()[0]) * 1024 / MB
    return peaks


def call(function: Callable[..., Any], *arguments: Any, cores: int = 2, python: str | Path = sys.executable) -> Run:
    """The arguments are small and can be pickled. What the function returns, as JSON, is the run's `result`."""
    import pickle

    file = Path(function.__code__.co_filename).resolve()
    return run([python, "-c", _CALL, file.parent, file.stem, function.__name__, pickle.dumps(arguments).hex()], cores)


def workflow(
    config: Mapping[str, Any], folder: Path, cores: int = 2, watch: bool = False, env: Mapping[str, str] | None = None
) -> Run:
    """`shardsmith run` in `folder`, to `folder / "results"`. With `watch`, the run's `watched` has each job."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(json.dumps({**config, "output": "results"}, default=str))
    command = [str(Path(sys.executable).with_name("shardsmith")), "run", "config.yaml", "-j", str(cores)]
    return run(command, cores, cwd=folder, env=env, watch=watch)


def peers_python() -> Path:
    python = Path(os.environ.get("SHARDSMITH_PEERS", ""), "bin/python").absolute()
    if "SHARDSMITH_PEERS" not in os.environ or not python.exists():
        sys.exit("This case needs the peers. Run `.ci/install-peers DIR`, and set SHARDSMITH_PEERS=DIR.")
    return python


def datatrove_python() -> Path:
    return peers_python().parents[1] / "datatrove/bin/python"


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path
    scale: float
    repeat: int

    def scaled(self, count: float) -> int:
        return max(1, round(count * self.scale))

    def corpus(self, kind: str = "txt", copies: int = 1) -> Path:
        """The corpus as "txt" (see corpora.SEPARATOR) or "jsonl": its first `scale`, `copies` times over."""
        whole = corpora.corpus(self.data, kind)
        if self.scale >= 1 and copies == 1:
            return whole
        path = self.scratch / f"corpus-{copies}.{kind}"
        if not path.exists():
            corpora.repeat(whole, path, self.scale, copies)
        return path

    def model(self, name: str) -> Path:
        """One of corpora.MODELS."""
        return corpora.model(self.data, name)

    def news(self) -> Path:
        """The real articles: their first `scale`."""
        return self._head(corpora.news(self.data))

    def large_news(self, files: int = corpora.LARGE_FILES) -> list[Path]:
        """The large files that are made from the articles: the first `scale` of each."""
        return list(map(self._head, corpora.large_news(self.data)[:files]))

    def _head(self, whole: Path) -> Path:
        if self.scale >= 1:
            return whole
        with whole.open("rb") as file:
            (self.scratch / whole.name).write_bytes(file.read(self.scaled(whole.stat().st_size)) + file.readline())
        return self.scratch / whole.name

    def race(
        self,
        rivals: Mapping[str, Callable[[Path], Run]],
        check: Callable[[dict[str, Path]], object] | None = None,
        inputs: Sequence[Path] = (),
    ) -> dict[str, Run]:
        """Each rival's medians, over rounds in alternating order. A rival is given an empty folder for its output.

        Before each rival, the disk is synced, `inputs` are read into the page cache, and free memory is touched. Its
        time lasts until its output is synced. `check` sees the outputs of the first round.
        """
        runs: dict[str, list[Run]] = {name: [] for name in rivals}
        needed = TOUCHED_PER_INPUT_BYTE * sum(path.stat().st_size for path in inputs) or self.scaled(TOUCHED_MEMORY)
        for turn in range(self.repeat):
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                outs = {name: Path(folder, str(place)) for place, name in enumerate(rivals)}
                for name in list(rivals)[:: -1 if turn % 2 else 1]:
                    outs[name].mkdir()
                    os.sync()
                    _warm(inputs)
                    _touch_memory(min(needed, TOUCHED_MEMORY))
                    done = rivals[name](outs[name])
                    runs[name].append(replace(done, seconds=done.seconds + _sync(outs[name])))
                    if check and not turn:
                        _evict(outs[name])
                    else:
                        shutil.rmtree(outs[name])
                if check and not turn:
                    check(outs)
        return {name: _median(its) for name, its in runs.items()}


def _descriptors(folder: Path, passed_over: Container[str] = ()) -> Iterator[int]:
    """Open each file and folder in turn."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in passed_over]
        for path in [*filter(Path.is_file, (Path(parent, name) for name in names)), Path(parent)]:
            descriptor = os.open(path, os.O_RDONLY)
            yield descriptor
            os.close(descriptor)


def _sync(out: Path) -> float:
    """Return the seconds that it takes until the output is on the disk."""
    start = time.perf_counter()
    for descriptor in _descriptors(out, NOT_OUTPUT):
        os.fsync(descriptor)
    return time.perf_counter() - start


def _evict(out: Path) -> None:
    """Take one side's files out of the page cache, so that the next side has as much memory."""
    os.sync()
    for descriptor in _descriptors(out):
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def _warm(paths: Sequence[Path]) -> None:
    for path in paths:
        with path.open("rb") as file, open(os.devnull, "wb") as nowhere:
            while os.sendfile(nowhere.fileno(), file.fileno(), None, 1 << 30):
                pass


def _touch_memory(size: int) -> None:
    """A virtual machine may hand free memory back to its host, and is slow to get it again.

    The same write then takes up to ten times as long, by chance. Memory that has just been freed is reused first.
    """
    size = min(size, os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE * 3 // 4)
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        with suppress(OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, size, mmap.PAGESIZE):
            memory[offset] = 1


def _median(runs: list[Run]) -> Run:
    middle = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
    seconds, peak = statistics.median(run.seconds for run in runs), statistics.median(run.peak for run in runs)
    return Run(seconds, peak, middle.result, middle.watched, [run.seconds for run in runs])


def spread(ours: Run, peer: Run, work: float = 1) -> str:
    """The least and the greatest speed-up in any one round. Ours has done `work` times as much as the peer."""
    ratios = [work * theirs / own for own, theirs in zip(ours.rounds, peer.rounds, strict=True)]
    return f"{min(ratios):.1f} to {max(ratios):.1f}× in {len(ratios)} rounds"


def same(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise RuntimeError(f"The two sides differ in {what}: {ours!r:.200} and {theirs!r:.200}")


def report(
    what: str, ours: float, peer: float | None, unit: str, at_least: float | None = None, at_most: float | None = None
) -> None:
    """One figure. `at_least` bounds the ratio, which is above 1 where we are better, or ours if there is no peer.

    `at_most` always bounds ours. The unit says which way is better: see `figures.COSTS`.
    """
    _reported.append(figures.Figure(what, float(ours), None if peer is None else float(peer), unit, at_least, at_most))
    print(_reported[-1], flush=True)


def main(description: str | None, cases: Sequence[Callable[[Bench], None]]) -> None:
    by_name = {case.__name__.replace("_", "-"): case for case in cases}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(by_name)}")
    parser.add_argument("--data", type=Path, default=HERE / "data", help="for the corpus, the models and outputs")
    parser.add_argument("--scale", type=float, default=1, help="share of the full work; targets hold at 1")
    parser.add_argument("--repeat", type=int, help="rounds to take the median of; default: 1 to 5, by the case")
    parser.add_argument("--record", action="store_true", help="keep the figures, and renew the table and the chart")
    given = parser.parse_intermixed_args()
    if unknown := set(given.cases) - set(by_name):
        parser.error(f"no case {', '.join(sorted(unknown))}. The cases are: {', '.join(by_name)}")
    if not 0 < given.scale <= 1 or (given.repeat is not None and given.repeat < 1):
        parser.error("--scale is above 0 and at most 1, and --repeat is at least 1")
    if given.record and given.scale < 1:
        parser.error("--record is for the full --scale")
    data = given.data.resolve()
    data.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(HERE.parent / "scripts", quiet=1)  # as pip does, but not for an editable install
    if given.scale < 1:
        print(f"At scale {given.scale:g}, the figures say nothing about the targets.", flush=True)
    module = Path(sys.argv[0]).stem
    for name in given.cases or by_name:
        rounds = given.repeat or ROUNDS.get(f"{module} {name}", ROUNDS.get(module, 1))
        with tempfile.TemporaryDirectory(prefix=f"{name}-", dir=data) as scratch:
            by_name[name](Bench(data, Path(scratch), given.scale, rounds))
        if given.record:
            figures.record(f"{module} {name}", _reported, rounds)
            page.renew()
        _reported.clear()
