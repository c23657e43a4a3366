"""`verify --repair` on a data set from somebody else runs none of their code without the flag."""

import json
import os
import shutil

import pytest
from storage_cases import contents, flip, verify

import runs
from shardsmith import ShardsmithError
from shardsmith.cli.commands.repair import repair
from shardsmith.dataset import checks, manifest, origin
from shardsmith.storage.locations import at


@pytest.fixture
def theirs(finished, tmp_path):
    """A folder with inputs and a damaged data set, which says that it was made there."""
    folder = shutil.copytree(finished, tmp_path / "theirs")
    made = origin.read(at(folder / "results"))._replace(directory=str(folder))
    (folder / "results" / origin.NAME).write_text(json.dumps(made._asdict()))
    flip(min(folder.glob("results/train/mds/*.mds")))
    return folder


def code(folder):
    """Leaves a trace when it is run."""
    return f"open({str(folder / 'ran')!r}, 'w').close()\n".encode()


def edit_config(folder, **keys):
    content = manifest.read(folder / "results")
    content["config"] |= keys
    (folder / "results" / manifest.NAME).write_bytes(manifest.encode(content))


@pytest.mark.parametrize("is_inside", [False, True])
def test_nothing_in_their_folder_is_run(theirs, finished, tmp_path, is_inside):
    for name in "Snakefile", "workflow/Snakefile", *([] if is_inside else ["numpy.py", "sitecustomize.py"]):
        runs.write(theirs / name, code(theirs))
    for name in "profiles/default", "default", *([] if is_inside else ["mine"]):
        runs.write(theirs / name / "config.yaml", b"__use_yte__: true\ncores: ?" + code(theirs))
    runs.write(tmp_path / "mine/config.yaml", b"cores: 2\n")
    edit_config(theirs, output=str(tmp_path / "another"))
    command = [str(runs.BIN / "shardsmith"), "verify", str(theirs / "results"), "--repair"]
    if is_inside:
        runs.command(theirs, command)
    else:
        paths = os.pathsep.join([*filter(None, [os.environ.get("PYTHONPATH")]), "."])
        runs.command(tmp_path, [*command, "--profile", "mine"], env={**os.environ, "PYTHONPATH": paths})
    assert not (theirs / "ran").exists() and not (tmp_path / "another").exists()
    assert contents(theirs / "results") == contents(finished / "results")


def test_modules_that_snakemake_would_import(theirs):
    runs.write(theirs / ".snakemake/pip-deployments/snakemake_executor_plugin_theirs/__init__.py", code(theirs))
    assert "pip-deployments" in verify(theirs, "results", "--repair", ok=False).last_line
    assert not (theirs / "ran").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"transform": "code.py:f"}, "--allow-transform"),
        ({"input": [{"path": "data", "transform": "code.py:f"}]}, "--allow-transform"),
        ({"steps": [{"transform": {"call": "code.py:f"}}]}, "--allow-transform"),
        ({"plugins": ["code.py"]}, "--allow-transform"),
        ({"__use_yte__": True}, "__use_yte__"),
    ],
)
def test_code_in_their_config(theirs, keys, message):
    runs.write(theirs / "code.py", code(theirs))
    edit_config(theirs, **keys)
    with pytest.raises(ShardsmithError, match=message):
        repair(str(theirs / "results"), checks.check(at(theirs / "results")), [])
    assert not (theirs / "ran").exists()


@pytest.mark.parametrize("name", ["results/.shardsmith/cache/costs/any", ".snakemake/slurm_logs"])
def test_links_through_which_a_run_would_write(theirs, tmp_path, name):
    (theirs / name).symlink_to(tmp_path / "mine")
    with pytest.raises(ShardsmithError, match=f"through the link .*{name}"):
        repair(str(theirs / "results"), checks.check(at(theirs / "results")), [])
