"""`shardsmith init`: looks at the data, and writes a config for it."""

import argparse
import os
import shlex
from pathlib import Path

import yaml

from shardsmith.cli.survey import recipes
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.wording import printable
from shardsmith.orchestration.configs import CONFIG
from shardsmith.pipeline.config import validate
from shardsmith.trainers import TRAINERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Look at a sample of the data, and write a short config that runs as it is."
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="a file, folder, glob or URL (default: data if it exists, else .)"
    )
    parser.add_argument("--list", action="store_true", help="PATH is a file with a path or URL on each line")
    parser.add_argument("--base", metavar="URL", help="what the lines of that list start from; implies --list")
    parser.add_argument("-o", "--output", default=CONFIG, metavar="FILE", help=f"where to write (default: {CONFIG})")
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    parser.add_argument("--for", dest="trainer", choices=TRAINERS, help="add the settings that this trainer needs")
    parser.add_argument("--recipe", choices=recipes.RECIPES, help="add the steps by which this corpus was cleaned")
    parser.add_argument("--language", metavar="NAME", help="for the recipe fineweb2, such as deu_Latn")
    parser.add_argument("--split", metavar="NAME", help="put all files in this split, whatever their names suggest")


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    add_arguments(parser)
    given = parser.parse_args(arguments)
    if given.language and not given.recipe:
        parser.error("--language goes with --recipe fineweb2")
    target = Path(given.output)
    if os.path.lexists(target) and not given.force:
        raise ShardsmithError(f"{target}: exists already. Add --force to replace it, or name another file with -o.")

    from shardsmith.cli.survey.proposal import propose

    recipe = recipes.steps_of(given.recipe, given.language) if given.recipe else None
    path = given.path or ("data" if os.path.isdir("data") else ".")
    is_list = given.list or given.base or path.endswith((".paths", ".paths.gz"))
    listed = {"list": path} | ({"base": given.base} if given.base else {}) if is_list else None
    text = propose(path, target, given.trainer, given.split, recipe, listed)
    validate(yaml.safe_load(text), "the config for this data")
    with target.open("w" if given.force else "x", encoding="utf-8") as file:
        file.write(text)
    option = "" if target.suffix.lower() in (".yaml", ".yml", ".json") else " --configfile"
    run = "shardsmith run" + f"{option} {shlex.quote(str(target))}" * (given.output != CONFIG)
    print(text, printable(f"Wrote {target}. `{run} -n` says what it would do, and `{run}` does it."), sep="\n")
    return True
