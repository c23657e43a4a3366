"""Proposes a config for the data at a path, ready to run."""

import os
import re
from collections import Counter
from itertools import count, islice
from pathlib import Path
from typing import Any

from shardsmith import formats, sources, trainers
from shardsmith.cli.survey import example_fields, images, pages, sample, splits, tokenizer
from shardsmith.cli.survey import files as listing
from shardsmith.cli.survey.content import Content, by_layout, for_messages, guess_content, metadata_encoding
from shardsmith.cli.survey.draft import Draft, Item
from shardsmith.core import wording
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.wording import counted
from shardsmith.engine.data_sets import DataSet
from shardsmith.pipeline.config import validate
from shardsmith.sources import widening
from shardsmith.sources.base import Rejected, Tally
from shardsmith.sources.kinds.json import JsonLines
from shardsmith.sources.listing.discover import Found
from shardsmith.steps.read.inputs import file_sets
from shardsmith.steps.read.joining import bad_records
from shardsmith.trainers.base import AS_MESSAGES, Corpus

_KEPT = {
    "images": ("lmdb", "images and audio are kept as they are"),
    "ids": ("mds", "the records are tokenized already"),
    "records": ("parquet", "no field looks like text, so records are kept as they are"),
}
_FORMATS = "any of npz, lmdb, mds, litdata, megatron, parquet"
_BARE_BYTES = "bare bytes; remove this line for parquet that `datasets` decodes"
_CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TEXT_SAMPLE = 12 << 20
_MOST_BAD = 0.25
_MIN_SHARE = 0.02
"""A kind of file with less than this share of the bytes is taken for notes and scripts that lie beside the data."""


def propose(
    path: str,
    target: Path,
    trainer: str | None = None,
    split: str | None = None,
    recipe: tuple[list[Item], list[Item]] | None = None,
    listed: dict[str, str] | None = None,
) -> str:
    """Return the text of the config. It will be saved as `target`, which may lie among the data.

    `recipe` has the steps for raw pages, and those that follow. `listed` has `list` and `base`, if `path` is a list.
    """
    output = next(name for n in count(1) if not os.path.lexists(name := f"results-{n}".removesuffix("-1")))
    if "://" not in path and DataSet.at(path):
        raise ShardsmithError(
            f"{path}: is a finished data set. A config needs only `input` and `output` to use it again."
        )
    source = listed or {"path": path}
    given = {"input": source | ({"split": split} if split else {}), "tokenizer": "none"}
    found = list(file_sets(config := validate(given, "PATH"), Path(output)))
    if encoding := metadata_encoding([file for own in found for file in own.files]):
        found = list(file_sets(validate(given | {"encoding": encoding[0]}, "PATH"), Path(output)))
    if listing.are_books([file for own in found for file in own.files]):
        found = list(file_sets(config, Path(output), joins=False))
    files = [file for own in found for file in own.files]
    is_folder = os.path.isdir(path) or not (
        listed or re.search(r"[*?[]", path) or [file.path for file in files] == [path]
    )
    own_name = os.path.relpath(target, path) if os.path.isdir(path) else os.pardir
    contents = _contents([file for file in files if file.name != own_name], path, is_folder)
    if encoding and contents[0].kind.is_media:
        contents[0].choose("encoding", *encoding)
    takes = trainers.TRAINERS[trainer].keys if trainer else {}
    if any(keys.get("tokenizer") == "none" and holds != "text" for holds, keys in takes.items()):
        contents = [for_messages(content, "prompts" in takes) for content in contents]
    contents, guesses = example_fields.settled(contents, stores_labels="labelled answers" in takes)

    draft, layout = Draft(), contents[0].layout
    wanted = [file for content in contents for file in content.files]
    reason = None if split else splits.why_all_are_train(wanted, path)
    split = "train" if reason else config.input[0].split
    own_splits = {split or file.split for file in wanted}
    has_validation = "validation" in own_splits or "train" not in own_splits
    holds = layout.holds if layout else contents[0].holds
    if trainer and layout and holds == "labelled text" and holds not in takes:
        draft.note(f"These records hold more than a text ({', '.join(layout.keys)}), and {trainer} takes just that.")
        layout, holds = None, "text"
    needed = trainers.keys_for(trainer, holds) if trainer else dict(AS_MESSAGES) if holds == "prompts" else {}
    if trainer and holds == "text" and (fitted := trainers.TRAINERS[trainer].fitted):
        needed |= fitted(_corpus(contents))
    if layout and holds == "prompts" and "columns" in needed:  # The records' own field comes first.
        needed["columns"] = [kind for kind in needed["columns"] if kind not in layout.keys.get("keep", ())]
    if has_validation:
        needed.pop("validation", None)
    draft.reserved = {*needed, *(layout.keys if layout else ())}
    for note in [*found[0].notes, *filter(None, [reason]), *guesses]:
        draft.note(note)
    _describe(draft, contents, [file for file in files if file.name != own_name], split)
    names = {file.name for file in listing.with_joined(files)} | (
        set() if own_name.split("/")[0] == os.pardir else {own_name}
    )
    steps = _steps_of(*recipe, contents, path) if recipe else []
    _set_input(draft, source, contents, names if is_folder else None, split, Path(output))
    if steps:
        draft.set_list("steps", steps)
    if layout and not (_has_several_layouts(contents) and is_folder):
        _set_all(draft, layout.keys, layout.note)
    draft.blank_line()
    if contents[0].holds == "examples":
        if "tokenizer" not in needed:
            _set_model(draft, path, any(own.layout and "chat" in own.layout.keys for own in contents))
        rejected = [line for content in contents for line in content.rejected]
    elif contents[0].holds == "text":
        rejected = _set_tokenizer(draft, path, contents, split, is_plain=not layout)
    else:
        rejected = _set_records(draft, contents[0])
    for file, line, reason in rejected[:1]:
        draft.set("on_error", "skip", f"bad records are dropped and listed. One is in {file}, at {line}: {reason}")
    weight = _uncompressed_size(contents)
    if 64e6 < weight < 1e9:
        draft.set("shard_size", "32MB", "of input per shard and job; the default of 128MB would leave cores idle")
    _set_all(draft, needed, f"from here on, what {trainer} needs" if trainer else "the trainer tokenizes them")
    draft.set("output", output)
    return draft.text()


