"""Fetches a model from the Hugging Face hub, with the standard client and its settings."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

from shardsmith.errors import InputError
from shardsmith.tokenizers.locate import MODEL_FILES, SIDE_FILES, OnHub


def fetch(model: OnHub) -> tuple[str, Path]:
    """The name of the file that the model resolves to, and where it lies, with its side files beside it."""
    names = [model.file] if model.file else MODEL_FILES
    unreachable = False
    for name in names:
        try:
            path = _download(model.repository, name)
        except LocalEntryNotFoundError:  # offline: a later name may be in the client's cache
            unreachable = True
        except EntryNotFoundError:
            continue
        else:
            if name.endswith(".json"):
                _fetch_side_files(model.repository, name)
            return name, path
    if unreachable:
        raise _refused(model.repository, "the hub cannot be reached or has no such model")
    raise InputError(model.repository, f"has none of {', '.join(names)} on the hub", "Name another tokenizer")


def _fetch_side_files(repository: str, model: str) -> None:
    for name in SIDE_FILES:
        try:
            _download(repository, Path(model).with_name(name).as_posix())
        except EntryNotFoundError:
            continue


def _download(repository: str, name: str) -> Path:
    try:
        return Path(hf_hub_download(repository, name))
    except EntryNotFoundError:
        raise
    except Exception as error:  # the client passes on those of its HTTP library
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise _refused(
            repository, f"the hub answers {status}" if status else f"asking the hub failed ({error})"
        ) from None


def _refused(repository: str, why: str) -> InputError:
    return InputError(
        repository,
        f"is no file here, and {why}",
        "Check the spelling of `tokenizer` and the network; a private or gated model needs HF_TOKEN",
    )
