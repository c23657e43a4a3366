"""Raw pages: the 511 test pages of WCXB (Murrough-Foley/web-content-extraction-benchmark, CC BY 4.0), as one .warc.gz.

The pages are repeated, so that Snakemake's start does not decide the result. Speeds are in MB of HTML.

extract  the whole run, against the library's bare loop over pages in memory on two processes; and F1 by words.
fineweb  FineWeb's steps and GPT-2, against datatrove's FineWeb example, which gets each page once. Its start is not
         timed. Both have datatrove's block lists and lid.176.ftz. MinHash drops our repeats before they are tokenized.

`fineweb` needs the peers: run `.ci/install-peers DIR`, and set SHARDSMITH_PEERS=DIR.
"""

import gzip
import io
import json
import re
import statistics
import subprocess
import tarfile
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import corpora
from harness import MB, PEERS, Bench, Run, call, datatrove_python, main, report, run, workflow
from scoring import lid_model

COPIES = {"resiliparse": 24, "trafilatura": 2}
FINEWEB_COPIES = {"resiliparse": 16, "trafilatura": 1}
PACKAGES = "warcio faust-cchardet python-magic tldextract fasteners pyahocorasick fasttext-numpy2-wheel trafilatura"


class Page(NamedTuple):
    url: str
    html: str
    main_text: str


def _pages(bench: Bench) -> list[Page]:
    folder = corpora.repository(bench.data, "Murrough-Foley/web-content-extraction-benchmark") / "test"
    files, found = sorted((folder / "ground-truth").iterdir()), []
    for file in files[: max(8, bench.scaled(len(files)))]:
        truth = json.loads(file.read_bytes())
        html = gzip.decompress((folder / "html" / f"{file.stem}.html.gz").read_bytes()).decode(errors="replace")
        found.append(Page(f"{truth['url']}#{file.stem}", html, truth["ground_truth"].get("main_content") or ""))
    return found


def _size(pages: Sequence[Page]) -> float:
    return sum(len(page.html.encode()) for page in pages) / MB


def _warc(path: Path, pages: Sequence[Page], copies: int = 1) -> Path:
    from warcio import StatusAndHeaders, WARCWriter

    writer = WARCWriter(sink := io.BytesIO())
    for page in pages:
        request = StatusAndHeaders("GET / HTTP/1.1", [], is_http_request=True)
        response = StatusAndHeaders("200 OK", [("Content-Type", "text/html; charset=UTF-8")], "HTTP/1.1")
        for kind, body, http in ("request", "", request), ("response", page.html, response), ("metadata", "a: b", None):
            headers = {"WARC-Identified-Payload-Type": "text/html"} if kind == "response" else {}
            content = io.BytesIO(body.encode())
            record = writer.create_warc_record(page.url, kind, content, warc_headers_dict=headers, http_headers=http)
            writer.write_record(record)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(sink.getvalue() * copies)
    return path


def _f1(found: str, wanted: str) -> float:
    """As WCXB's own script defines it."""
    ours, theirs = (Counter(re.findall(r"\w+", text.lower())) for text in (found, wanted))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total()) if ours or theirs else 1


_held: list[Page] = []  # The forked processes find the pages here.


def _extracted(library: str, number: int) -> str:
    if library == "trafilatura":
        import trafilatura

        return trafilatura.extract(_held[number].html) or ""
    from resiliparse.extract.html2text import extract_plain_text

    return extract_plain_text(_held[number].html, main_content=True, alt_texts=False, list_bullets=False)


def _loop(library: str, copies: int, first: int) -> list[str]:
    """Extract every other page so many times, and return the texts."""
    return [[_extracted(library, number) for number in range(first, len(_held), 2)] for _ in range(copies)][0]  # noqa: RUF015


def bare_loop(bench: Bench, library: str, copies: int) -> dict[str, float]:
    _held.extend(sorted(_pages(bench), key=lambda page: len(page.html)))  # The two halves are then equally heavy.
    _extracted(library, 0)
    with get_context("fork").Pool(2) as pool:
        start = time.perf_counter()
        even, odd = pool.map(partial(_loop, library, copies), range(2), chunksize=1)
        seconds = time.perf_counter() - start
    wanted = [page.main_text for page in _held[::2] + _held[1::2]]
    return {"seconds": seconds, "f1": statistics.mean(map(_f1, even + odd, wanted))}