def _steps_of(for_pages: list[Item], cleaning: list[Item], contents: list[Content], path: str) -> list[Item]:
    """Where pages lie beside other text, their source keeps its own `extract`."""
    if contents[0].holds != "text":
        raise ShardsmithError(f"{path}: holds {contents[0].holds}, and a recipe is for web pages or other text.")
    if not all(content.kind.name in pages.KINDS for content in contents):
        return cleaning
    for content in contents:
        del content.keys["steps"]
    return [*for_pages, *cleaning]


def _refuse_if_mostly_bad(tally: Tally, rejected: list[Rejected]) -> None:
    """`on_error: skip` is for a few bad records. Many mean that the files have a form which we misread."""
    if (bad := tally.dropped["invalid"]) > max(1, _MOST_BAD * tally.read) or (bad and bad == tally.read):
        file, line, reason = rejected[0]
        raise ShardsmithError(
            f"{file}, at {line}: {reason}. {bad:,} of the {tally.read:,} sampled records are bad. Correct the files, "
            "or write a config that leaves the field out with `columns`, or drops them with `on_error: skip`."
        )


def _set_all(draft: Draft, keys: dict[str, Any], note: str) -> None:
    draft.reserved.difference_update(keys)
    for place, (key, value) in enumerate(keys.items()):
        draft.set(key, value, "" if place else note)


def _contents(files: list[Found], path: str, is_folder: bool) -> list[Content]:
    """Return the largest kind of file and, if that is text, the others that hold text."""
    if not (kinds := listing.by_kind(files)):
        raise ShardsmithError(f"{path}: there is nothing in it but empty files. Name the file or folder of the data.")
    total = sum(map(listing.size_of, kinds.values()))
    main, *others = kinds.items()
    contents = by_layout(guess_content(*main)) if is_folder else [guess_content(*main)]
    for kind, own in others if contents[0].holds in ("text", "examples") else ():
        if not is_folder or listing.size_of(own) >= _MIN_SHARE * total:
            contents += by_layout(guess_content(kind, own)) if is_folder else [guess_content(kind, own)]
    contents[1:] = [content for content in contents[1:] if _can_share_a_data_set(contents[0], content, is_folder)]
    if not is_folder and (left := _left_out(contents, [file for file in files if file.size])):
        raise ShardsmithError(
            f"{path}: takes in {left[0].path}, which is unlike the rest. Narrow it, or name a folder."
        )
    return contents


def _can_share_a_data_set(first: Content, other: Content, is_folder: bool) -> bool:
    """A folder's examples may differ in layout, since each gets a source. Pairs go only with pairs."""
    if is_folder and first.layout and other.layout and first.holds == other.holds == "examples":
        return len({own.holds.replace("labelled answers", "examples") for own in (first.layout, other.layout)}) == 1
    return (other.holds, other.layout) == (first.holds, first.layout)


