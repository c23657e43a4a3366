"""Has the workflow rebuild the damaged files of a data set, if it would make the same data set again."""

import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import yaml

from shardsmith.cli.commands import distrust
from shardsmith.cli.running import run
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK, write_whole
from shardsmith.core.urls import is_s3
from shardsmith.dataset import checks, manifest, origin
from shardsmith.engine.cache import without_attempt
from shardsmith.pipeline.config import Config, validate
from shardsmith.pipeline.planning import Plan
from shardsmith.storage.base import Storage
from shardsmith.storage.locations import at

_ANEW = "Nothing was changed. Restore the files from a copy, or use `shardsmith run` to write the data set anew"


def repair(where: str, found: checks.Findings, options: list[str], allow_transform: bool = False) -> None:
    """`where` is an absolute path or a URL, and `options` are Snakemake's."""
    made = _origin(at(where), found)
    damaged = {fault.path for fault in found.faults}
    is_below = not is_s3(where) and Path(where).is_relative_to(made.directory)
    output = str(Path(where).relative_to(made.directory)) if is_below else where
    config = {**found.manifest["config"], "output": output}
    variables, directory = {origin.REPAIRING: "1"}, Path(made.directory)
    if not allow_transform:
        distrust.refuse_their_plugins(where, config)
    with chdir(directory):
        settings, folder = validate(config, manifest.NAME), at(output).folder.absolute()
    if not allow_transform:
        distrust.refuse_their_code(where, settings, directory, folder)
        options, variables = [*distrust.safe_options(), *options], variables | distrust.safe_environment(directory)
    with _environment(variables):
        with chdir(directory):
            _require_same_plan(where, settings, made)
            storage = at(output)
            for path in damaged:
                storage.distrust(path)
        file = folder / WORK / "repair.yaml"
        write_whole(file, yaml.safe_dump(config, sort_keys=False).encode(), folder)
        try:
            # The options are read here and not in that directory, where the name of a profile could mean theirs.
            if not run([*options, "--configfile", str(file), "--directory", str(directory)]):
                raise ShardsmithError(
                    f"{where}: not repaired. Cure the fault above, and repair again; "
                    "if the manifest is gone by now, `shardsmith run` does the rest."
                )
        finally:
            file.unlink(missing_ok=True)
    with chdir(directory):
        if faults := checks.check(at(output), only=damaged).faults:
            raise ShardsmithError(f"{storage.name(faults[0].path)}: still damaged; the run did not rebuild it.")


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Afterwards the variables and the working directory, which Snakemake changes, are as they were."""
    earlier = dict(os.environ)
    os.environ.update(variables)
    try:
        with chdir("."):
            yield
    finally:
        os.environ.clear()
        os.environ.update(earlier)


def _origin(storage: Storage, found: checks.Findings) -> origin.Origin:
    if not all(fault.is_decay for fault in found.faults):
        why = "its checksums are right, so it was wrong when it was written"
    elif not found.manifest.get("config"):
        raise ShardsmithError(
            f"{storage.location}: cannot be repaired, as a Writer made it from data in memory. "
            "Nothing was changed. Restore the files from a copy, or write them again."
        )
    elif (made := origin.read(storage)) is None:
        why = f"it lacks {origin.NAME}, which says where it was made"
    elif not (os.path.isabs(made.directory) and os.path.isdir(made.directory)):
        why = f"it was made in {made.directory!r}, which is not on this machine"
    else:
        return made
    raise ShardsmithError(f"{storage.location}: cannot be repaired, as {why}. {_ANEW}.")


def _require_same_plan(where: str, config: Config, made: origin.Origin) -> None:
    try:
        plan = Plan(config)
    except ShardsmithError as error:
        raise ShardsmithError(f"{where}: cannot be repaired, and nothing was changed. {error}") from None
    if without_attempt(plan.index_id) != made.plan:
        raise ShardsmithError(
            f"{where}: cannot be repaired, as its inputs, its tokenizer or Shardsmith have changed since. {_ANEW}."
        )
