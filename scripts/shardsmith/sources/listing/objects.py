"""Lists the files of a remote source by one pass over the store's listing, under the rules for a folder."""

from collections.abc import Iterator
from functools import cache
from urllib.parse import unquote

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.core.format_names import NAMES as FORMATS
from shardsmith.core.urls import is_web, without_query
from shardsmith.sources.base import Remote
from shardsmith.sources.listing.globs import WILDCARD, Glob, States
from shardsmith.sources.names import is_compressed, kind_by_name
from shardsmith.sources.streams.stores import store_of


def find_objects(pattern: str, destination: str) -> tuple[list[tuple[str, Remote]], bool]:
    """The files by their names within the source, and whether the pattern names just one."""
    store = store_of(pattern)
    if is_web(pattern):
        if "*" in (address := without_query(pattern)) or address.endswith("/"):
            raise ShardsmithError(f"{pattern}: a web server lists no folders. Name one file, or several in a `list`.")
        file = store.stat(pattern)
        return [(unquote(address.rpartition("/")[2]), Remote(file, file.size, file.version))], True
    root, path = store.normal(pattern)
    output = "".join(store_of(destination).normal(destination)).rstrip("/") + "/" if "://" in destination else None
    if output and f"{root}{path}/".startswith(output):
        raise ShardsmithError(
            f"The input {pattern} lies in the output {destination}, which is never read. Choose another `output`."
        )
    parts = path.removesuffix("/").split("/") if path else []
    fixed = next((number for number, part in enumerate(parts) if WILDCARD.search(part)), len(parts))
    folder, below = root + "".join(f"{part}/" for part in parts[:fixed]), [part for part in parts[fixed:] if part]

    def single() -> list[tuple[str, Remote]]:
        found = store.stat(root + path) if path and not path.endswith("/") and "*" not in path else None
        return [(parts[-1], found)] if found else []

    # Asking the likelier first saves a request, and one that the credentials may not allow.
    is_like_file = bool(kind_by_name(path)) or is_compressed(path)
    if is_like_file and (files := single()):
        return files, True
    listed = store.listing(folder, WILDCARD.split(below[0])[0] if below else "")
    files = list(_matching({file[len(folder) :]: file for file in listed}, Glob(below), output))
    return (files, False) if files or is_like_file else (single(), True)


def _matching(files: dict[str, Remote], glob: Glob, output: str | None) -> Iterator[tuple[str, Remote]]:
    outputs = _outputs(files)

    @cache
    def states_in(folder: str) -> States:
        """`folder` is empty or ends with a slash."""
        if folder in outputs:
            return frozenset()
        parent, slash, name = folder[:-1].rpartition("/")
        return glob.advance(states_in(parent + slash), name) if folder else glob.start

    for name, file in files.items():
        folder, slash, base = name.rpartition("/")
        if glob.is_matched(glob.advance(states_in(folder + slash), base)) and not (output and file.startswith(output)):
            yield name, file


def _outputs(files: dict[str, Remote]) -> set[str]:
    """The folders that hold a data set of ours: a manifest, an index, and a format's folder; or a run's own files."""
    outputs = set()
    for folder in {name.rpartition("/")[0] for name in files}:
        parts = folder.split("/")
        if WORK in parts:
            outputs.add("".join(f"{part}/" for part in parts[: parts.index(WORK)]))
        for depth in (depth for depth, part in enumerate(parts) if part in FORMATS):
            for top in ("".join(f"{part}/" for part in parts[:end]) for end in (max(0, depth - 1), depth)):
                if f"{top}manifest.json" in files and f"{top}index.parquet" in files:
                    outputs.add(top)
    return outputs
