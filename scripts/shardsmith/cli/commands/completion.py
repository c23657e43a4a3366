"""`shardsmith completion`: prints a script by which a shell completes commands and options without starting Python."""

import argparse
from importlib import import_module

import shtab

from shardsmith.cli.commands import main_parser

_PATHS = {"DIR": shtab.DIRECTORY, "PATH": shtab.FILE, "FILE": shtab.FILE, "CONFIG": shtab.FILE}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'For bash, add this line to ~/.bashrc: eval "$(shardsmith completion bash)"'
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS, help="the shell to print a script for")


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    add_arguments(parser)
    shell = parser.parse_args(arguments).shell
    whole, commands = main_parser()
    for name, own in commands.items():
        import_module(f"shardsmith.cli.commands.{name}").add_arguments(own)
    # `run` passes its config on to Snakemake, and so does not declare it.
    commands["run"].add_argument("config", metavar="CONFIG", nargs="?")
    for action in (action for own in commands.values() for action in own._actions):
        if action.metavar in _PATHS:
            vars(action)["complete"] = _PATHS[str(action.metavar)]
    print(shtab.complete(whole, shell))
    return True
