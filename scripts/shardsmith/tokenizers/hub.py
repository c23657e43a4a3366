"""Fetches a model from the Hugging Face hub, with the standard client and its settings."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

from shardsmith.core.errors import InputError, ShardsmithError, TransientError
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.choice import chosen
from shardsmith.tokenizers.locate import CONFIG, JSON, MODEL_FILES, SIDE_FILES, ModelFiles, OnHub

DECISIVE = (JSON, CONFIG)
"""With HF_HUB_OFFLINE, the client's cache must know of these files. Any other that it lacks counts as absent."""


class Fetched(NamedTuple):
    model: ModelFiles
    file: str
    """The model's name in the repository."""
    revision: str
    """The commit that all its files are from."""


def fetch(wanted: OnHub) -> Fetched:
    repository = _Repository(wanted.repository)
    # A tokenizer.json comes first, because most models have one and it is needed in any case.
    names = [wanted.file] if wanted.file else list(dict.fromkeys([JSON, *MODEL_FILES]))
    path = next(filter(None, map(repository.download, names)), None)
    if path is None or repository.revision is None:
        raise repository.refused(f"the hub has no such model, or it has none of {', '.join(names)}")
    if wanted.file:
        if locate.stored_name(path) == JSON:
            repository.download_beside(wanted.file, path)
        return Fetched(locate.named(path), wanted.file, repository.revision)
    preferred = MODEL_FILES[: MODEL_FILES.index(JSON)] if path.name == JSON else ()
    first = next(filter(None, repository.download_all(preferred)), path)
    repository.download_beside(first.name, first)
    model = chosen(locate.in_folder(path.parent))
    return Fetched(model, model.path.name, repository.revision)


def cached(wanted: OnHub) -> ModelFiles | None:
    """The model as an earlier `fetch` left it in the client's cache. It may be outdated, or lack files."""
    found = (
        try_to_load_from_cache(wanted.repository, name) for name in ([wanted.file] if wanted.file else MODEL_FILES)
    )
    if not (path := next((Path(path) for path in found if isinstance(path, str)), None)):
        return None
    return locate.named(path) if wanted.file else chosen(locate.in_folder(path.parent))


def fetch_file(name: str, file: str, key: str) -> tuple[Path, str]:
    """Return any one file of a repository, and its commit. `key` names the file in the config."""
    repository = _Repository(name, key)
    if not (path := repository.download(file)):
        raise repository.refused(f"the hub's client finds no {file} in such a repository")
    return path, str(repository.revision)


class _Repository:
    """The first file that is found fixes the commit for all others."""

    def __init__(self, name: str, key: str = "tokenizer") -> None:
        self._name, self._key = name, key
        self.revision: str | None = None

    def download(self, file: str) -> Path | None:
        """None only if the file is known to be absent. Any doubt is an error, since it could change the ids."""
        try:
            path = Path(hf_hub_download(self._name, file, revision=self.revision))
        except LocalEntryNotFoundError as error:  # The client raises it for any request that failed.
            if self._is_absent(file, error.__cause__):
                return None
            raise self._failed(file, error.__cause__ or error) from None
        except EntryNotFoundError:
            return None
        except Exception as error:  # The client passes on those of its HTTP library.
            raise self._failed(file, error) from None
        self.revision = self.revision or path.parents[file.count("/")].name
        return path

    def download_all(self, files: Iterable[str]) -> Iterator[Path | None]:
        """Ask for them at once, when the commit is fixed. A file's error is raised when its turn comes."""
        with ThreadPoolExecutor(len(MODEL_FILES)) as threads:
            return threads.map(self.download, files)

    def download_beside(self, file: str, path: Path) -> None:
        """The side files of a model, which has been downloaded to `path`."""
        place = PurePosixPath(file)
        names = filter(None, [locate.COMPANIONS.get(place.name), *SIDE_FILES])
        list(self.download_all(str(place.parent / name) for name in names))
        if not locate.names_class(path.with_name(CONFIG)):
            self.download(str(place.with_name(locate.MODEL_CONFIG)))

    def _is_absent(self, file: str, cause: BaseException | None) -> bool:
        if _status(cause) == 404:  # A mirror answers without the hub's own error code.
            return True
        if constants.HF_HUB_OFFLINE and PurePosixPath(file).name not in DECISIVE:
            return True
        # The client's cache gives a path, None if it does not know, or its mark for a file that the commit lacks.
        return not isinstance(try_to_load_from_cache(self._name, file, revision=self.revision), str | None)

    def _failed(self, file: str, error: BaseException) -> ShardsmithError:
        status = _status(error)
        if status in (401, 403, 404):
            return self.refused(f"the hub answers {status}")
        if constants.HF_HUB_OFFLINE:
            problem = f"is no file here, HF_HUB_OFFLINE is set, and the hub client's cache lacks {file}"
            return InputError(self._name, problem, "Run once with the network, or set `tokenizer` to a folder")
        why = f"it answers {status}" if status else f"it cannot be reached: {error or type(error).__name__}"
        return TransientError(
            f"{self._name}: is no file here, and asking the hub for {file} failed ({why}). "
            f"Check the spelling of `{self._key}` and the network, and run again."
        )

    def refused(self, why: str) -> InputError:
        return InputError(
            self._name,
            f"is no file here, and {why}",
            f"Check the spelling of `{self._key}`; a private or gated model needs HF_TOKEN",
        )


def _status(error: BaseException | None) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)
