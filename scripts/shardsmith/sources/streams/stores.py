"""Where remote inputs lie. A store is a module named in `STORES`, or else fsspec, imported when first needed.

Each has `normal(url)`, the URL's one spelling as (root, path below it); `stat(url)`, the file or None;
`listing(folder, start)`, at least the files below a folder whose names start so; and `chunks(file, start, stop)`.
A web server has no folders, and so only `stat` and `chunks`.
"""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from shardsmith.core.errors import InputError
from shardsmith.core.files import stamp_of
from shardsmith.sources.base import Stamp, outermost

STORES = {"s3": "s3", "hf": "hub", "http": "web", "https": "web"}


def store_of(url: str) -> ModuleType:
    scheme = url.partition("://")[0].lower()
    store = import_module(f"{__package__}.{STORES.get(scheme, 'filesystems')}")
    if scheme not in STORES:
        store.require(scheme)
    return store


def changed(path: str) -> InputError:
    return InputError(str(path), "was changed or removed during the run", "Run again once it is complete")


def unreadable(name: str, error: OSError) -> InputError:
    return InputError(
        name, f"cannot be read ({error.strerror or error})", "Check that it exists and that you may read it"
    )


def require_unchanged(files: Iterable[Stamp]) -> None:
    """A job's id stands for the files as they were when the run was planned. Each request checks a remote one."""
    for path, *stamp in map(outermost, files):
        try:
            if isinstance(stamp[1], str) or stamp_of(path) == stamp:
                continue
        except FileNotFoundError:
            pass
        raise changed(path)