def _has_several_layouts(contents: list[Content]) -> bool:
    return contents[0].holds == "examples" and len(contents) > 1


def _left_out(contents: list[Content], files: list[Found]) -> list[Found]:
    taken = {file.name for content in contents for file in content.files}
    return [file for file in files if file.name not in taken]


def _uncompressed_size(contents: list[Content]) -> float:
    """Estimate the uncompressed size from a few files."""
    weight = 0.0
    for content in contents:
        some = sample.spread(content.files, 4)
        ratio = sum(sources.weigh(file.path, file.size, content.reading) for file in some) / listing.size_of(some)
        weight += ratio * listing.size_of(content.files)
    return weight


def _corpus(contents: list[Content]) -> Corpus:
    sizes = [_uncompressed_size([content]) for content in contents]
    text = sum(size * _share_of_text(content) for size, content in zip(sizes, contents, strict=True))
    field = next((content.keys["text"] for content in contents if "text" in content.keys), "text")
    return Corpus(sum(sizes), max(1, text), field)


def _share_of_text(content: Content) -> float:
    """Estimate how much of JSON Lines is text, and not other fields. Other kinds count as all text."""
    if not isinstance(content.kind, JsonLines):
        return 1
    starts = [sample.start_of(file, content.reading) for file in sample.enough(content.files, sample.PIECE)]
    line = sum(map(len, starts)) / max(1, sum(start.count(b"\n") for start in starts))
    texts = sample.texts_of(content.files, content.reading, 4 * sample.PIECE).texts
    return min(1, len("".join(texts).encode()) / max(1, len(texts) * line))


def _describe(draft: Draft, contents: list[Content], files: list[Found], split: str | None) -> None:
    for content in contents:
        counts = Counter(split or file.split for file in content.files)
        shares = ", ".join(f"{counted(number, 'file')} for {name}" for name, number in counts.items())
        draft.note(f"Found {wording.size(listing.size_of(content.files))} of {content.kind.title}: {shares}.")
    if joined := listing.with_joined(contents[0].files)[len(contents[0].files) :]:
        draft.note(f"Joined to them: {counted(len(joined), 'file')}, such as {joined[0].name}.")
    if left := _left_out(contents, files):
        more = f" and {len(left) - 3:,} more" * (len(left) > 3)
        draft.note(f"Left out: {', '.join(file.name for file in left[:3])}{more}.")


def _set_input(
    draft: Draft,
    source: dict[str, str],
    contents: list[Content],
    names: set[str] | None,
    split: str | None,
    output: Path,
) -> None:
    """Write `input`. `names` lists every file in the folder. Kinds that are read in the same way share a source."""
    path = source.get("path") or source["list"]

    def entries_for(wanted: list[Found]) -> list[dict[str, str]]:
        if names is None:
            return [source]
        needed = listing.with_joined(wanted)
        entries = listing.sources_for(path, needed, list(names.difference(file.name for file in needed)))
        return entries if entries == [{"path": path}] else splits.exact_sources(entries, path, wanted, split, output)

    keys = {key: (value, content.notes[key]) for content in contents for key, value in content.keys.items()}
    agree = all(content.keys.get("encoding") == contents[0].keys.get("encoding") for content in contents)
    agree &= len(contents) == 1 or not ("json_field" in keys or "json_orient" in keys or "kind" in keys)
    agree &= len({content.keys["text"] for content in contents if "text" in content.keys}) < 2
    entries: list[dict[str, str]]
    if names is not None and _has_several_layouts(contents):
        own_keys = [content.keys | (content.layout.keys if content.layout else {}) for content in contents]
        pairs = zip(contents, own_keys, strict=True)
        entries, keys = [entry | own for content, own in pairs for entry in entries_for(content.files)], {}
    elif agree:
        entries = entries_for([file for content in contents for file in content.files])
    elif names is None:
        raise ShardsmithError(f"{path}: takes in files that differ in text field or encoding. Name their folder.")
    else:
        entries, keys = [entry | content.keys for content in contents for entry in entries_for(content.files)], {}
    if split:
        entries = [entry | {"split": split} for entry in entries]
    short: list[Any] = [entry["path"] if list(entry) == ["path"] else entry for entry in entries]
    draft.set("input", short[0] if len(short) == 1 and isinstance(short[0], str) else short)
    for key, (value, note) in keys.items():
        draft.set(key, value, note)


