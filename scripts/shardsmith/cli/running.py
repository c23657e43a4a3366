"""Runs Snakemake on our workflow, from any folder, and shows its progress."""

import os
from pathlib import Path

from shardsmith.cli.terminal.console import Console, say
from shardsmith.cli.terminal.failure import STOPPED
from shardsmith.cli.terminal.monitor import ProgressMonitor
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK, local_folder
from shardsmith.core.lock import exclusive
from shardsmith.core.sizes import parse_size
from shardsmith.forkserver.control import ForkServer
from shardsmith.orchestration.configs import default_config, is_config, workflow_folder
from shardsmith.orchestration.internals.command_line import CommandLine, SnakemakeError
from shardsmith.orchestration.machine import default_jobs
from shardsmith.orchestration.session import displayed_on
from shardsmith.pipeline import config


def run(arguments: list[str], limit: int | None = None, server: ForkServer | None = None) -> bool:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Snakemake imports NumPy, whose idle threads would spin.
    # Snakemake takes its targets in one place only, which a leading CONFIG must not use up.
    configs = arguments[:1] if arguments and is_config(arguments[0]) else []
    try:
        command = CommandLine(arguments[len(configs) :])
    except SnakemakeError as error:
        say([str(error)])
        return False
    if server and not command.runs_jobs_here:
        server.close()
    if limit is not None:
        command.override("limit", limit)
    configs += [target for target in command.targets if is_config(str(target))]
    command.targets = [target for target in command.targets if target not in configs]
    command.config_files[:0] = map(Path, configs)

    given: dict[str, object] = {}
    for file in command.config_files or [Path(default_config(workflow_folder(), command.folder))]:
        given |= config.read(file.absolute())
    given |= command.overrides
    if command.lacks_jobs:
        command.set_jobs(default_jobs(_shard_size(given)))
    output = given.get("output", config.Config.model_fields["output"].default)
    if not command.is_dry_run:
        _refuse_if_busy(command.folder / local_folder(str(output)))
    return _execute(command)


def _shard_size(given: dict[str, object]) -> int:
    default = config.Config.model_fields["shard_size"].default
    try:
        return parse_size(str(given.get("shard_size", default)))
    except ShardsmithError:  # the check of the whole config reports it, with the file's name
        return parse_size(default)


def _execute(command: CommandLine) -> bool:
    monitor = None if command.wants_plain_output else ProgressMonitor(command.log_writer(), command.uses_colour)
    ok, causes = False, []
    with displayed_on(Console(monitor)):
        try:
            ok = command.execute(monitor)
            causes = monitor.causes() if monitor and not ok else []
        except KeyboardInterrupt:
            causes = [STOPPED]
        except SnakemakeError as error:
            causes = [str(error)]
    if causes:
        say(["", *causes])
    return ok


def _refuse_if_busy(output: Path) -> None:
    """Refuse an output that another run holds. Snakemake would meet its own locks first, and advise to remove them."""
    if (output / WORK / "lock").exists():
        with exclusive(output):
            pass
