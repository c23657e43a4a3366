"""The command `shardsmith`."""

import argparse
import sys
from importlib import import_module

from shardsmith import __version__
from shardsmith.errors import without_traceback

COMMANDS = {
    "init": "look at the data, and write a config for it",
    "run": "run the workflow",
    "inspect": "show a data set's totals, or one of its records",
    "verify": "check a data set, and rebuild what is damaged",
}


def main() -> None:
    parser = argparse.ArgumentParser("shardsmith", description="Turn raw corpora into training-ready shards.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = parser.parse_args(sys.argv[1:2]).command
    own = argparse.ArgumentParser(f"shardsmith {name}", description=COMMANDS[name], allow_abbrev=False)
    with without_traceback():
        sys.exit(0 if import_module(f"shardsmith.commands.{name}").main(own, sys.argv[2:]) else 1)
