"""Pin the golden runs that have no file in pinned/ yet: `python tests/golden/pin.py`.

Run it with the Python of a release, or for a new feature with that of the checkout. A file that is there is never
written again, because users rely on what it says.
"""

import tempfile
from pathlib import Path

import yaml
from golden_configs import CONFIGS, STREAMS
from golden_results import PINNED, GoldenRun


def pin(name, path):
    with tempfile.TemporaryDirectory() as folder:
        run = GoldenRun(name, Path(folder))
        results = {
            "records": run.records(run.formats[0]),
            "counts": run.counts(),
            "origins": run.origins(),
            "shards": run.shards(),
            "streams": {stream: run.saved_stream(stream) for stream in STREAMS.get(name, {})},
        }
    path.write_text(yaml.safe_dump(results, allow_unicode=True, sort_keys=False, width=200), encoding="utf-8")


if __name__ == "__main__":
    for name in CONFIGS:
        if not (path := PINNED / f"{name}.yaml").exists():
            pin(name, path)
            print(f"Wrote {path}")
