"""`shardsmith verify`: check a data set, and have what is damaged rebuilt."""

import argparse
import json
from typing import Any

from shardsmith.cli.commands.repair import repair
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.urls import is_s3
from shardsmith.dataset import checks, index, manifest
from shardsmith.storage.locations import at


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DIR [--allow-pickle] [--json | --repair [--allow-transform] [Snakemake's options]]"
    parser.add_argument("where", metavar="DIR", help="the data set's folder, or s3://bucket/prefix")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--json", action="store_true", help="print the findings as JSON")
    either.add_argument("--repair", action="store_true", help="have the workflow rebuild the damaged files")
    parser.add_argument("--allow-pickle", action="store_true", help="check the ids in pickles, which can run code")
    parser.add_argument(
        "--allow-transform", action="store_true", help="let --repair run the code of the data set's maker"
    )


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    add_arguments(parser)
    given, options = parser.parse_known_args(arguments)
    if options and not given.repair:
        parser.error("only --repair takes further arguments")
    where = given.where if is_s3(given.where) else str(at(given.where).folder.resolve())

    if given.json:
        found = checks.check(at(where), given.allow_pickle)
        print(json.dumps(_as_json(where, found), indent=2))
        return not found.faults
    found = _checked(where, given.allow_pickle)
    if given.repair and any(fault.path in (manifest.NAME, index.NAME) for fault in found.faults):
        repair(where, found, options, given.allow_transform)  # only then can the shards be checked
        found = _checked(where, given.allow_pickle)
    if not found.faults:
        print(_summary(where, found))
        return True
    count = len({fault.path for fault in found.faults})
    files = f"{count:,} file{'s' * (count != 1)}"
    if not given.repair:
        raise ShardsmithError(f"{where}: damage in {files}. Restore from a copy, or add --repair.")
    repair(where, found, options, given.allow_transform)
    print(f"{where} is repaired: {files} rebuilt.")
    return True


def _checked(where: str, allow_pickle: bool) -> checks.Findings:
    storage = at(where)
    found = checks.check(storage, allow_pickle)
    for fault in found.faults:
        line = f"{storage.name(fault.path)}: {fault.problem}"
        print("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line), flush=True)
    return found


def _as_json(where: str, found: checks.Findings) -> dict[str, Any]:
    return {
        "path": where,
        "sound": not found.faults,
        "faults": [{"path": fault.path, "problem": fault.problem} for fault in found.faults],
        "files": len(found.files),
        "bytes": sum(file["bytes"] for file in found.files),
        "pickles_skipped": found.skips_pickles,
    }


def _summary(where: str, found: checks.Findings) -> str:
    splits, size = found.manifest["splits"].values(), sum(file["bytes"] for file in found.files)
    records, tokens = (sum(split[name] for split in splits) for name in ("records", "tokens"))
    line = f"{where} is sound: {len(found.files):,} files, {size / 1e6:,.1f} MB, {records:,} records"
    line += f", {tokens:,} tokens." if tokens else "."
    return line + (" The ids within pickles were not checked; --allow-pickle does that." if found.skips_pickles else "")
