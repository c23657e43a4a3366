"""`shardsmith run`: Snakemake on our workflow, from any folder."""

import argparse
import gc
from contextlib import closing

from shardsmith.forkserver.control import ForkServer
from shardsmith.orchestration.configs import CONFIG, is_config

_RUN = """\
Make the data set that CONFIG describes. Without one, that is ./config.yaml, or
else the example that comes with Shardsmith. Only what has changed is redone."""
_OPTIONS = """\
All else goes to Snakemake (see `snakemake --help`). The usual ones:
  -j N                jobs at once (default: one per core, within the limits
                      of a container on CPU time and memory)
  -n                  dry run: what it will read and write, and how much
  --config KEY=VALUE  override a key of the config
  --profile slurm     run on a SLURM cluster
  --keep-going        let other jobs finish when one has failed
  -p, --verbose       Snakemake's own output in place of the progress
  tokenizer           as a target: make the tokenizer alone"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage, parser.description = "%(prog)s [CONFIG] [--limit N] [Snakemake's options]", _RUN
    parser.epilog, parser.formatter_class = _OPTIONS, argparse.RawDescriptionHelpFormatter
    parser.add_argument("--limit", metavar="N", type=int, help="a trial: read only the first N records of each source")


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    add_arguments(parser)
    given, rest = parser.parse_known_args(arguments)
    gc.set_threshold(0)  # Imports leave no garbage. The Snakefile sets it again, in `collect_garbage_seldom`.
    may_run_jobs = {"-n", "--dry-run", "--dryrun"}.isdisjoint(rest)
    with closing(ForkServer(next(filter(is_config, rest), CONFIG), may_run_jobs)) as server:
        from shardsmith.cli.running import run  # This takes long, so the server has been started first.

        return run(rest, given.limit, server)
