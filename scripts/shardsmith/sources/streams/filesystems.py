"""Any file system of fsspec as a store of inputs, such as gs:// and az://. Its settings are fsspec's own.

The library's words are not passed on, as they may quote a token.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import fsspec
from fsspec.registry import known_implementations

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.sources.base import Remote
from shardsmith.sources.streams.stores import changed
from shardsmith.storage.outages import Patience, Server

_BLOCK = 16 << 20
_VERSIONS = "generation", "etag", "ETag", "md5Hash", "sha", "mtime", "last_modified", "updated", "modify", "created"
"""The keys under which file systems list a version, the surest first."""
_PASSING = {"ConnectionError", "TimeoutError", "ClientConnectionError", "ClientPayloadError", "ServiceRequestError"}
_Value = TypeVar("_Value")


def require(scheme: str) -> None:
    try:
        fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        module = getattr(error.__cause__, "name", None) or known_implementations[scheme]["class"]
        package = module.partition(".")[0]
        raise ShardsmithError(f"{scheme}:// inputs need the package {package}: `pip install {package}`.") from None
    except ValueError:
        raise ShardsmithError(
            f"{scheme}:// URLs are not supported as input. Install a package that gives fsspec this store, "
            "or download the data and give its path."
        ) from None


def normal(url: str) -> tuple[str, str]:
    scheme, _, rest = url.partition("://")
    top, _, path = rest.partition("/")
    return f"{scheme.lower()}://{top}/", path


def stat(url: str) -> Remote | None:
    entry = _asked(url, lambda store, path: store.info(path))
    return _file(url, entry) if entry and entry["type"] == "file" else None


def listing(folder: str, start: str) -> Iterator[Remote]:
    def below(store: Any, path: str) -> list[Remote]:
        top = path.rstrip("/") + "/"
        entries = store.find(path, detail=True).items()
        return [
            _file(folder + name.removeprefix(top), entry)
            for name, entry in entries
            if entry["type"] == "file" and name.startswith(top) and not name.endswith("/")
        ]

    return iter(_asked(folder, below) or ())


def chunks(file: Remote, start: int, stop: int) -> Iterator[bytes]:
    """fsspec cannot ask for a version, so a block counts only if the file is still the same afterwards."""
    for position in range(start, stop, _BLOCK):
        yield _block(file, position, min(position + _BLOCK, stop))


def _block(file: Remote, start: int, stop: int) -> bytes:
    def read(store: Any, path: str) -> bytes:
        block: bytes = store.cat_file(path, start=start, end=stop)
        store.invalidate_cache()
        now = _file(file, store.info(path))
        if (now.size, now.version) != (file.size, file.version):
            raise FileNotFoundError
        if len(block) < stop - start:
            raise ConnectionError
        if len(block) > stop - start:
            raise InputError(file, "the store does not give ranges of it as it is stored", "Download it first")
        return block

    if (block := _asked(file, read)) is None:
        raise changed(file)
    return block


def _file(url: str, entry: dict[str, Any]) -> Remote:
    version = next((entry[key] for key in _VERSIONS if entry.get(key)), "none")
    return Remote(url, int(entry["size"]), str(version).strip('"['))


def _asked(url: str, call: Callable[[Any, str], _Value]) -> _Value | None:
    """Return what the call gives for the URL's file system and path, or None if nothing is there."""
    server = Server("the store", normal(url)[0], "its settings")
    patience = Patience(str(url), server)
    while True:
        try:
            store, path = fsspec.core.url_to_fs(str(url))
            store.invalidate_cache()
            found = call(store, path)
        except FileNotFoundError:
            return None
        except ShardsmithError:
            raise
        except Exception as error:  # The errors of the file systems share no class.
            status = next((own for key in ("code", "status", "status_code") if (own := getattr(error, key, 0))), 0)
            if isinstance(status, int) and (status in (408, 429) or 500 <= status < 600):
                server.note_answer()
                patience.wait(f"answers {status}")
            elif _PASSING.intersection(kind.__name__ for kind in type(error).__mro__):
                patience.wait("does not answer, or broke off")
            else:
                cure = "Check the URL, and the credentials and settings of the store's package"
                raise InputError(str(url), f"cannot be read ({type(error).__name__})", cure) from None
        else:
            server.note_answer()
            return found
