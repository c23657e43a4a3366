"""The command `shardsmith`."""

import argparse
import sys
from importlib import import_module

from shardsmith.cli.commands import COMMANDS, main_parser
from shardsmith.core.errors import without_traceback


def main() -> None:
    parser, _ = main_parser()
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
