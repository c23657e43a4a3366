"""Finds the data files of a folder and their kinds, and the globs that name just those."""

import os
import re
import shlex
from collections import Counter, defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import escape
from statistics import median

from shardsmith.cli.survey import charsets, pages, sample
from shardsmith.core.errors import ShardsmithError, TransientError
from shardsmith.sources import registry, streams
from shardsmith.sources.base import Span, is_member
from shardsmith.sources.kind import Kind
from shardsmith.sources.kinds.detect import kind_of
from shardsmith.sources.listing.discover import Found, joined_stamps
from shardsmith.sources.names import is_archive, is_media, kind_by_name, sidecar_column, without_archive_suffix
from shardsmith.sources.streams.compression import SUFFIXES
from shardsmith.tokenizers.locate import ALL_FILES

_NOT_DATA = re.compile(
    "|".join(map(re.escape, [*ALL_FILES, "vocab.json", "vocab.txt", "merges.txt", "config.json"]))
    + r"|.*\.(?:model|vocab|tiktoken)|tekken.*\.json|config\.ya?ml"
)
_SUFFIX = re.compile(rf"(?:\.[A-Za-z]\w{{0,9}})?(?:\.(?:{'|'.join(SUFFIXES)}))?$")
_MOST_SUFFIXES, _MOST_LISTED, _MANY_IMAGES = 100, 20, 1000
_LONGEST_CAPTION = 8 << 10


def by_kind(files: list[Found]) -> dict[Kind, list[Found]]:
    """Group files by kind, the bulk first. Files of one suffix are assumed to be alike."""
    by_suffix: dict[str, list[Found]] = defaultdict(list)
    for file in [file for file in files if not _NOT_DATA.fullmatch(_base(file))] or files:
        by_suffix[_suffix(file)].append(file)
    kinds: dict[Kind, list[Found]] = defaultdict(list)
    errors = []
    for own in sorted(by_suffix.values(), key=size_of, reverse=True)[:_MOST_SUFFIXES]:
        try:
            if seen := [_kind(file) for file in sample.spread(own, 3)]:
                kinds[max(seen, key=seen.count)] += own
        except TransientError:
            raise
        except ShardsmithError as error:
            errors.append((size_of(own), error))
    # If the corpus cannot be read, a small file beside it, such as its download script, must not pass for the data.
    if errors and (not kinds or errors[0][0] > 10 * max(map(size_of, kinds.values()))):
        raise errors[0][1]
    if (text := registry.named("text")) in kinds:
        kinds[registry.named("html")], kinds[text] = pages.pages_and_rest(kinds[text])
        kinds = {kind: found for kind, found in kinds.items() if found}
    order = sorted(kinds, key=lambda kind: -size_of(kinds[kind]))
    if len(order) > 1 and (media := next((kind for kind in order if kind.is_media), None)):
        order.remove(media)
        order.insert(0 if _are_the_bulk(kinds[media], kinds[order[0]]) else len(order), media)
    return {kind: sorted(kinds[kind]) for kind in order}


def _are_the_bulk(images: list[Found], others: list[Found]) -> bool:
    """A logo may outweigh a source tree, and a list of labels its thumbnails. So the number of files counts too."""
    by_size, by_number = size_of(images) / size_of(images + others), len(images) / len(images + others)
    return len(with_joined(images)) > len(others) and (by_size + by_number > 1 or len(images) >= _MANY_IMAGES)


def with_joined(files: list[Found]) -> list[Found]:
    """Return the files, and then the metadata files and the sidecars that were joined to them."""
    root = files[0].path.removesuffix(files[0].name)
    unjoined = [(bad.file, 0, 0) for file in files if file.joined for bad in file.joined.unjoined]
    stamps = {stamp[0]: stamp for stamp in (*unjoined, *joined_stamps(files))}.values()
    return [
        *files,
        *(Found(path, path.removeprefix(root), size, version, "train") for path, size, version in stamps),
    ]


def are_books(files: list[Found]) -> bool:
    """Return whether the texts beside images are too long for captions, as books beside their covers are."""
    images = [file for file in files if file.joined and kind_by_name(file.name) is registry.named("image")]
    sizes = [size for path, size, _ in joined_stamps(images) if sidecar_column(path) == "text"]
    return bool(sizes) and median(sizes) > _LONGEST_CAPTION