def _folder_of(path: str) -> Path:
    """Where a tokenizer may lie beside the data."""
    if "://" in path:
        return Path()
    return Path(path) if os.path.isdir(path) else Path(re.split(r"[*?[]", path)[0] + "_").parent


def _set_model(draft: Draft, path: str, needs_template: bool) -> None:
    near = tokenizer.beside(_folder_of(path))
    if near and isinstance(near[0], Path) and (not needs_template or tokenizer.has_template(near[0])):
        draft.set("tokenizer", str(near[0]), f"found beside the data: {near[1].vocab_size:,} tokens")
    else:
        draft.set("tokenizer", _CHAT_MODEL, "only an example: name the model that you will fine-tune")
    draft.offer("max_length", 4096, "drop longer examples")
    draft.blank_line()
    draft.set("formats", ["parquet"])


def _set_tokenizer(
    draft: Draft, path: str, contents: list[Content], split: str | None, is_plain: bool
) -> list[Rejected]:
    texts, rejected, near = [], [], tokenizer.beside(_folder_of(path))
    own_splits = sorted({split or file.split for content in contents for file in content.files})
    if "train" not in own_splits and not near:
        raise ShardsmithError(
            f"{path}: has no split `train` to learn a tokenizer from, only {', '.join(own_splits)}. Name the files "
            "that you train on, and add `--split train`."
        )
    main = "train" if "train" in own_splits else own_splits[0]
    for content in contents:
        for is_train in True, False:
            if files := [file for file in content.files if ((split or file.split) == main) == is_train]:
                size = _TEXT_SAMPLE // len(contents) if is_train else sample.PIECE
                found = sample.texts_of(files, content.reading, size)
                if is_train:
                    texts += pages.main_texts(found.texts) if content.kind.name in pages.KINDS else found.texts
                rejected += found.rejected
                if texts:
                    _refuse_if_mostly_bad(found.tally, found.rejected)
    if not texts:
        why = f" ({rejected[0].file}, at {rejected[0].line}: {rejected[0].reason})" if rejected else ""
        raise ShardsmithError(f"{path}: has no text to train on{why}. Name the file or folder of the data.")
    if near:
        value = str(near[0]) if isinstance(near[0], Path) else near[0]
        draft.set("tokenizer", value, f"found beside the data: {near[1].vocab_size:,} tokens")
        if near[1].own_ids()["eos"] is None and "tokenizer" not in draft.reserved:
            draft.set("eos", False, "it has no end token; name one here to mark where documents end")
    else:
        if "tokenizer" not in draft.reserved:
            draft.note(
                "Or name a SentencePiece model, a tokenizer.json, or one on the hub such as openai-community/gpt2."
            )
        draft.set("tokenizer", {"train": "byte-bpe", "vocab_size": tokenizer.vocab_size(texts)})
    if is_plain:
        draft.offer("sequence_length", 2048, "rows of exactly this many tokens")
    if own_splits == ["train"]:
        draft.offer("validation", 0.01, "the share of documents to hold out")
    draft.blank_line()
    draft.set("formats", ["npz" if is_plain else "parquet"], _FORMATS * is_plain)
    return rejected


def _set_records(draft: Draft, content: Content) -> list[Rejected]:
    format, why = _KEPT[content.holds]
    draft.set("tokenizer", "none", why)
    if columns := content.columns:
        if list(columns) == list(columns.values()):
            draft.set("columns", list(columns))
        else:
            draft.set("columns", columns, _BARE_BYTES if content.holds == "images" else "")
    chosen = sample.spread(sorted(content.files, key=lambda file: file.split != "train"), 4)
    schema, tally = sources.schema(chosen[0].path, content.reading), Tally()
    schema = widening.widened(schema, chosen[0], chosen[1:], content.reading)
    blocks = [next(sample.blocks_of(file, content.reading, tally, schema), None) for file in chosen]
    _refuse_if_mostly_bad(tally, tally.rejected)
    images.offer_resizing(draft, [block for block in blocks if block])
    if format == "mds" and any(column.null_count for block in blocks if block for column in block.columns):
        format = "parquet"
    try:
        formats.check(format, schema, validate({"input": ".", "tokenizer": "none"}).options_of(format))
    except ShardsmithError:
        format = "parquet"
    draft.blank_line()
    draft.set(
        "formats",
        [format],
        "also: " + ", ".join(own for own in ("lmdb", "mds", "litdata", "parquet", "webdataset") if own != format),
    )
    return tally.rejected or [
        Rejected(bad.file, bad.number, bad.problem) for bad in islice(bad_records(content.files), 1)
    ]