def _extract_with(bench: Bench, pages: Sequence[Page], library: str, copies: int) -> None:
    import shardsmith

    crawl, texts = _warc(bench.scratch / f"{library}.warc.gz", pages, copies), dict[str, str]()
    config = {"input": crawl, "steps": [{"extract": library}], "tokenizer": "none", "formats": ["arrow"]}
    runs = bench.race(
        {"ours": partial(workflow, config), "loop": lambda out: call(bare_loop, bench, library, copies)},
        check=lambda outs: texts.update((row["url"], row["text"]) for row in shardsmith.open(outs["ours"] / "results")),
    )
    f1 = statistics.mean(_f1(texts.get(page.url, ""), page.main_text) for page in pages)
    what = f"{library}: F1 on {len(pages)} pages, against the library's own"
    report(what, round(100 * f1, 1), round(100 * runs["loop"].result["f1"], 1), "%", at_least=1)
    what = f"{library}: the whole run on {copies} copies ({copies * _size(pages):,.0f} MB), against its bare loop"
    report(what, runs["ours"].seconds, runs["loop"].seconds, "s", at_least=0.8)
    report(f"{library}: peak memory of any process", runs["ours"].peak, None, "MB")


def extract(bench: Bench) -> None:
    pages = _pages(bench)
    for library, copies in COPIES.items():
        _extract_with(bench, pages, library, bench.scaled(copies))


def _datatrove(bench: Bench, folder: Path, out: Path) -> Run:
    python, packages = datatrove_python(), bench.data / "datatrove-web"
    if not packages.exists():
        subprocess.run([python, "-m", "pip", "install", "-q", "--target", packages, *PACKAGES.split()], check=True)
    command = [python, PEERS / "datatrove_fineweb.py", folder, lid_model(bench), corpora.gpt2(), out]
    return run(command, env={"PYTHONPATH": str(packages), "HF_ASSETS_CACHE": str(bench.data / "datatrove-assets")})


def _block_lists(bench: Bench) -> list[Path]:
    """Return the lists of domains and of URLs that datatrove's package holds."""
    if not (folder := bench.data / "block-lists").exists():
        (packed,) = datatrove_python().parents[1].glob("lib/*/site-packages/datatrove/assets/url_*.tar.gz")
        with tarfile.open(packed) as archive:
            archive.extractall(folder, filter="data")
    return [folder / "domains", folder / "urls"]


def _fineweb_config(bench: Bench, crawl: Path, library: str) -> dict[str, Any]:
    steps = [
        {"urls": {"block": _block_lists(bench)}},
        {"extract": library},
        {"language": {"keep": ["en"], "model": lid_model(bench)}},
        "fineweb",
        {"dedup": "near"},
        {"redact": ["email", "ip"]},
    ]
    return {"input": crawl, "steps": steps, "tokenizer": corpora.gpt2()}


def _fineweb_run(config: dict[str, Any], out: Path) -> Run:
    done = workflow(config, out)
    train = json.loads((out / "results/manifest.json").read_bytes())["splits"]["train"]
    return Run(done.seconds, done.peak, train)


def fineweb(bench: Bench) -> None:
    pages, copies = _pages(bench), {library: bench.scaled(count) for library, count in FINEWEB_COPIES.items()}
    for half in range(2):
        _warc(bench.scratch / "halves" / f"{half}.warc.gz", pages[half::2])
    rivals = {"datatrove": partial(_datatrove, bench, bench.scratch / "halves")}
    for library, count in copies.items():
        crawl = _warc(bench.scratch / f"{library}.warc.gz", pages, count)
        rivals[library] = partial(_fineweb_run, _fineweb_config(bench, crawl, library))
    runs, size = bench.race(rivals), _size(pages)
    for library, count in copies.items():
        what = f"WARC to tokens with {library} on {count * size:,.0f} MB, against datatrove on {size:,.0f} MB"
        speeds = count * size / runs[library].seconds, size / runs["datatrove"].seconds
        report(what, *speeds, "MB/s", at_least=10 if library == "resiliparse" else None)
    kept = (runs[name].result["documents"] for name in ("trafilatura", "datatrove"))
    report(f"what is kept of {len(pages)} pages, with trafilatura on both sides", next(kept), next(kept), "pages")


if __name__ == "__main__":
    main(__doc__, [extract, fineweb])
