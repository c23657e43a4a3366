"""Finds the files that we read and that rules of a host workflow make. The checkpoint `await_inputs` waits for them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from shardsmith.core.errors import ShardsmithError
from shardsmith.orchestration.internals.graph import Graph, RuleOutput
from shardsmith.orchestration.paths import AWAIT_INPUTS, Paths
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.recipe import named_steps
from shardsmith.sources.listing.discover import list_files
from shardsmith.sources.listing.globs import WILDCARD, Glob
from shardsmith.sources.listing.layout import around_archive
from shardsmith.steps.examples.settings import Chat
from shardsmith.steps.read.guesses import sources_by_name
from shardsmith.steps.tokenize.settings import RankFile, Training


def local_paths(config: Config) -> list[str]:
    """Return the files, folders and globs on this machine that a run of the config reads."""
    paths = [source.location for source in config.input]
    chats = (config.of_source(source, "chat") for source in config.input)
    paths += (chat.template for chat in chats if isinstance(chat, Chat) and chat.template)
    paths += (path for step, _ in named_steps(config, sources_by_name(config)) for path in step.input_paths)
    if isinstance(config.tokenizer, Training):
        paths += [str(path) for name, path in config.tokenizer.options.items() if name.endswith(("_tsv", "_file"))]
    elif isinstance(config.tokenizer, RankFile):
        paths.append(config.tokenizer.tiktoken)
    elif config.tokenizes:
        paths.append(config.tokenizer)
    return [os.path.normpath(os.path.expanduser(path)) for path in paths if path and "://" not in path]


def connect(graph: Graph, config: Config, paths: Paths, others: list[Paths]) -> list[str]:
    """Make the upstream files the inputs of the checkpoint, and return them. `others` are of our other modules.

    Fails if a rule can make input that nothing would wait for, since the data set might then lack it.
    """
    marker = paths.marker(AWAIT_INPUTS)
    ours = tuple(os.path.dirname(module.cache) + "/" for module in [paths, *others])
    outputs = [output for output in graph.rule_outputs() if not output.path.startswith(ours)]
    declared = graph.declared_inputs(marker)
    found: list[str] = []
    for path in local_paths(config) if outputs or others else ():
        location = _Location(path, Path(paths.output))
        found += [other.manifest for other in others if location.is_published_in(other)]
        for output in outputs:
            made = list(location.made_by(output))
            found += made
            if output.has_wildcards and not declared and location.may_lack_files_of(output, made):
                raise ShardsmithError(
                    f"The rule {output.rule} makes {output.path}, so {path} might be read before it has all its files. "
                    f"Name each file in the config, or list them as the input of the rule {AWAIT_INPUTS}."
                )
    if declared is None:
        if found:
            raise ShardsmithError(
                f"A rule makes {found[0]}, and nothing would wait for it. Use the module's rule {AWAIT_INPUTS} too."
            )
        return []
    found = [path for path in dict.fromkeys(found) if path not in declared]
    graph.add_inputs(marker, found)
    files = [*declared, *found]
    # Snakemake remakes a missing file only for a job that must run anyway.
    if files and not all(map(os.path.exists, [marker, *files])):
        graph.force(marker)
    return files


class _Location:
    """A file, folder or glob of the config, which need not exist yet."""

    def __init__(self, path: str, output: Path) -> None:
        path = around_archive(path)[0]
        self._path, self._output = path, output
        parts = Path(path).parts
        fixed = parts if os.path.lexists(path) else tuple(takewhile(lambda part: not WILDCARD.search(part), parts))
        self._root, self._is_glob = Path(*fixed), fixed != parts
        self._absolute_root = Path(os.path.abspath(self._root))
        self._glob = Glob(list(parts[len(fixed) :]))
        self._files: list[str] | None = None

    def is_published_in(self, other: Paths) -> bool:
        return str(self._root) == other.output or bool(other.published().fullmatch(str(self._root)))

    def made_by(self, output: RuleOutput) -> Iterator[str]:
        """Yield the paths to ask a rule for. Of a pattern with wildcards, these are those that are named or exist."""
        if not output.has_wildcards:
            if self._overlaps(output.path, output.is_folder):
                yield output.path
            return
        if path := _made_path(output, self._root, self._is_glob or self._root.is_dir()):
            yield path
        elif self._root.is_dir() and self._may_hold(output.prefix):
            yield from filter(None, (_made_path(output, Path(file), False) for file in self._existing_files()))

    def may_lack_files_of(self, output: RuleOutput, made: list[str]) -> bool:
        """Return whether a pattern with wildcards can put files here whose names nobody has told us."""
        named = {str(path) for path in (self._root, *self._root.parents)}
        return not named.issuperset(made) or (not made and self._overlaps(output.example, output.is_folder))

    def _overlaps(self, path: str, is_folder: bool) -> bool:
        """Return whether we read this path, or something within it."""
        absolute = Path(os.path.abspath(path))
        if self._absolute_root.is_relative_to(absolute):
            return True
        if not absolute.is_relative_to(self._absolute_root) or absolute.is_relative_to(self._output.absolute()):
            return False
        states = self._glob.start
        for name in absolute.relative_to(self._absolute_root).parts:
            states = self._glob.advance(states, name)
        return bool(states) if is_folder else self._glob.is_matched(states)

    def _may_hold(self, prefix: str) -> bool:
        folder = "" if self._root == Path() else f"{self._root}/"
        return prefix.startswith(folder) or folder.startswith(prefix)

    def _existing_files(self) -> list[str]:
        if self._files is None:
            self._files = []
            with suppress(ShardsmithError):  # the plan reports it, if it still holds by then
                self._files = [os.path.normpath(file.path) for file in list_files(self._path, self._output).files]
        return self._files


def _made_path(output: RuleOutput, path: Path, is_folder: bool) -> str | None:
    """Return the path that a pattern matches, or the outermost such folder, since wildcards match slashes."""
    candidates = [*reversed(path.parents), path] if output.is_folder else [] if is_folder else [path]
    return next((str(place) for place in candidates if place.name and output.matches(str(place))), None)
