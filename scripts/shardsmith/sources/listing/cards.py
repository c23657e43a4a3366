"""A repository of the Hugging Face hub, whose card may list its files by config and split."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.sources.base import Remote
from shardsmith.sources.listing import split_doubts, splits
from shardsmith.sources.listing.discover import Found, without_companions
from shardsmith.sources.listing.globs import WILDCARD, Glob
from shardsmith.sources.names import kind_by_name
from shardsmith.sources.streams import opened

_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?\s*---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)
_BUILDER = re.compile(rb"^class \w+\((?:datasets\.)?\w*Builder\)", re.MULTILINE)
_LONGEST = 4 << 20
_MOST_SCRIPTS, _MOST_SHOWN = 3, 12
_README = re.compile(r"((?:[^/]+/){0,2})README\.md")
_MOST_READMES = 32
"""More folders with a README are a corpus of code, and reading them all would slow the planner."""
_CONVERSION = re.compile(r"(?i:hf)://.*@refs(?:/|%2F)convert(?:/|%2F)parquet(/.*)?")
_PARTIAL = re.compile(r"(?:^|/)partial-[\w.-]+/[0-9]{4}\.parquet$")


class _Config(NamedTuple):
    name: str
    patterns: list[tuple[str | None, str]]
    """Each with its split, if the card gives one."""
    is_default: bool
    is_listed: bool = True
    """Whether the card says where its files are. If not, the patterns are a guess at its folder."""

    def files_among(self, files: dict[str, Found], names: list[str]) -> dict[str, Found]:
        """`names` are the keys of `files` in order: their paths within the repository."""
        usual = splits.usual_names(split for split, _ in self.patterns if split)
        stated: dict[str, dict[str, None]] = {}
        for split, pattern in self.patterns:
            for name in _matching(pattern, names):
                stated.setdefault(name, {}).update({usual[split]: None} if split else {})
        return {name: files[name].stating(*own) if own else files[name] for name, own in stated.items()}


def _matching(pattern: str, names: list[str]) -> Iterator[str]:
    glob = Glob(re.sub(r"(^|/)\*\*(?=[^/])", r"\1**/*", pattern).split("/"), only_files=True)
    start = WILDCARD.split(pattern)[0]
    for name in names[bisect_left(names, start) : bisect_left(names, f"{start}\U0010ffff")]:
        if glob.is_matched(glob.after(glob.start, name)):
            yield name


def chosen(files: list[Found], source: str, whole: bool) -> tuple[list[Found], list[str]]:
    """The files that the cards list for their default configs, and what to tell the user.

    A repository is the source, or a folder or archive near its top. With `whole`, all its data is taken.
    """
    if conversion := _CONVERSION.fullmatch(source):
        configs = [] if (conversion[1] or "").strip("/") else _of_conversion(files)
        files, notes = _of_configs({file.name: file for file in files}, configs, source, whole)
        return _with_folders_as_splits(files), notes
    readmes = {match[1]: file for file in files if (match := _README.fullmatch(file.name))}
    outer = [root for root in readmes if not any(parent in readmes for parent in _parents(root))]
    notes = []
    for root in sorted(outer) if len(outer) <= _MOST_READMES else ():
        if (card := _card(readmes[root])) is not None:
            place = posixpath.dirname(readmes[root].path) if root else source
            own = {file.name.removeprefix(root): file for file in files if file.name.startswith(root)}
            kept, said = _of_configs(_without_script(own, place), _configs(card), place, whole)
            files, notes = [file for file in files if not file.name.startswith(root)] + kept, notes + said
    return files, notes


def _parents(folder: str) -> list[str]:
    """For a folder that ends with a slash."""
    return ["", *(folder[: match.end()] for match in re.finditer("/", folder[:-1]))] if folder else []


def _of_configs(
    files: dict[str, Found], configs: list[_Config], source: str, whole: bool
) -> tuple[list[Found], list[str]]:
    names = sorted(files)
    present = [(config, own) for config in configs if (own := config.files_among(files, names))]
    data = [file for file in without_companions(list(files.values())) if not file.name.lower().endswith(".md")]
    if not present:
        if data and configs and not whole and all(config.is_listed for config in configs):
            raise _none_listed(configs[0], data, source)
        return list(files.values()), []
    if len(present) == 1 and not present[0][0].is_listed:
        return list(files.values()), []
    if whole:
        listed = {file.name for _, own in present for file in own.values()}
        kinds = set(map(kind_by_name, listed)) - {None}
        return [file for file in files.values() if file.name in listed or kind_by_name(file.name) in kinds], []
    if len(present) == 1:
        own = present[0][1]
        taken = {file.name for file in own.values()}
        left = [file for file in data if file.name not in taken]
        note = f"The card of {source} does not list these files, so they are not read: {split_doubts.listed(left)}."
        return list(own.values()), [note] if left else []
    for config, own in present:
        if config.is_default:
            note = f"{source} has {len(present):,} configs, and only its default, {config.name}, is read."
            return list(own.values()), [note]
    raise _no_default([config for config, _ in present], source)


def refuse_partial(files: list[Found]) -> None:
    if partial := next((file for file in files if _PARTIAL.search(file.name)), None):
        raise InputError(
            posixpath.dirname(partial.path),
            "is only the start of its split, as the hub converts at most 5 GB to Parquet",
            "For all of it, read the repository's own files. For just the start, name this folder in `input`",
        )


def _start(file: Found) -> bytes:
    with suppress(OSError), opened(file.path) as raw:
        return raw.read(_LONGEST)
    return b""


def _card(readme: Found) -> dict[str, Any] | None:
    """None for a README without front matter, unless it lies on the hub."""
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        if (match := _FRONT_MATTER.match(_start(readme))) and isinstance(card := yaml.safe_load(match[1]), dict):
            return card
    return {} if isinstance(readme.path, Remote) and readme.path.startswith("hf:") else None


def _without_script(files: dict[str, Found], source: str) -> dict[str, Found]:
    scripts = [name for name in files if "/" not in name and name.endswith(".py")]
    scripts = [name for name in scripts if len(scripts) <= _MOST_SCRIPTS and _BUILDER.search(_start(files[name]))]
    rest = {name: file for name, file in files.items() if name not in scripts}
    if scripts and rest.keys() <= {"README.md", "dataset_infos.json", "LICENSE"}:
        raise ShardsmithError(
            f"{source}: has a loading script, {scripts[0]}, and no data. Scripts are never run. Download the "
            "files that it names, or read the hub's conversion: hf://datasets/owner/name@refs/convert/parquet."
        )
    return rest


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _configs(card: dict[str, Any]) -> list[_Config]:
    """An older card only names its configs, which then are folders."""
    configs = []
    for own in _listed(card.get("configs") or card.get("dataset_info")):
        own = own if isinstance(own, dict) else {"config_name": own}
        name, folder = str(own.get("config_name", "default")), str(own.get("data_dir", ""))
        patterns = [
            (
                None if item.get("split") is None else str(item["split"]),
                posixpath.normpath(posixpath.join(folder, str(path))),
            )
            for item in (item if isinstance(item, dict) else {"path": item} for item in _listed(own.get("data_files")))
            for path in _listed(item.get("path"))
        ]
        is_default = own.get("default") is True or name == "default"
        whole_folder = posixpath.normpath(f"{folder or name}/**")
        configs.append(_Config(name, patterns or [(None, whole_folder)], is_default, bool(patterns or folder)))
    return configs


def _of_conversion(files: list[Found]) -> list[_Config]:
    """The hub's conversion to Parquet has no card, and a folder for each config."""
    folders = sorted({file.name.partition("/")[0] for file in files if "/" in file.name})
    return [_Config(folder, [(None, f"{folder}/**")], folder == "default") for folder in folders]


