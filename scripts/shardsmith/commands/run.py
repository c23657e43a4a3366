"""`shardsmith run`: Snakemake on our workflow, from any folder."""

import argparse
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from shardsmith import config
from shardsmith.errors import ShardsmithError
from shardsmith.files import WORK, local_folder
from shardsmith.lock import exclusive
from shardsmith.scheduling import tuning
from shardsmith.session import Session, default_config, say
from shardsmith.terminal.failure import STOPPED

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
_ASKS_FOR_SNAKEMAKE = (
    "verbose",
    "printshellcmds",
    "logger",
    "show_failed_logs",
    "debug",
    "debug_dag",
    "report",
    "no_hooks",
    "touch",
)
"""Options that want its output of a run. Those that run nothing, such as --dag, get it in any case."""


def workflow_folder() -> Path:
    """Within a wheel, or the checkout of an editable install."""
    package = Path(__file__).parent.parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent.parent


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    parser.usage, parser.description = "%(prog)s [CONFIG] [Snakemake's options]", _RUN
    parser.epilog, parser.formatter_class = _OPTIONS, argparse.RawDescriptionHelpFormatter
    return run(parser.parse_known_args(arguments)[1])


def run(arguments: list[str]) -> bool:
    tuning.collect_seldom()
    tuning.put_off_pandas()
    from snakemake import cli
    from snakemake.exceptions import print_exception

    arguments = _with_own_profile(arguments)
    # Snakemake takes its targets in one place only, which a leading CONFIG must not use up.
    configs = [arguments.pop(0)] if arguments and _is_config(arguments[0]) else []
    try:
        own = ["--snakefile", str(workflow_folder() / "Snakefile"), "--rerun-incomplete"]
        with _without_profile_line():
            parser, args = cli.parse_args(own + arguments)
        overrides = cli.parse_config(args.config)
    except Exception as error:
        print_exception(error)
        return False
    configs += [target for target in args.targets if _is_config(str(target))]
    args.targets = [target for target in args.targets if target not in configs]
    args.configfile = [Path(file).absolute() for file in [*configs, *(args.configfile or ())]]
    if args.cores is None and args.jobs is None and args.executor in (None, "local"):
        args.cores = cli.parse_cores("all")

    folder = Path(args.directory or ".")
    given: dict[str, object] = {}
    for file in args.configfile or [default_config(workflow_folder(), folder)]:
        given |= config.read(Path(file))
    output = (given | overrides).get("output", config.Config.model_fields["output"].default)
    if not args.dryrun:
        _refuse_if_busy(folder / local_folder(str(output)))
    return _execute(args, parser)


def _execute(args: Any, parser: Any) -> bool:
    from snakemake import cli
    from snakemake.exceptions import format_exception_to_string

    from shardsmith.terminal import plugin

    Session.latest = Session.watch = None
    if not (args.quiet or any(getattr(args, name) for name in _ASKS_FOR_SNAKEMAKE)):
        Session.watch, args.logger = plugin.install(colour=not args.nocolor), [plugin.NAME]
        if args.dryrun:  # when quiet, Snakemake spares itself the walk through every job
            args.quiet = cli.parse_quietness([])
    ok, causes = False, []
    try:
        ok = bool(cli.args_to_api(args, parser))
        causes = Session.watch.causes() if Session.watch and not ok else []
    except KeyboardInterrupt:
        causes = [STOPPED]
    except Exception as error:
        causes = [format_exception_to_string(error)]
    finally:
        if Session.latest:
            Session.latest.close()
    if causes:
        say(["", *causes])
    return ok


@contextmanager
def _without_profile_line() -> Iterator[None]:
    """Snakemake names its profiles before any logger is set up."""
    try:
        with redirect_stderr(io.StringIO()) as said:
            yield
    finally:
        lines = said.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.endswith("default command line arguments.\n"))


def _is_config(argument: str) -> bool:
    is_output = argument.startswith("-") or WORK in argument or os.path.basename(argument) == "manifest.json"
    return argument.lower().endswith((".yaml", ".yml", ".json")) and not is_output


def _with_own_profile(arguments: list[str]) -> list[str]:
    """`--profile slurm` is the one that comes with the workflow."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--profile=") else [word])]
    for place in range(1, len(words)):
        if words[place - 1 : place + 1] == ["--profile", "slurm"]:
            if not find_spec("snakemake_executor_plugin_slurm"):
                raise ShardsmithError("The profile `slurm` needs a plugin. Run `pip install 'shardsmith[slurm]'`.")
            words[place] = str(workflow_folder() / "workflow/profiles/slurm")
    return words


def _refuse_if_busy(output: Path) -> None:
    """Or Snakemake would meet its own locks first, and advise to remove them."""
    if (output / WORK / "lock").exists():
        with exclusive(output):
            pass
