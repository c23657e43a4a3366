"""Runs Snakemake's command line on our workflow, in this process."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.orchestration.configs import workflow_folder
from shardsmith.orchestration.display import EventListener
from shardsmith.orchestration.internals import imports

PLAIN_OUTPUT_OPTIONS = (
    "quiet",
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
"""Options that want Snakemake's own output of a run. Those that run nothing, such as --dag, get it in any case."""


class SnakemakeError(Exception):
    """An exception of Snakemake's, in its own words."""


class CommandLine:
    """Snakemake's parsed options."""

    def __init__(self, arguments: list[str]) -> None:
        imports.import_snakemake()
        from snakemake import cli

        fixed = ["--snakefile", str(workflow_folder() / "Snakefile"), "--rerun-incomplete"]
        arguments = fixed + _with_bundled_profile(arguments)
        with _as_snakemake_error(), _without_profile_line():
            self._parser, self._args = cli.parse_args(arguments)
            self.overrides: dict[str, Any] = cli.parse_config(self._args.config)
        args = self._args
        self.lacks_jobs = args.cores is None and args.jobs is None and args.executor in (None, "local")
        """Whether a run on this machine has not been told how many jobs to run at once."""
        self.targets: list[str] = list(args.targets)
        self.config_files: list[Path] = list(map(Path, args.configfile or ()))
        self.folder = Path(args.directory or ".")
        self.is_dry_run, self.uses_colour = bool(args.dryrun), not args.nocolor
        deploys = args.software_deployment_method or args.use_conda or args.use_apptainer or args.use_envmodules
        self.runs_jobs_here = args.executor in (None, "local") and not (args.dryrun or deploys)
        """Whether jobs run on this machine, in this Python environment."""
        self.wants_plain_output = any(getattr(args, name) for name in PLAIN_OUTPUT_OPTIONS)

    def set_jobs(self, count: int) -> None:
        self._args.cores = count

    def override(self, key: str, value: int) -> None:
        """Set a key of the config, as `--config key=value` does."""
        self.overrides[key] = value
        self._args.config = [*(self._args.config or ()), f"{key}={value}"]

    def log_writer(self) -> Callable[[str], None]:
        """Return a function that adds a line to Snakemake's log file."""
        from shardsmith.orchestration.internals import logger

        return logger.to_log_file

    def execute(self, listener: EventListener | None) -> bool:
        """Returns whether the run succeeded. A listener gets the events in place of Snakemake's printed log."""
        from snakemake import cli

        from shardsmith.orchestration.internals import logger

        args = self._args
        args.targets, args.configfile = self.targets, [file.absolute() for file in self.config_files]
        if listener:
            logger.install(listener)
            args.logger = [logger.NAME]
            if args.dryrun:  # when quiet, Snakemake spares itself the walk through every job
                args.quiet = cli.parse_quietness([])
        with _as_snakemake_error():
            return bool(cli.args_to_api(args, self._parser))


@contextmanager
def _as_snakemake_error() -> Iterator[None]:
    from snakemake.exceptions import format_exception_to_string

    try:
        yield
    except Exception as error:
        raise SnakemakeError(format_exception_to_string(error)) from error


@contextmanager
def _without_profile_line() -> Iterator[None]:
    """Drop the line in which Snakemake names its profiles. It is printed before any logger is set up."""
    try:
        with redirect_stderr(io.StringIO()) as said:
            yield
    finally:
        lines = said.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.endswith("default command line arguments.\n"))


def _with_bundled_profile(arguments: list[str]) -> list[str]:
    """Resolve `--profile slurm` to the one that comes with the workflow."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--profile=") else [word])]
    for place in range(1, len(words)):
        if words[place - 1 : place + 1] == ["--profile", "slurm"]:
            if not find_spec("snakemake_executor_plugin_slurm"):
                raise ShardsmithError("The profile `slurm` needs a plugin. Run `pip install 'shardsmith[slurm]'`.")
            words[place] = str(workflow_folder() / "workflow/profiles/slurm")
    return words
