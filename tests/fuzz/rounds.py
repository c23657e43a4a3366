"""The sanitised process. A target is a module whose `play(chance, folder)` checks one case and names its outcome."""

import faulthandler
import shutil
import sys
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path
from random import Random

import shardsmith
from shardsmith.core.errors import ShardsmithError

PATIENCE = 120
"""Seconds after which a round has hung."""


def play(target: str, rounds: range, build: Path) -> bool:
    module, folder = import_module(f"targets.{target}"), build / "case"
    outcomes: Counter[str] = Counter()
    shown = set()
    for number in rounds:
        repeat = f"{target} --first {number} --rounds 1"
        (build / "round").write_text(repeat)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        try:
            outcomes[module.play(Random(number), folder)] += 1
        except ShardsmithError:
            outcomes["refused"] += 1
        except BaseException as error:  # a panic in Rust is no Exception
            if isinstance(error, KeyboardInterrupt):
                raise
            outcomes["FAILED"] += 1
            if (place := (type(error), str(traceback.extract_tb(error.__traceback__)))) not in shown:
                shown.add(place)
                print(f"{traceback.format_exc(-4):.3000}To repeat: python tests/fuzz/run.py {repeat}\n", flush=True)
    (build / "round").unlink(missing_ok=True)
    print(f"{target}: {', '.join(f'{count} {name}' for name, count in outcomes.most_common())}", flush=True)
    if len(rounds) >= 50 and not outcomes["agreed"]:
        print(f"{target}: no round got as far as a comparison")
        return False
    return not outcomes["FAILED"]


if __name__ == "__main__":
    build, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    assert Path(shardsmith.__file__).is_relative_to(build), "the sanitised copy was not imported"
    passed = [play(target, range(first, first + count), build) for target in sys.argv[4:]]
    sys.exit(not all(passed))
