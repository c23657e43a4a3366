"""Retakes report.png from a real run on a part of the benchmarks' corpus. Needs Chromium.

Usage: python docs/images/retake_report.py [DATA], where DATA is what `python benchmarks/corpora.py DATA` has made.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parent
SOURCES = {"en": "english", "mixed": "handbook", "ru": "russian"}
DOCUMENTS, SIZE = 700, "1200,1118"  # down to the samples, whose text is not ours to publish
CONFIG = {
    "input": [f"data/{name}.jsonl" for name in SOURCES.values()],
    "tokenizer": "bpe.model",
    "formats": ["npz", "mds"],
    "sequence_length": 2048,
    "packing": "best-fit",
    "validation": 0.05,
    "dedup": True,
    "shuffle": True,
}


def main(data: Path, folder: Path) -> None:
    with (data / "corpus.jsonl").open("rb") as corpus:
        lines = [(json.loads(line)["lang"], line) for line in corpus]
    (folder / "data").mkdir()
    for language, name in SOURCES.items():
        chosen = islice((line for own, line in lines if own == language), DOCUMENTS)
        (folder / f"data/{name}.jsonl").write_bytes(b"".join(chosen))
    shutil.copy(data / "bpe.model", folder)
    (folder / "config.yaml").write_text(json.dumps(CONFIG))
    subprocess.run([Path(sys.executable).with_name("shardsmith"), "run", "-j", "1"], cwd=folder, check=True)

    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += "--hide-scrollbars", "--disable-lcd-text", f"--window-size={SIZE}", f"--user-data-dir={folder / 'profile'}"
    page = (folder / "results/report.html").as_uri()
    subprocess.run(["chromium", *flags, f"--screenshot={folder / 'page.png'}", page], check=True, capture_output=True)
    picture = Image.open(folder / "page.png").convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(HERE / "report.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]) if sys.argv[1:] else HERE.parents[1] / "benchmarks/data", Path(scratch))
