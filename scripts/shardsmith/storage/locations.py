"""From a path or a URL to its storage. Cheap to import."""

import os
from pathlib import Path

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.urls import is_s3
from shardsmith.storage.base import Storage
from shardsmith.storage.folder import Folder

Where = Storage | str | os.PathLike[str]


def at(where: Where) -> Storage:
    if isinstance(where, Storage):
        return where
    if is_s3(where):
        from shardsmith.storage.bucket import Bucket

        return Bucket(str(where))
    if "://" in os.fspath(where):
        raise ShardsmithError("A data set is kept in a folder or at s3://bucket/prefix, and at no other kind of URL.")
    return Folder(Path(where).expanduser())
