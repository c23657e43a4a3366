"""The classes of images, which are the names of their folders."""

import os
from typing import NamedTuple

from shardsmith.sources.listing.discover import Found, join_of
from shardsmith.sources.listing.splits import is_split_folder
from shardsmith.sources.names import is_media, without_archive_suffix

_Folder = tuple[str, ...]


class Classes(NamedTuple):
    names: list[str]
    depth: int
    """How many levels above an image its class folder is."""


def classes_of(files: list[Found]) -> Classes | None:
    """None if there is no image. Where all classes would be one, as in n01/images and n02/images, look further up."""
    places = {(file.name.rpartition("/")[0], file.split) for file in files if is_media(file.name)}
    if not places:
        return None
    if (join := join_of(files)) and join.has_own_labels:
        return Classes([], 1)
    folders = {(tuple(map(_plain_name, filter(None, folder.split("/")))), split) for folder, split in places}
    nearest = _names(folders)
    for depth in range(2, max(len(folder) for folder, _ in folders) + 1) if len(nearest) == 1 else ():
        if len(names := _names({(folder[: 1 - depth], split) for folder, split in folders})) > 1:
            return Classes(names, depth)
    return Classes(nearest, 1)


def class_of(path: str, depth: int) -> str:
    for _ in range(depth):
        path = os.path.dirname(path)
    return _plain_name(os.path.basename(path))


def _plain_name(folder: str) -> str:
    """ImageNet has an archive for each class."""
    return without_archive_suffix(folder) or folder


def _names(folders: set[tuple[_Folder, str]]) -> list[str]:
    """A split's folder is no class, except that trains may stand among other vehicles."""
    classes = {folder for folder, split in folders if folder and not is_split_folder(folder, split != "train")}
    parents = {folder[:-1] for folder in classes}
    vehicles = {folder for folder, _ in folders if folder[-1:] == ("train",) and folder[:-1] in parents}
    return sorted({folder[-1] for folder in classes | vehicles})
