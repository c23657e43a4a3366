"""`shardsmith run`: Snakemake on our workflow, from any folder."""

import argparse
import os
from pathlib import Path

from shardsmith import config
from shardsmith.files import WORK, local_folder
from shardsmith.lock import exclusive
from shardsmith.session import default_config

_RUN = """\
Run the workflow on CONFIG. Without one: on ./config.yaml, or else on the example that comes with Shardsmith.
All other arguments are Snakemake's, such as -j N (default: all cores), -n (dry run) and --config key=value.
The target `tokenizer` makes the tokenizer alone."""


def workflow_folder() -> Path:
    """Within a wheel, or the checkout of an editable install."""
    package = Path(__file__).parent.parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent.parent


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    parser.usage, parser.description = "%(prog)s [CONFIG] [Snakemake's options]", _RUN
    return run(parser.parse_known_args(arguments)[1])


def run(arguments: list[str]) -> bool:
    from snakemake import cli
    from snakemake.exceptions import print_exception

    # Snakemake takes its targets in one place only, which a leading CONFIG must not use up.
    configs = [arguments.pop(0)] if arguments and _is_config(arguments[0]) else []
    try:
        own = ["--snakefile", str(workflow_folder() / "Snakefile"), "--rerun-incomplete"]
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
        _drop_dead_locks(folder, local_folder(str(output)))
    try:
        return bool(cli.args_to_api(args, parser))
    except Exception as error:
        print_exception(error)
        return False


def _is_config(argument: str) -> bool:
    is_output = argument.startswith("-") or WORK in argument or os.path.basename(argument) == "manifest.json"
    return argument.lower().endswith((".yaml", ".yml", ".json")) and not is_output


def _drop_dead_locks(folder: Path, output: Path) -> None:
    """Snakemake's locks outlive a killed run. Ours does not, so whoever gets it may remove those on this output."""
    if not (folder / output / WORK / "lock").exists():
        return
    with exclusive(folder / output) as is_held:
        marker = b"\n" + os.fsencode(output / WORK) + b"/"
        for lock in list(folder.glob(".snakemake/locks/*.lock")) if is_held else ():
            try:
                if marker in b"\n" + lock.read_bytes():
                    lock.unlink()
            except FileNotFoundError:  # a run on another output has just ended
                continue