def size_of(files: list[Found]) -> int:
    return sum(file.size for file in files)


def _kind(file: Found) -> Kind:
    peeked = streams.peek(Span(file.path), sample.AS_RECORDS)
    try:
        return kind_of(peeked, sample.AS_RECORDS)
    except ShardsmithError:
        if not (encoding := charsets.guess(peeked.head)):
            raise
    reading = replace(sample.AS_RECORDS, encoding=encoding)
    return kind_of(streams.peek(Span(file.path), reading), reading)


def sources_for(folder: str, wanted: list[Found], unwanted: list[str]) -> list[dict[str, str]]:
    """Return `input` entries that match `wanted` and none of `unwanted`, which are paths within the folder.

    Images get a single entry if possible, since each source numbers its classes separately.
    """
    if not unwanted:
        return [{"path": folder}]
    # A glob goes into an archive only where it names one.
    if not is_archive(folder.rstrip("/")) and any(
        is_member(own.version) and _outer_archive(own.name)[1] for own in wanted
    ):
        return _in_archives(folder, wanted, unwanted)
    others = {part for name in unwanted for part in name.split("/")}
    bases, suffixes = {_base(file) for file in wanted}, sorted({_suffix(file) for file in wanted})
    endings = [[escape(suffix)] for suffix in suffixes[:1]]
    if all(suffixes):
        each = [*map(escape, suffixes)]
        one = [f".{_one_of({own[1] for own in suffixes})}*{_one_of({own[-1] for own in suffixes})}"]
        endings += [one, each] if len(each) > 4 or is_media(wanted[0].name) else [each, one]
    common = os.path.commonprefix(list(bases))  # noqa: RUF071, because these are names and not paths
    for ending in [*endings, [""]]:
        for start in "", escape(common), _one_of({base[0] for base in bases}):
            patterns = [f"{start}*{end}" for end in ending]
            if all(_matches(base, patterns) == 1 for base in bases) and not any(_matches(n, patterns) for n in others):
                return [{"path": os.path.join("" if folder == "." else folder, "**", own)} for own in patterns]
    if len(wanted) > _MOST_LISTED:
        usual = Counter(map(_suffix, wanted)).most_common(1)[0][0] or ".txt"
        glob = shlex.quote(os.path.join(folder, "**", f"*{usual}"))
        raise ShardsmithError(
            f"{folder}: no pattern tells the data from other files, such as {min(unwanted)}. "
            f"Move those away, or name the data with a glob such as {glob}."
        )
    return [{"path": file.path} | ({} if file.split == "train" else {"split": file.split}) for file in wanted]


def _in_archives(folder: str, wanted: list[Found], unwanted: list[str]) -> list[dict[str, str]]:
    """Entries for the loose files, and for the members of each kind of archive."""
    by_suffix: dict[str, list[Found]] = defaultdict(list)
    for file in wanted:
        by_suffix[_outer_archive(file.name)[1]].append(file)
    loose, outside = by_suffix.pop("", []), [_outer_archive(name)[0] for name in unwanted]
    archives = [_outer_archive(file.name)[0] for own in by_suffix.values() for file in own]
    entries = sources_for(folder, loose, list({*outside, *archives})) if loose else []
    for suffix, own in by_suffix.items():
        within = [name for name in unwanted if _outer_archive(name)[1] == suffix]
        entries += sources_for(os.path.join("" if folder == "." else folder, "**", f"*{suffix}"), own, within)
    return entries


def _outer_archive(name: str) -> tuple[str, str]:
    """The name and suffix of the outermost archive in a path. For a loose file, its own name and no suffix."""
    parts = name.split("/")
    for count, part in enumerate(parts[:-1], 1):
        if is_archive(part):
            return "/".join(parts[:count]), part.removeprefix(without_archive_suffix(part))
    return name, ""


def _matches(name: str, patterns: list[str]) -> int:
    return sum(fnmatchcase(name, pattern) for pattern in patterns)


def _one_of(characters: set[str]) -> str:
    plain = "".join(sorted(character for character in characters if character.isalnum() or character == "_"))
    return plain if len(plain) == 1 else f"[{plain}]"


def _base(file: Found) -> str:
    return file.name.rpartition("/")[2]


def _suffix(file: Found) -> str:
    return match[0] if (match := _SUFFIX.search(_base(file))) else ""
