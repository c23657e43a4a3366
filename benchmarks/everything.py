"""Rerun every benchmark beside its peers, keep the figures, and renew the table and the chart.

Arguments go to each benchmark: --data DIR, --repeat N.
"""

import os
import subprocess
import sys

from harness import HERE

MODULES = [
    "news",
    "encoder",
    "workflow",
    "formats",
    "images",
    "tuning",
    "curation",
    "web",
    "scoring",
    "repeats",
    "languages",
    "training",
    "reading",
    "inputs",
    "s3",
    "scale",
]


def main() -> None:
    if {"-h", "--help"} & set(sys.argv):
        return print(__doc__)
    peers = os.environ.setdefault("SHARDSMITH_PEERS", str(HERE.parent / ".venv-peers"))
    subprocess.run([HERE.parent / ".ci/install-peers", peers], check=True)
    failed = [
        name for name in MODULES if subprocess.call([sys.executable, HERE / f"{name}.py", "--record", *sys.argv[1:]])
    ]
    if failed:
        sys.exit(f"These did not finish, and keep some earlier figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()
