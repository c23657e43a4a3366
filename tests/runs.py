"""Runs the real workflow in a folder, as a user does."""

import hashlib
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
import sentencepiece
import yaml

import shardsmith
from shardsmith.core.format_names import NAMES
from shardsmith.pipeline.config import read, validate
from shardsmith.pipeline.planning import Plan

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SHARDSMITH = [str(BIN / "shardsmith"), "run"]
SNAKEMAKE = [str(BIN / "snakemake"), "--snakefile", str(ROOT / "Snakefile")]
ID_FORMATS = [name for name in NAMES if name != "nanochat"]
"""Those that can hold token ids."""

WORDS = """the ferry leaves at nine and returns by dusk unless fog holds it in harbour where gulls wait for bread
crème brûlée costs 7 € or 1200 ¥ Straße Größe паром уходит в девять 渡し船は九時に出ます def return x[0]+=1; """.split()


@dataclass
class Run:
    status: int
    text: str

    def __post_init__(self):
        """`log` is Snakemake's own account: the file that `shardsmith run` names, or else the output."""
        named = re.findall(r"^Snakemake's log: (.*?)\r?$", self.text, re.MULTILINE)
        self.log = "".join(Path(file).read_text(errors="replace") for file in named) or self.text

    @property
    def jobs(self):
        """How many jobs of each rule did work. `all` and `listing` do none."""
        finished = re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", self.log)
        return Counter(rule for rule in finished if rule not in ("all", "listing"))

    @property
    def last_line(self):
        return self.text.strip().splitlines()[-1]


def skip_if_quick(what):
    if os.environ.get("SHARDSMITH_QUICK"):
        pytest.skip(f"the quick tests do without {what}")


def command(folder, arguments, ok=True, **options):
    skip_if_quick("commands")
    done = subprocess.run(
        arguments, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", **options
    )
    assert (done.returncode == 0) == ok, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return Run(done.returncode, done.stdout)


def configure(folder, config):
    (folder / "mine.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def run(folder, config=None, *arguments, ok=True, **options):
    if config is not None:
        configure(folder, config)
    return command(
        folder, [*SHARDSMITH, "mine.yaml", *arguments, *(() if "-j" in arguments else ("-j", "2"))], ok, **options
    )


def plan(folder):
    """Of the config in `folder`, which is the working directory."""
    made = Plan(validate(read(folder / "mine.yaml")))
    made.complete()
    return made


def require(found, what):
    """A missing peer fails in CI."""
    skip_if_quick(what)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


def texts(count, seed=0, lines=3):
    """Distinct documents."""
    chance = random.Random(seed)

    def line():
        return " ".join(WORDS[int(chance.random() * len(WORDS))] for _ in range(3 + int(chance.random() * 12)))

    return [f"{seed} {n} " + "\n".join(line() for _ in range(1 + n % lines)) for n in range(count)]


def jsonl(documents):
    return "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in documents).encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def train(path, **options):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter("\n".join(texts(500)).split("\n")), model_writer=file, minloglevel=2, **options
        )
    return str(path)


def library_ids(model, documents, bos=False, eos=True):
    return sentencepiece.SentencePieceProcessor(model_file=model).encode(documents, add_bos=bos, add_eos=eos)


def ids(output, column="tokens", **options):
    return [record[column].tolist() for record in shardsmith.open(output, **options)]


def manifest(output):
    return json.loads((output / "manifest.json").read_text())


def data_files(output):
    """All but the cache and the report, which tells of times."""
    files = (path for path in sorted(output.rglob("*")) if path.is_file() and path != output / "report.html")
    return [path for path in files if ".shardsmith" not in path.parts]


def digests(output):
    """The inputs' modification times are left out, so that runs on copies of the same files compare equal."""
    files = data_files(output)
    return {str(path.relative_to(output)): hashlib.sha256(_without_times(path)).hexdigest() for path in files}


def _without_times(path):
    content = path.read_bytes()
    if path.name == "manifest.json":
        listed = json.loads(content)
        listed["files"] = [file for file in listed["files"] if file["path"] != "inputs.jsonl"]
        content = json.dumps({**listed, "checksum": None}).encode()
    if path.name in ("manifest.json", "inputs.jsonl"):
        content = re.sub(rb'"version": "[-0-9]+T[0-9:.]+Z"', b"", content)
    return content
