"""Finds the chat template, and what it needs to know of the tokenizer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from shardsmith.chat.example import Example
from shardsmith.chat.renderer import Renderer
from shardsmith.chat.sandbox import Template
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.files import sha256_of
from shardsmith.tokenizers import json_file, locate
from shardsmith.tokenizers.side_files import added_tokens_of, content_of, read_object, read_text

_MOST_RENDERERS = 64


@dataclass(frozen=True)
class ChatSettings:
    template: str | None
    """The user's file. None for the tokenizer's own template."""
    sha256: str | None
    """Of that file when the run was planned."""
    train_on: str
    date: str
    variables: dict[str, Any] = field(default_factory=dict)
    system: str | None = None
    """The system prompt of conversations that have none."""


class Renderers:
    """Chooses a conversation's template, and the renderer for its variables."""

    def __init__(self, templates: list[Template], make: Callable[[Template], Renderer]) -> None:
        """Some models have a second template, named tool_use."""
        self._templates, self._make = templates, make
        self._renderer = lru_cache(_MOST_RENDERERS)(self._new_renderer)
        self.usual, self.with_tools = self._renderer(0, ()), self._renderer(len(templates) - 1, ())
        self.words = frozenset().union(*(template.words for template in templates))

    def of(self, example: Example) -> Renderer:
        """A switch such as `enable_thinking` may change the turns' headers, so the template is probed with it."""
        if not example.variables:
            return self.with_tools if example.tools else self.usual
        switches = sorted(item for item in example.variables.items() if item[0] in self.words and _is_switch(item[1]))
        return self._renderer(len(self._templates) - 1 if example.tools else 0, tuple(switches))

    def _new_renderer(self, number: int, switches: tuple[tuple[str, Any], ...]) -> Renderer:
        return self._make(self._templates[number].with_variables(dict(switches)))


def _is_switch(value: Any) -> bool:
    return isinstance(value, bool | int) or (isinstance(value, str) and value.isidentifier() and len(value) < 20)


def as_transformers_loads(model: locate.ModelFiles) -> locate.ModelFiles:
    """A tokenizer.json beside a SentencePiece file treats the text after a special token otherwise, and it decides."""
    if locate.stored_name(model.path) != locate.SENTENCEPIECE:
        return model
    return next((locate.with_side_files(file) for file in model.side_files if file.name == locate.JSON), model)


def added_tokens(tokenizer_json: Path) -> dict[str, bool]:
    """Those of the file and of the files beside it, and whether each is special."""
    content = json_file.text_of(locate.with_side_files(tokenizer_json))
    return {token["content"]: bool(token.get("special")) for token in added_tokens_of(content)}


def renderers(
    model: locate.ModelFiles,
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

    templates = [
        Template(source, name, tokens, settings.date).with_variables(settings.variables)
        for name, source in sources(model.side_files, settings)
    ]
    found = Renderers(templates, lambda template: Renderer(template, added, settings.train_on, say))
    if unread := [name for name in settings.variables if name not in found.words]:
        raise InputError(templates[0].name, f"has no variable `{unread[0]}`", "Take it out of `with` in `chat`")
    return found


def sources(side_files: Iterable[Path], settings: ChatSettings) -> list[tuple[str, str]]:
    """The name and the text of the usual template, and then of any for conversations with tools."""
    files = {locate.side_name(file): file for file in side_files}
    if settings.template:
        if sha256_of(Path(settings.template)) != settings.sha256:
            raise InputError(settings.template, "was changed during the run", "Run again")
        return [(settings.template, read_text(Path(settings.template)))]
    if locate.TEMPLATE in files:
        stored_apart = filter(files.__contains__, [locate.TEMPLATE, locate.TOOL_TEMPLATE])
        return [(f"The tokenizer's {name}", read_text(files[name])) for name in stored_apart]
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
