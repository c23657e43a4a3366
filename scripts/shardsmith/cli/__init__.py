"""The command `shardsmith`."""

import argparse
import sys
from importlib import import_module

from shardsmith import __version__
from shardsmith.core.errors import without_traceback

COMMANDS = {
    "init": "look at the data, and write a config for it",
    "run": "make the data set that a config describes",
    "inspect": "show a data set's totals, or one of its records",
    "verify": "check a data set, and rebuild what is damaged",
}
_ABOUT = "Turn raw corpora into training-ready shards."
_START = "To start: `shardsmith init PATH`, then `shardsmith run`. Each command has its own --help."


def main() -> None:
    parser = argparse.ArgumentParser("shardsmith", description=_ABOUT, epilog=_START)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = parser.parse_args(sys.argv[1:2] or ["--help"]).command
    command_parser = argparse.ArgumentParser(
        f"shardsmith {name}", description=f"{COMMANDS[name].capitalize()}.", allow_abbrev=False
    )
    try:
        with without_traceback():
            command = import_module(f"shardsmith.cli.commands.{name}")
            sys.exit(0 if command.main(command_parser, sys.argv[2:]) else 1)
    except KeyboardInterrupt:
        sys.exit("\nStopped.")
