"""`shardsmith run`: Snakemake on our workflow, from any folder."""

import argparse
import os
from pathlib import Path

from shardsmith.cli.terminal.console import Console, say
from shardsmith.cli.terminal.failure import STOPPED
from shardsmith.cli.terminal.monitor import ProgressMonitor
from shardsmith.core.files import WORK, local_folder
from shardsmith.core.lock import exclusive
from shardsmith.orchestration.configs import default_config, workflow_folder
from shardsmith.orchestration.internals.command_line import CommandLine, SnakemakeError
from shardsmith.orchestration.session import displayed_on
from shardsmith.pipeline import config

_RUN = """\
Make the data set that CONFIG describes. Without one, that is ./config.yaml, or
else the example that comes with Shardsmith. Only what has changed is redone."""
_OPTIONS = """\
All else goes to Snakemake (see `snakemake --help`). The usual ones:
  -j N                jobs at once (default: one per core)
  -n                  dry run: what it will read and write, and how much
  --config KEY=VALUE  override a key of the config
  --profile slurm     run on a SLURM cluster
  --keep-going        let other jobs finish when one has failed
  -p, --verbose       Snakemake's own output in place of the progress
  tokenizer           as a target: make the tokenizer alone"""
_PUBLISHED_JSON = ("manifest.json", "index.json", "tokenizer.json")


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    parser.usage, parser.description = "%(prog)s [CONFIG] [--limit N] [Snakemake's options]", _RUN
    parser.epilog, parser.formatter_class = _OPTIONS, argparse.RawDescriptionHelpFormatter
    parser.add_argument("--limit", metavar="N", type=int, help="a trial: read only the first N records of each source")
    given, rest = parser.parse_known_args(arguments)
    return run(rest, given.limit)


def run(arguments: list[str], limit: int | None = None) -> bool:
    # Snakemake takes its targets in one place only, which a leading CONFIG must not use up.
    configs = arguments[:1] if arguments and _is_config(arguments[0]) else []
    try:
        command = CommandLine(arguments[len(configs) :])
    except SnakemakeError as error:
        say([str(error)])
        return False
    if limit is not None:
        command.override("limit", limit)
    configs += [target for target in command.targets if _is_config(str(target))]
    command.targets = [target for target in command.targets if target not in configs]
    command.config_files[:0] = map(Path, configs)

    given: dict[str, object] = {}
    for file in command.config_files or [Path(default_config(workflow_folder(), command.folder))]:
        given |= config.read(file.absolute())
    output = (given | command.overrides).get("output", config.Config.model_fields["output"].default)
    if not command.is_dry_run:
        _refuse_if_busy(command.folder / local_folder(str(output)))
    return _execute(command)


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


def _is_config(argument: str) -> bool:
    is_output = argument.startswith("-") or WORK in argument or os.path.basename(argument) in _PUBLISHED_JSON
    return argument.lower().endswith((".yaml", ".yml", ".json")) and not is_output


def _refuse_if_busy(output: Path) -> None:
    """Refuse an output that another run holds. Snakemake would meet its own locks first, and advise to remove them."""
    if (output / WORK / "lock").exists():
        with exclusive(output):
            pass
