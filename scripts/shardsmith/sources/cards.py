"""A repository of the Hugging Face hub, whose card may divide its files into several configs."""

import posixpath
import re
from contextlib import suppress
from fnmatch import translate
from typing import Any, NamedTuple

import yaml

from shardsmith.core.errors import ShardsmithError
from shardsmith.sources import splits
from shardsmith.sources.base import Remote
from shardsmith.sources.discover import Found
from shardsmith.sources.streams import opened

_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?\s*---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)
_BUILDER = re.compile(rb"^class \w+\((?:datasets\.)?\w*Builder\)", re.MULTILINE)
_LONGEST = 4 << 20
_MOST_SCRIPTS, _MOST_SHOWN = 3, 12


class _Config(NamedTuple):
    name: str
    patterns: list[tuple[str | None, str]]
    """Each with its split, if the card gives one."""
    is_default: bool

    def files_among(self, files: list[Found]) -> dict[str, Found]:
        found = {}
        for split, pattern in self.patterns:
            # `fnmatch` lets a star match a slash, so the depth is checked apart.
            matches, depth = re.compile(translate(pattern.replace("**/", "*"))).match, pattern.count("/")
            for file in files:
                if matches(file.name) and ("**" in pattern or file.name.count("/") == depth):
                    found[file.name] = file._replace(split=split or file.split)
        return found


def chosen(files: list[Found], source: str) -> tuple[list[Found], list[str]]:
    """The files of the default config without a loading script, and what to tell the user."""
    card, notes = next((_card(file) for file in files if file.name == "README.md"), None), []
    if card is not None:
        files = _without_script(files, source)
    configs = _configs(card) if card else _of_conversion(files, source)
    present = {config.name: (config, own) for config in configs if (own := config.files_among(files))}
    if len(present) == 1:
        ((_, own),) = present.values()
        files = [own.get(file.name, file) for file in files]
    elif present:
        config, own = next((both for both in present.values() if both[0].is_default), (None, {}))
        if config is None:
            raise _no_default([config for config, _ in present.values()], source)
        files = list(own.values())
        notes.append(f"{source} has {len(present):,} configs, and only its default, {config.name}, is read.")
    if partial := next((file for file in files if re.search(r"(?:^|/)partial-\w+/", file.name)), None):
        notes.append(
            f"{posixpath.dirname(partial.path)} is only the start of its split: the hub converts at most 5 GB to "
            "Parquet. For all of it, read the repository's own files."
        )
    return files, notes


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


def _without_script(files: list[Found], source: str) -> list[Found]:
    scripts = [file for file in files if "/" not in file.name and file.name.endswith(".py")]
    scripts = [file for file in scripts if len(scripts) <= _MOST_SCRIPTS and _BUILDER.search(_start(file))]
    rest = [file for file in files if file not in scripts]
    if scripts and all(file.name in ("README.md", "dataset_infos.json", "LICENSE") for file in rest):
        raise ShardsmithError(
            f"{source}: has a loading script, {scripts[0].name}, and no data. Scripts are never run. Download the "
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
                splits.named_split(str(item.get("split")), broadly=True),
                posixpath.normpath(posixpath.join(folder, str(path))),
            )
            for item in (item if isinstance(item, dict) else {"path": item} for item in _listed(own.get("data_files")))
            for path in _listed(item.get("path"))
        ]
        is_default = own.get("default") is True or name == "default"
        configs.append(_Config(name, patterns or [(None, posixpath.normpath(f"{folder or name}/**"))], is_default))
    return configs


def _of_conversion(files: list[Found], source: str) -> list[_Config]:
    """The hub's conversion to Parquet has no card, and a folder for each config."""
    if not re.fullmatch(r"(?i:hf)://.*@refs(?:/|%2F)convert(?:/|%2F)parquet/?", source):
        return []
    folders = sorted({file.name.partition("/")[0] for file in files if "/" in file.name})
    return [_Config(folder, [(None, f"{folder}/**")], folder == "default") for folder in folders]


def _no_default(configs: list[_Config], source: str) -> ShardsmithError:
    shown = ", ".join(config.name for config in configs[:_MOST_SHOWN]) + " and more" * (len(configs) > _MOST_SHOWN)
    patterns = [pattern.removesuffix("/**") for _, pattern in configs[0].patterns]
    example = posixpath.commonpath(patterns) if not any(map(posixpath.isabs, patterns)) else ""
    return ShardsmithError(
        f"{source}: has the configs {shown}, and none is the default. Name the files of those that you want in "
        f"`input`, as in {source.rstrip('/')}/{example or patterns[0]}."
    )
