"""Runs every config, Python block and Snakefile of the README and the manual, as a reader would.

A new block is found and run by itself. If it needs files or keys that its page lacks, add them in manual_setups.py;
names for a Python block go into run_python_blocks.py.
"""

import json
import os
import re
import shutil
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import hub_server
import pytest
import yaml
from layout_cases import as_bytes
from manual_blocks import CALLS, PAGES, PLUGINS, blocks_of, name_of, without_blocks
from manual_setups import SETUPS, WHOLE, Setup, corpus
from stage_runs import run_jobs

import environments
import runs
import shardsmith
from shardsmith.pipeline.config import Config
from web_server import WebServer

RUN = "yaml", "python", "snakefile"
PEERS = Path(os.environ.get("SHARDSMITH_PEERS") or runs.ROOT / ".venv-peers").absolute()
HUB, WEB = "hf://datasets/owner/name", "https://example.org"


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page not in (CALLS, PLUGINS) and any(own.language in RUN for own in blocks_of(page))],
    ids=name_of,
)
def test_every_block_runs(page, model, request, tmp_path, monkeypatch):
    setup = SETUPS.get(name_of(page), Setup())
    blocks = changed([block for block in blocks_of(page) if block.language in RUN], setup.changes)
    configs, scripts, snakefiles = ([block for block in blocks if block.language == own] for own in RUN)
    files = {**corpus(), "sp.model": Path(model).read_bytes(), **setup.files()}
    # All that the blocks name outside of comments is served on loopback.
    code = re.sub(r" # .*", "", "".join(block.text for block in blocks))
    assert set(re.findall(r"https?://[^/\s]+", code)) <= {WEB}
    monkeypatch.setenv("no_proxy", ",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1"])))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    if "s3://" in code:
        s3 = request.getfixturevalue("s3")
        for bucket in set(re.findall(r"s3://([\w-]+)", code)):
            s3.files.create_dir(bucket)
    if "hf://" in code:
        hub = request.getfixturevalue("hub")
    if any(WEB in block.text for block in configs):
        request.addfinalizer((web := WebServer()).stop)
        web.files = {name.removeprefix(f"{WEB}/"): own for name, own in files.items() if name.startswith(WEB)}
        configs = changed(configs, {WEB: web.url})
    for name, content in files.items():
        if name.startswith(("s3://", "hf://")):
            (s3 if name.startswith("s3") else hub).put(name, content)
        else:
            runs.write(Path(name.replace(WEB, "served")), as_bytes(content))

    setup.before_configs()
    for block in reversed(configs):  # The first one's data set stays, for the Python blocks.
        with named(block):
            run_config(completed(yaml.safe_load(block.text), setup.fragments), tmp_path, block is configs[0])
    if scripts:
        setup.before_python()
        Path("blocks.json").write_text(json.dumps(scripts))
        runner = Path(__file__).with_name("run_python_blocks.py")
        runs.command(tmp_path, [python(setup.environment, tmp_path), runner, "blocks.json"], env=without_hub(setup))
    for count, block in enumerate(snakefiles, 1):
        with named(block):
            run_snakefile(setup.rules("\n".join(own.text for own in snakefiles[:count])), tmp_path)


def test_no_block_escapes_by_its_form():
    """A config or a program that is not marked as one would never be run."""
    assert set(SETUPS) <= set(map(name_of, PAGES))
    for page in PAGES:
        others = [block for block in blocks_of(page) if block.language not in RUN]
        assert {block.language for block in others} <= {"", "text", "bash", "sh", "json"}, page
        indented = re.findall(r"\n\n {4}(.*)", without_blocks(page))
        for text in *(block.text for block in others), *indented:
            assert not re.match(rf"({'|'.join(Config.__annotations__)}):\s|import \w|from \S+ import ", text), page


@pytest.fixture
def hub(monkeypatch, unknown_servers):
    monkeypatch.setattr(hub_server, "ROOT", HUB)
    monkeypatch.setattr(hub_server, "REPOSITORY", HUB.removeprefix("hf://datasets/"))
    server = hub_server.Hub()
    server.tags.append("v1.0")
    monkeypatch.setenv("HF_ENDPOINT", server.endpoint)
    monkeypatch.setenv("HF_TOKEN", hub_server.TOKEN)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    yield server
    server.stop()


def changed(blocks, changes):
    for old, new in changes.items():
        assert any(old in block.text for block in blocks), f"No block has {old!r} any more."
        blocks = [block._replace(text=block.text.replace(old, new)) for block in blocks]
    return blocks


@contextmanager
def named(block):
    try:
        yield
    except Exception as error:
        error.add_note(f"The block at {block.place}:\n{block.text}")
        raise


def completed(config, fragments):
    if WHOLE.keys() <= config.keys():
        return config
    rest = WHOLE | next((more for key, more in fragments.items() if key in config), {})
    return {key: value for key, value in rest.items() if value is not None} | config


def run_config(config, folder, by_command):
    """A page's first config runs by the real command. The jobs of the others run in this process, to save time."""
    shutil.rmtree(folder / "results", ignore_errors=True)
    if by_command:
        runs.run(folder, config)
    else:
        run_jobs(config)
    check_records(config.get("output", "results"), config.get("formats", [None]))
    splits = shardsmith.open(config.get("output", "results")).manifest["splits"].values()
    giving = {name for split in splits for name, source in split["sources"].items() if source["documents"]}
    assert len(giving) == (len(config["input"]) if isinstance(config["input"], list) else 1)


def check_records(output, formats):
    for split in shardsmith.open(output).manifest["splits"]:
        for format in formats:
            record = shardsmith.open(output, split, format)[0]
            assert any(len(value) for value in record.values() if hasattr(value, "__len__")), record


def python(environment, folder):
    if environment == "peers":
        runs.require((PEERS / "complete").exists(), f"The environment {PEERS} (run `.ci/install-peers {PEERS}`)")
        return PEERS / "bin/python"
    return environments.python(environment, folder) if environment else sys.executable


def without_hub(setup):
    """The trainers' libraries would report to the hub, and keep their caches in the home folder."""
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_DATASETS_CACHE": "cache"}
    return os.environ | {"AWS_EC2_METADATA_DISABLED": "true"} | (offline if setup.environment else {})


def run_snakefile(text, folder):
    runs.require(shutil.which("curl"), "curl")
    if not (folder / "shardsmith").exists():
        (folder / "shardsmith").symlink_to(runs.ROOT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="served")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (folder / "Snakefile").write_text(text.replace(WEB, f"http://127.0.0.1:{server.server_port}"))
        try:
            path = f"{runs.BIN}{os.pathsep}{os.environ['PATH']}"
            done = runs.command(folder, [runs.BIN / "snakemake", "-j", "2"], env=os.environ | {"PATH": path})
        finally:
            server.shutdown()
    tokens = sum(len(record["tokens"]) for record in shardsmith.open("shards"))
    assert done.jobs["fit"] == 1 and int((folder / "model.pt").read_text()) == tokens > 0
