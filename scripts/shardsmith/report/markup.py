"""Pieces of HTML. Whatever is not `Markup` is text, and is escaped."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup, escape

from shardsmith.report.wording import inert


def join(pieces: Iterable[object]) -> Markup:
    return Markup().join(piece if isinstance(piece, Markup) else inert(str(piece), keep="\n") for piece in pieces)


def tag(name: str, /, *content: object, **attributes: object) -> Markup:
    """`name` may end in classes, as in "p.note". An attribute's underscores become hyphens."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    spelt = "".join(f' {key.replace("_", "-")}="{escape(inert(str(value)))}"' for key, value in attributes.items())
    return Markup(f"<{name}{spelt}>" if name == "img" else f"<{name}{spelt}>{join(content)}</{name}>")


def section(id: str, title: str, *content: object, note: str = "") -> Markup:
    return tag("section", tag("h2", title), *content, tag("p.note", note) if note else "", id=id)


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", name) for name in heads)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div.scrolls", tag("table", head, body))


def bar(label: str, part: float, whole: float, kind: str = "plain") -> Markup:
    fill = tag("i", style=f"width:{100 * part / whole if whole else 0:.1f}%")
    return tag(f"span.bar.{kind}", tag("span", label), tag("span.track", fill))
