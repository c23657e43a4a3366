"""Plain text, which is cut by bytes. A file that no other kind claims is read as this one."""

from shardsmith.sources.base import PATH
from shardsmith.sources.kind import Kind, Reader
from shardsmith.sources.registry import register


@register("text")
class PlainText(Kind):
    title = "plain text"
    suffixes = "txt", "text", "md"
    implicit_fields = (PATH,)
    is_plain_text = True
    is_quick_to_parse = True
    may_be_in_sample = True

    @property
    def reader(self) -> Reader:
        import shardsmith.sources.kinds.text.reader as reader

        return reader