def _with_folders_as_splits(files: list[Found]) -> list[Found]:
    """The conversion has a folder for each split, or several for one of over 10,000 files."""
    folders = [re.sub(r"^partial-|-part[0-9]+$", "", file.path.split("/")[-2]) for file in files]
    usual = splits.usual_names(folders)
    return [
        file.stating(usual[folder]) if "/" in file.name else file for file, folder in zip(files, folders, strict=True)
    ]


def _none_listed(config: _Config, data: list[Found], source: str) -> ShardsmithError:
    return ShardsmithError(
        f"{source}: has none of the files that its card lists, such as {config.patterns[0][1]}. Download those, or "
        f"name the files that you want in `input`, as in {data[0].path}."
    )


def _no_default(configs: list[_Config], source: str) -> ShardsmithError:
    shown = ", ".join(config.name for config in configs[:_MOST_SHOWN]) + " and more" * (len(configs) > _MOST_SHOWN)
    patterns = [pattern.removesuffix("/**") for _, pattern in configs[0].patterns]
    example = posixpath.commonpath(patterns) if not any(map(posixpath.isabs, patterns)) else ""
    return ShardsmithError(
        f"{source}: has the configs {shown}, and none is the default. Name the files of those that you want in "
        f"`input`, as in {source.rstrip('/')}/{example or patterns[0]}."
    )
