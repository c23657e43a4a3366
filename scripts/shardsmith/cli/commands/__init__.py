"""A module per command, with `add_arguments(parser)`, and `main(parser, arguments)`, which says if all went well."""

import argparse

from shardsmith import __version__

COMMANDS = {
    "init": "look at the data, and write a config for it",
    "run": "make the data set that a config describes",
    "inspect": "show a data set's totals, or one of its records",
    "verify": "check a data set, and rebuild what is damaged",
    "completion": "print a script for completion in a shell",
}
_ABOUT = "Turn raw corpora into training-ready shards."
_START = "To start: `shardsmith init PATH`, then `shardsmith run`. Each command has its own --help."


def main_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """Return the parser that chooses a command, and each command's own, which has no arguments yet."""
    parser = argparse.ArgumentParser("shardsmith", description=_ABOUT, epilog=_START)
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    return parser, {name: commands.add_parser(name, help=summary) for name, summary in COMMANDS.items()}
