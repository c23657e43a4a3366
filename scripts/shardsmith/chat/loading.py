"""Finds the chat template, and what it needs to know of the tokenizer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from shardsmith.chat.renderer import Renderer
from shardsmith.chat.sandbox import Template
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.files import sha256_of
from shardsmith.tokenizers import json_file, locate
from shardsmith.tokenizers.side_files import added_tokens_of, content_of, read_object, read_text


@dataclass(frozen=True)
class ChatSettings:
    template: str | None
    """The user's file. None for the tokenizer's own template."""
    sha256: str | None
    """Of that file when the run was planned."""
    train_on: str
    date: str


@dataclass(frozen=True)
class Renderers:
    usual: Renderer
    with_tools: Renderer
    """Some models have a second template, named tool_use."""


def as_transformers_loads(model: locate.Model) -> locate.Model:
    """A tokenizer.json beside a SentencePiece file treats the text after a special token otherwise, and it decides."""
    if locate.stored_name(model.path) != locate.SENTENCEPIECE:
        return model
    return next((locate.with_side_files(file) for file in model.side_files if file.name == locate.JSON), model)


def added_tokens(tokenizer_json: Path) -> dict[str, bool]:
    """Those of the file and of the files beside it, and whether each is special."""
    content = json_file.text_of(locate.with_side_files(tokenizer_json))
    return {token["content"]: bool(token.get("special")) for token in added_tokens_of(content)}


def renderers(
    model: locate.Model,
    settings: ChatSettings,
    added: Mapping[str, bool],
    own_tokens: Mapping[str, str],
    say: Callable[[str], None],
) -> Renderers:
    """`own_tokens` has `bos_token` and the like, for those that the model's side files do not speak of."""
    files, variables = {file.name: file for file in model.side_files}, dict[str, str | None](own_tokens)
    for name in reversed(locate.ROLE_FILES):
        fields = read_object(files[name]) if name in files else {}
        variables |= {key: content_of(value) for key, value in fields.items() if key.endswith("_token")}
    tokens = {key: token for key, token in variables.items() if token}

    def renderer(name: str, source: str) -> Renderer:
        return Renderer(Template(source, name, tokens, settings.date), added, settings.train_on, say)

    usual, *others = (renderer(*own) for own in sources(model.side_files, settings))
    return Renderers(usual, others[0] if others else usual)


def sources(side_files: Iterable[Path], settings: ChatSettings) -> list[tuple[str, str]]:
    """The name and the text of the usual template, and then of any for conversations with tools."""
    files = {file.name: file for file in side_files}
    if settings.template:
        if sha256_of(Path(settings.template)) != settings.sha256:
            raise InputError(settings.template, "was changed during the run", "Run again")
        return [(settings.template, read_text(Path(settings.template)))]
    if locate.TEMPLATE in files:
        return [(f"The tokenizer's {locate.TEMPLATE}", read_text(files[locate.TEMPLATE]))]
    stored = read_object(files[locate.CONFIG]).get("chat_template") if locate.CONFIG in files else None
    if isinstance(stored, list):
        stored = {str(own.get("name")): own.get("template") for own in stored if isinstance(own, dict)}
    named = stored if isinstance(stored, dict) else {"default": stored}
    if not isinstance(named.get("default"), str):
        raise ShardsmithError(
            f"`chat`: the tokenizer has no default chat template, in {locate.TEMPLATE} or {locate.CONFIG}. "
            "Name the instruction-tuned model's tokenizer, or a template as in `chat: {template: my.jinja}`."
        )
    names = (name for name in ("default", "tool_use") if isinstance(named.get(name), str))
    return [(f"The {name} chat template in the tokenizer's {locate.CONFIG}", str(named[name])) for name in names]
