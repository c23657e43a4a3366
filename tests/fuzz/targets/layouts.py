"""Archives and the files of crawls and wikis, through the planner and the jobs, in this process."""

import contextlib
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import cases
from curation_cases import prose
from layout_cases import put, rows, tar, wet, wiki, zipped

DAMAGE = [b"PK\3\4", b"PK\5\6", b"ustar", b"\0" * 512, b"../", b"\r\n\r\n", b"<doc ", b"</doc>\n", *cases.NUMBERS]


def members(texts: list[str]) -> dict[str, str]:
    return {f"books/{number}.txt": text for number, text in enumerate(texts)}


def samples(texts: list[str]) -> bytes:
    return tar({f"{number}.{suffix}": text for number, text in enumerate(texts) for suffix in ("txt", "bin")})


KINDS: dict[str, Callable[[list[str]], bytes]] = {
    "a.tar": lambda texts: tar(members(texts)).rstrip(b"\0") + b"\0" * 1536,
    "a.tar.gz": lambda texts: tar(members(texts), "gz"),
    "a.tar.xz": lambda texts: tar(members(texts), "xz"),
    "a.zip": lambda texts: zipped(members(texts)),
    "b.zip": lambda texts: zipped({"inner.tar.zst": tar(members(texts), "zst")}),
    "samples.tar": samples,
    "a.warc.wet": partial(wet, packed=False),
    "a.warc.wet.gz": wet,
    "wiki_00": wiki,
}
CHECKSUMMED = (".gz", ".xz", ".zip")


def play(chance: Random, folder: Path) -> str:
    texts = [prose(chance.random())[: chance.randint(30, 200)] + "." for _ in range(chance.randint(2, 6))]
    name = chance.choice(list(KINDS))
    content, is_damaged = KINDS[name](texts), chance.random() < 0.8
    with contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        put({name: cases.damaged(chance, content, DAMAGE) if is_damaged else content})
        splits = rows()
    found = [(row.get("text") or row.get("txt") or "").strip() for own in splits.values() for row in own]
    if not is_damaged:
        assert found == texts, f"{name}: {found!r:.600}, not {texts!r:.600}"
    elif name.endswith(CHECKSUMMED):
        assert sorted(found) == sorted(texts), f"{name}: damage gave {found!r:.600}, not {texts!r:.600}"
    return "agreed"
