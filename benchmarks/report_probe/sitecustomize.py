"""On PYTHONPATH, this samples the stack of each job, and appends its seconds to the file that REPORT_PROBE names."""

import atexit
import json
import os
import signal
import sys
import time
from types import FrameType

PAGE = "shardsmith/steps/publish/report_page.py"
FILES = "shardsmith/report/", "sources/origins.py", "engine/samples.py", "engine/vocabulary.py", "core/lengths.py"
HELPERS = "core/arrays.py", "core/blocks.py", "core/ragged.py", "core/files.py"
FUNCTIONS = "Encoder._examine", "_has_line_end", "Measure.", "Context.save", "set_aside", "numbered"


def purpose(frame: FrameType | None) -> str:
    """The generators that gather figures also call those that do the real work, so they count only when innermost."""
    codes = []
    while frame:
        codes.append(frame.f_code)
        frame = frame.f_back
    if any(PAGE in code.co_filename for code in codes):
        return "page"
    own = [code for code in codes if "shardsmith/" in code.co_filename and not code.co_filename.endswith(HELPERS)]
    is_innermost = own and own[0].co_qualname.startswith(FUNCTIONS)
    return "figures" if is_innermost or any(file in code.co_filename for code in own for file in FILES) else "work"


def start() -> None:
    for name in "dataclasses", "pathlib":  # every job needs them, and the report would be the first to ask
        __import__(name)
    seconds, last = dict.fromkeys(("page", "figures", "work"), 0.0), time.perf_counter()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last
        elapsed = time.perf_counter() - last  # a signal waits for compiled code to return
        seconds[purpose(frame)] += elapsed
        last = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, 0.001)

    @atexit.register
    def stop() -> None:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        with open(os.environ["REPORT_PROBE"], "a") as file:
            print(json.dumps(seconds), file=file)

    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, 0.001)


if sys.orig_argv[-1].endswith("job.py"):
    os.environ.pop("SHARDSMITH_FORK_SERVER", None)  # The job must do its work in the process that is sampled.
    start()
