"""The output of wikiextractor: articles between a line `<doc …>` and a line `</doc>`. It is not well-formed XML."""

import re
from collections.abc import Iterator

from shardsmith.core.errors import InputError
from shardsmith.sources import streams
from shardsmith.sources.base import LONGEST_RECORD, Reading
from shardsmith.sources.faults import TooLongError
from shardsmith.sources.kinds.json import ConvertedToJson
from shardsmith.sources.registry import register
from shardsmith.sources.streams import File

_FIELDS = ["text", "title", "id", "url"]
_ARTICLE = re.compile(
    r'\s*<doc id="(?P<id>[^"\n]*)"[^\n]*? url="(?P<url>[^"\n]*)" title="(?P<title>[^\n]*)">\n(?P<text>.*)', re.DOTALL
)
_END = b"\n</doc>\n"


@register("wiki")
class Wikiextractor(ConvertedToJson):
    title = "wikiextractor's articles"
    first_bytes = rb'\s*<doc id="[^"\n]*"[^\n]*? url="[^"\n]*" title="'
    string_fields = _FIELDS
    may_gain_fields = False

    def plain_text(self, file: File, reading: Reading) -> Iterator[bytes]:
        from shardsmith.sources.kinds.json import jsonl

        return jsonl.in_chunks(map(jsonl.as_line, _articles(file)))


def _articles(file: File) -> Iterator[dict[str, str | None]]:
    rest, count = b"", 0
    for chunk in streams.whole_lines(streams.chunks(file)):
        *articles, rest = (rest + chunk.replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n").split(_END)
        for article in articles:
            match = _ARTICLE.match(article.decode(errors="surrogateescape") + "\n")
            if not match or '\n<doc id="' in f"\n{match['text']}":
                raise _unclosed(file, count)
            yield {name: _unescaped(match[name].strip("\n")) for name in _FIELDS}
            count += 1
        if len(rest) > LONGEST_RECORD:
            raise TooLongError
    if rest.strip():
        raise _unclosed(file, count)


def _unescaped(text: str) -> str:
    """Undoes wikiextractor's own escaping. `html.unescape` would also turn `&copy=1` in a URL into a sign."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text


def _unclosed(file: File, count: int) -> InputError:
    problem = "the file is cut short, or an article lacks its <doc …> or its </doc>"
    return InputError(
        file.name, problem, "Extract it again, or set `separator` to read it as plain text", f"record {count + 1}"
    )
