"""A model's tokenizer.json as transformers completes it, or builds it from vocab.json and merges.txt."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from shardsmith.core.errors import InputError
from shardsmith.tokenizers import classes, locate
from shardsmith.tokenizers.bytelevel.patterns import QWEN2
from shardsmith.tokenizers.side_files import AddedToken, SideFiles, added_tokens_of, read_object, read_text

_FLAGS = "single_word", "lstrip", "rstrip", "normalized", "special"
_ROBERTA_TOKENS = "<s>", "<pad>", "</s>", "<unk>", "<mask>"
_LIKE_ROBERTA = "Roberta", "Bart", "Longformer", "LED"
_SAVE_IT = "Save a tokenizer.json beside it, with `AutoTokenizer.from_pretrained(folder).save_pretrained(folder)`"


def text_of(model: locate.ModelFiles) -> str:
    """The file's own text, unless the files beside it add a token or change one."""
    side = SideFiles(model.side_files)
    is_pair = model.path.with_name(locate.MERGES) in model.side_files
    content = _from_merges(model.path, side) if is_pair else read_text(model.path)
    listed, named = sorted(side.added_tokens()), side.special_names()
    try:
        return _completed(content, listed, named, "added_tokens_decoder" in side.config) if listed or named else content
    except (LookupError, TypeError, ValueError, AttributeError):  # The library then says what is wrong with it.
        return content


def _completed(content: str, listed: list[AddedToken], named: list[str], overrides: bool) -> str:
    """As in transformers, a token that the vocabulary lacks gets the next id, whatever id it is listed with."""
    own = {token["content"]: token for token in added_tokens_of(content)}
    wanted = dict(own)
    for token in listed:
        if overrides or token.content not in own:
            before = own.get(token.content, {})
            is_special = token.special or bool(before.get("special")) or (not before and token.content in named)
            wanted[token.content] = entry(token._replace(id=before.get("id", -1), special=is_special))
    wanted |= {name: entry(AddedToken(-1, name, True)) for name in named if name not in wanted}
    if wanted == own:
        return content
    fields = json.loads(content)
    vocab = fields["model"]["vocab"]
    ids = vocab if isinstance(vocab, dict) else {piece[0]: id for id, piece in enumerate(vocab)}
    last = max([*ids.values(), len(ids.keys() | own.keys()) - 1, *(token["id"] for token in own.values())])
    for name, fresh in wanted.items():
        if name not in own:
            fresh["id"] = ids.get(name, last + 1)
            last = max(last, fresh["id"])
    return json.dumps(fields | {"added_tokens": list(wanted.values())})


def entry(token: AddedToken) -> dict[str, Any]:
    """The token as a tokenizer.json lists it."""
    return {"id": token.id, "content": token.content, **{flag: getattr(token, flag) for flag in _FLAGS}}


def _from_merges(path: Path, side: SideFiles) -> str:
    """These two files say neither how text is split nor which tokens are special. The model's class does."""
    vocab, merges_file = read_object(path), path.with_name(locate.MERGES)
    if not all(type(id) is int and id >= 0 for id in vocab.values()):
        raise InputError(str(path), "does not give each token an id", "Download or save it again")
    merges = []
    for number, line in enumerate(read_text(merges_file).split("\n"), 1):
        if line and not (number == 1 and line.startswith("#version")):
            merges.append(line)
            pair = line.split(" ")
            if len(pair) != 2 or not (pair[0] in vocab and pair[1] in vocab and "".join(pair) in vocab):
                problem = f"does not join two tokens of {locate.VOCAB} into a third"
                raise InputError(str(merges_file), problem, "Download or save both files again", f"line {number}")
    name = classes.name_of(side) or ("Roberta" if [*map(vocab.get, _ROBERTA_TOKENS[:3])] == [0, 1, 2] else "GPT2")
    if name not in ("GPT2", "Qwen2", *_LIKE_ROBERTA):
        raise InputError(str(path), f"belongs to {name}Tokenizer, whose rules these files do not hold", _SAVE_IT)
    # GPT-2's split never leaves a full stop and a line end in one word, as later ones do.
    if "Ġ" not in vocab or "a</w>" in vocab or (".Ċ" in vocab and name != "Qwen2"):
        raise InputError(str(path), "is no byte-level vocabulary with GPT-2's way to split text", _SAVE_IT)
    usual = _ROBERTA_TOKENS if name in _LIKE_ROBERTA else ["<|endoftext|>"]
    special = [AddedToken(vocab[token], token, True, lstrip=token == "<mask>") for token in usual if token in vocab]
    fields = byte_level(vocab, merges, special, QWEN2 if name == "Qwen2" else None, nfc=name == "Qwen2")
    if side.config.get("add_prefix_space") and name != "Qwen2":
        fields["pre_tokenizer"]["add_prefix_space"] = True
    if name in _LIKE_ROBERTA and {"<s>", "</s>"} <= vocab.keys():
        ends = {"cls": ["<s>", vocab["<s>"]], "sep": ["</s>", vocab["</s>"]]}
        fields["post_processor"] = {
            "type": "RobertaProcessing",
            **ends,
            "trim_offsets": True,
            "add_prefix_space": False,
        }
    return json.dumps(fields, ensure_ascii=False)


def byte_level(
    vocab: Mapping[str, int], merges: list[str], added: Iterable[AddedToken], regex: str | None, nfc: bool
) -> dict[str, Any]:
    """The fields of a tokenizer.json for byte-level BPE. Without `regex`, text is split as GPT-2 does."""
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": regex is None}
    split = {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}
    return {
        "version": "1.0",
        "added_tokens": list(map(entry, sorted(added))),
        "normalizer": {"type": "NFC"} if nfc else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, to_bytes]} if regex else dict(to_bytes),
        "post_processor": None,
        "decoder": to_bytes,
        "model": {"type": "BPE", "vocab": vocab, "merges": merges},
    }
