"""Runs whose every document says where it was written, and a look at a page through Chromium."""

import gzip
import html
import io
import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

import runs

MARKUP = "</p></td><script>document.title='x'</script><img src=x onerror=\"alert(1)\"><!--"
CONTROLS = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e"
SOURCE = "<b onclick='x'>\"web\"&amp;\x1b[31m"
FILE = "<img src=x onerror=alert(1)>'\"&lt;\x1b[1m.jsonl"


@dataclass
class Case:
    folder: Path
    run: runs.Run
    origins: dict
    """The file and line of each document, by its text. Of copies, the first."""

    @property
    def output(self):
        return self.folder / "results"

    def inspect(self, *arguments, ok=True, output="results"):
        return inspect(self.folder, output, *arguments, ok=ok)


def inspect(folder, *arguments, ok=True):
    return runs.command(folder, [runs.BIN / "shardsmith", "inspect", *map(str, arguments)], ok).text


def totals_table(shown):
    """The columns of the tables that `inspect` prints, each by the heads of the rows."""
    found = []
    for table in shown.split("\n\n")[1:]:
        heads, *columns = zip(*(re.split(r"  +", line) for line in table.splitlines()), strict=True)
        found += [dict(zip(heads, column, strict=True)) for column in columns]
    return found


def _untidy_lines(name, documents, origins):
    """With blank lines, broken ones, empty documents and copies in between."""
    lines = []
    for number, text in enumerate(documents):
        lines += [b"\n"] * (number % 7 == 0) + [b"{broken\n"] * (number % 31 == 5)
        lines += [runs.jsonl([" "])] * (number % 13 == 0) + [runs.jsonl(documents[:1])] * (number % 17 == 16)
        lines.append(runs.jsonl([text]))
        origins.setdefault(text, (name, len(lines)))
    return b"".join(lines)


def mixed(folder, model):
    """Ranges of a file, ranges of an archive and a bundle, through all that reorders or drops documents."""
    origins = {}
    hostile = [f"{number} {MARKUP}{CONTROLS}" for number in range(130)]
    runs.write(folder / "web" / FILE, _untidy_lines(f"web/{FILE}", hostile, origins))
    runs.write(folder / "big.jsonl.gz", gzip.compress(_untidy_lines("big.jsonl.gz", runs.texts(150), origins)))
    for file in range(3):
        documents = runs.texts(10, seed=1 + file)
        runs.write(folder / f"notes/{file}.txt", "".join(f"{text}\n\n\n" for text in documents).encode())
        for number, text in enumerate(documents):
            origins[text] = f"notes/{file}.txt", 1 + sum(earlier.count("\n") + 3 for earlier in documents[:number])
    config = {
        "input": [
            {"path": "web", "name": SOURCE},
            {"path": "big.jsonl.gz", "name": "archive"},
            {"path": "notes", "documents": "paragraph"},
        ],
        "tokenizer": model,
        "formats": ["lmdb"],
        "lmdb": {"merge": True},
        "shard_size": "15kB",
        "on_error": "skip",
        "dedup": True,
        "validation": 0.2,
        "shuffle": 3,
    }
    return Case(folder, runs.run(folder, config), origins)


def rows(folder, model):
    """With all that the report warns of."""
    documents = [f"{text} ∰ ∰" for text in runs.texts(120)]
    runs.write(folder / "data/train.jsonl", runs.jsonl(documents))
    runs.write(folder / "data/test.jsonl", runs.jsonl(documents[:2]))
    config = {
        "input": "data",
        "tokenizer": model,
        "eos": False,
        "sequence_length": 64,
        "packing": "best-fit",
        "columns": {"ids": "input_ids", "mask": "attention_mask"},
        "formats": ["npz", "parquet"],
        "shard_size": "12kB",
    }
    origins = {text: ("data/train.jsonl", line) for line, text in enumerate(documents, 1)}
    return Case(folder, runs.run(folder, config), origins)


def images(folder):
    for name, size in ("cats/a.png", (600, 300)), ("cats/b.jpg", (30, 40)), ("dogs/<i>.png", (8, 8)):
        Image.new("RGB", size, "teal").save(file := io.BytesIO(), "PNG" if name.endswith("png") else "JPEG")
        runs.write(folder / "pets" / name, file.getvalue())
    # Its start and end pass the readers' check, but it cannot be decoded.
    runs.write(folder / "pets/dogs/cut.png", file.getvalue()[:30] + file.getvalue()[-12:])
    config = {"input": "pets", "tokenizer": "none", "formats": ["lmdb"], "lmdb": {"value": "pickle", "merge": True}}
    return Case(folder, runs.run(folder, config), {})


_PROBE = """<!doctype html><iframe src="report.html" width="1200" height="900"></iframe><pre></pre><script>
onload = () => {
  const frame = frames[0], page = frame.document, all = (query, root = page) => [...root.querySelectorAll(query)];
  const texts = (query, root) => all(query, root).map(element => element.textContent);
  const table = id => all(`#${id} tr`).map(row => texts("th, td", row));
  document.querySelector("pre").textContent = JSON.stringify({
    elements: all("*").map(element => element.localName),
    attributes: all("*").flatMap(element => element.getAttributeNames()),
    links: all("[src], [href]").map(element => element.src || element.href),
    requests: frame.performance.getEntriesByType("resource").map(entry => entry.name),
    overflows: page.documentElement.scrollWidth > frame.innerWidth,
    warnings: texts("#warnings li"), leads: texts(".lead"), bins: texts("#lengths title"),
    splits: table("splits"), sources: table("sources"), stages: table("stages"), inputs: table("inputs"),
    headings: texts("h2"), notes: texts(".note").map(text => text.trim()), tiles: texts(".tiles div"),
    dropped: all("#dropped h3").map(heading => [
      heading.textContent, all("figure", heading.nextElementSibling).map(figure => texts("figcaption, p", figure)),
    ]),
    captions: texts("figcaption"), samples: texts("figure .tokens"), missing: texts(".missing"),
    colours: all("figure .tokens span").map(element => frame.getComputedStyle(element).backgroundColor),
    images: all("img").map(image => [image.naturalWidth, image.naturalHeight]),
  });
};
</script>"""


def in_chromium(page, folder):
    """What the browser makes of the page, which is alone in `folder` but for the probe that frames it."""
    runs.require(chromium := shutil.which("chromium"), "Chromium")
    shutil.copy(page, folder / "report.html")
    (folder / "probe.html").write_text(_PROBE)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--allow-file-access-from-files"]
    flags += "--disable-background-networking", "--disable-component-update", "--dump-dom"
    flags += "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder / 'profile'}"
    done = subprocess.run([chromium, *flags, (folder / "probe.html").as_uri()], capture_output=True, timeout=180)
    found = re.search(r"<pre>(.+?)</pre>", done.stdout.decode(), re.DOTALL)
    assert found, done.stderr
    return json.loads(html.unescape(found[1]))
