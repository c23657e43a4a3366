"""The split that a file's path names."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from shardsmith.core.errors import InputError
from shardsmith.sources.base import Reading
from shardsmith.sources.names import is_archive, is_media, without_archive_suffix

_SURE = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    "test": "test",
    **{word: word for word in ["holdout", "heldout", "held_out", "held-out"]},
}
_ALL = _SURE | dict.fromkeys(["testing", "eval", "evaluation"], "test")
"""The words of the Hugging Face hub. The further ones, and capitals, count only where the train split is named too."""
_WORD = {
    False: re.compile(rf"(?:^|[-._ 0-9])({'|'.join(_SURE)})(?=$|[-._ 0-9])"),
    True: re.compile(rf"(?:^|[-._ 0-9=])({'|'.join(_ALL)})(?=$|[-._ 0-9])", re.IGNORECASE | re.ASCII),
}
_FOLDER = {
    broadly: re.compile(rf"({'|'.join(words)})(?:[-._ ]?(?:set|images|data|[0-9]+))?", re.IGNORECASE | re.ASCII)
    for broadly, words in ((False, _SURE), (True, _ALL))
}
_NUMBERED = re.compile(
    rf"(?:^|[-._])(?:{'|'.join(_SURE)})(?:[-._](?:0[0-9]{{2}}|[0-9]{{5}})|[-._].*[0-9]-of-[0-9])", re.ASCII
)
_PARTITION = re.compile(r"split=(.+)", re.IGNORECASE)


def split_of(name: str) -> str:
    return named_split(name) or "train"


def named_split(name: str, broadly: bool = False, exactly: bool = False) -> str | None:
    """The outermost folder that names a split decides, and else the file's own name.

    With `exactly`, the word must be all that stands between two dots of the name, or all but a number.
    """
    folder, _, base = name.rpartition("/")
    if exactly:
        stems = (re.sub(r"(?:[-_]\d+(?:-of-\d+.*)?)$", "", stem) for stem in base.split("."))
        own = next(filter(None, (_plain_folder(stem, broadly) for stem in stems)), None)
        return next(filter(None, (_plain_folder(part, broadly) for part in folder.split("/"))), own)
    split, is_sure = _folder_split(folder, is_media(base), broadly)
    return split if is_sure else _ALL[match[1].lower()] if (match := _WORD[broadly].search(base)) else split


def broader_held_out_split(name: str) -> str | None:
    """The split other than train that only the hub's further words give, quickly for the many names that have none."""
    lower = name.lower()
    has_word = "test" in lower or "val" in lower or "dev" in lower or "hold" in lower or "held" in lower
    split = named_split(name, broadly=True) if has_word else None
    return split if split and split != "train" and not named_split(name) else None


def is_partitioned(name: str) -> bool:
    """Whether a folder such as split=test leaves no doubt."""
    return any(map(_PARTITION.fullmatch, name.split("/")[:-1]))


def is_numbered(name: str) -> bool:
    """Whether the file's own name has a split's word and a shard's number, as in c4-validation.00000-of-00008."""
    return bool(_NUMBERED.search(name.rpartition("/")[2]))


def is_in_title(name: str) -> bool:
    """Whether the word that would give the split is one of three or more with spaces between them."""
    parts = name.split("/") if name.count(" ") > 1 else []
    deciding = next((part for part in parts if _plain_folder(part, True) or _WORD[True].search(part)), "")
    return len(deciding.split()) > 2


def usual_names(given: Iterable[str]) -> dict[str, str]:
    """What to call the splits that a repository names. `dev` is `validation`, unless the repository has both."""
    own = {name: name.replace(".", "_") for name in given}
    usual = {name: _SURE.get(name.lower(), plain) for name, plain in own.items()}
    counts = Counter(usual.values())
    return {name: split if counts[split] == 1 else own[name] for name, split in usual.items()}


@lru_cache
def is_for_training(split: str) -> bool:
    """Whether a split's name says that it is trained on, as `train` and `train_sft` do, but not `train_eval`."""
    return {_ALL[word.lower()] for word in _WORD[True].findall(split)} == {"train"}


def is_usable(split: str) -> bool:
    """Whether it can be a folder of the output."""
    return bool(re.fullmatch(r"\w[\w-]{0,99}", split)) and split.lower() != "tokenizer"


def is_in_split_folder(folder: str, broadly: bool = False) -> bool:
    return _folder_split(folder, False, broadly)[1]


def is_split_folder(folder: tuple[str, ...], broadly: bool = False) -> bool:
    """Whether its last name is the one that gives the split."""
    return bool(_plain_folder(folder[-1], broadly)) and not is_in_split_folder("/".join(folder[:-1]), broadly)


def require_same(archive: str, member: str, reading: Reading) -> None:
    """For a member that the planner has not seen, and whose folder may yet say that it is held out."""
    folder, _, _ = member.rpartition("/")
    split = named_split(f"{folder}/", exactly=True) if folder and not reading.is_split_given else None
    if split not in (None, "train") and split != named_split("/".join(archive.split("/")[-2:])):
        problem = f"lies in a folder for the split {split}, unlike its archive"
        cure = f"Name such folders as sources, as in {archive}/{folder}; or give the source a `split`"
        raise InputError(f"{archive}/{member}", problem, cure)


def require_unnamed(archive: str, member: str, reading: Reading) -> None:
    """For a file in an archive that the planner has not listed, and has therefore left in train as a whole."""
    split = None if reading.is_split_given else named_split(member)
    if split not in (None, "train") and not named_split("/".join(archive.split("/")[-2:])):
        problem = f"has a name that suggests the split {split}, unlike its archive"
        cure = "If that is not meant, give the source `split: train`. If it is, extract the archives"
        raise InputError(f"{archive}/{member}", problem, cure)


def _plain_folder(part: str, broadly: bool) -> str | None:
    if match := _PARTITION.fullmatch(part):
        value = unquote(match[1])
        is_named = is_usable(value) and value.lower() != "__hive_default_partition__"
        return _ALL.get(value.lower(), value if is_named else None)
    match = _FOLDER[broadly].fullmatch(without_archive_suffix(part))
    return _ALL[match[1].lower()] if match else None


@lru_cache(maxsize=1024)
def _folder_split(folder: str, holds_images: bool, broadly: bool) -> tuple[str | None, bool]:
    """Also returns whether that settles it. A folder such as train_test leaves it to the names below."""
    parts, fallback = folder.split("/"), None
    for depth, part in enumerate(parts, 1):
        if split := _plain_folder(part, broadly):
            return split, True
        may_be_class = holds_images and depth == len(parts) and not is_archive(part)  # such as test_tube
        found = [] if may_be_class else [_ALL[word.lower()] for word in _WORD[broadly].findall(part)]
        if len(set(found)) == 1:
            return found[0], True
        fallback = fallback or next(iter(found), None)
    return fallback, False
