"""The benchmarks' corpus and SentencePiece models, made on first use.

The corpus is about 150 MB of the text that Debian packages ship: prose and code in many languages, no document twice.
Making it needs apt-get with current package lists, and dpkg-deb. `python benchmarks/corpora.py DIR` makes everything.
"""

import gzip
import html
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

SEPARATOR = "<|endoftext|>"  # on a line of its own after each document of corpus.txt

# package: (language, files, kind)
PACKAGES = {
    "dict-gcide": ("en", "usr/share/dictd/*.dict.dz", "dictionary"),
    "dict-wn": ("en", "usr/share/dictd/*.dict.dz", "dictionary"),
    "linux-doc-6.1": ("en", "usr/share/doc/*/html/_sources/**/*.txt", "plain"),
    "python3.11-doc": ("en", "usr/share/doc/*/html/_sources/**/*.txt", "plain"),
    "manpages-ja": ("ja", "usr/share/man/**/*.gz", "plain"),
    "manpages-zh": ("zh", "usr/share/man/zh_CN/**/*.gz", "plain"),
    "manpages-ru": ("ru", "usr/share/man/**/*.gz", "plain"),
    "manpages-de": ("de", "usr/share/man/**/*.gz", "plain"),
    "debian-handbook": ("mixed", "usr/share/doc/*/html/[acfjkrz]*/*.html", "html"),
}
LINES_PER_DICTIONARY_DOCUMENT = 80

TRAINED: dict[str, dict[str, Any]] = {  # BPE, learnt from the end of the corpus
    "bpe": {"user_defined_symbols": ["<|n|>", SEPARATOR]},
    "llama": {
        "byte_fallback": True,
        "normalization_rule_name": "identity",
        "remove_extra_whitespaces": False,
        "allow_whitespace_only_pieces": True,
        "split_digits": True,
    },
}
DOWNLOADED = {  # unigram
    "t5": ("google-t5/t5-small", "spiece.model"),
    "xlmr": ("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"),
}
MODELS = [*TRAINED, *DOWNLOADED]


def corpus(data: Path, kind: str) -> Path:
    """corpus.txt, or corpus.jsonl with the fields id, lang and text. Both hold the same documents."""
    path = data / f"corpus.{kind}"
    if not path.exists():
        print(f"Making the corpus in {data}", file=sys.stderr)
        found = _collect()
        random.Random(0).shuffle(found)
        records = ({"id": number, "lang": language, "text": text} for number, (text, language) in enumerate(found))
        _write(data / "corpus.txt", (f"{text}\n{SEPARATOR}\n".encode() for text, _ in found))
        _write(data / "corpus.jsonl", (f"{json.dumps(record, ensure_ascii=False)}\n".encode() for record in records))
    return path


def texts(jsonl: Path) -> list[str]:
    with jsonl.open("rb") as lines:
        return [json.loads(line)["text"] for line in lines]


def repeat(whole: Path, target: Path, share: float, copies: int) -> None:
    """Write the first `share` of a corpus file's documents, `copies` times over."""
    end = f"\n{SEPARATOR}\n".encode() if whole.suffix == ".txt" else b"\n"
    documents = whole.read_bytes().split(end)[:-1]
    head = end.join(islice(documents, max(1, round(len(documents) * share)))) + end
    _write(target, [head] * copies)


def model(data: Path, name: str) -> Path:
    path = data / f"{name}.model"
    if not path.exists():
        _write(path, [_download(name) if name in DOWNLOADED else _train(corpus(data, "txt"), name)])
    return path


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.writelines(chunks)
    partial.replace(path)


def _collect() -> list[tuple[str, str]]:
    found: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for package, (language, pattern, kind) in PACKAGES.items():
            if subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch).returncode:
                sys.exit(f"The corpus needs the Debian 12 package {package}. Run `apt-get update`, and try again.")
            root = scratch / package
            subprocess.run(["dpkg-deb", "-x", next(scratch.glob(f"{package}_*.deb")), root], check=True)
            for path in sorted(root.glob(pattern)):
                if not path.is_symlink():
                    found.update((text.strip(), language) for text in _documents(path, kind) if text.strip())
    return list(found.items())


def _documents(path: Path, kind: str) -> Iterator[str]:
    raw = path.read_bytes()
    if path.suffix in {".gz", ".dz"}:
        raw = gzip.decompress(raw)
    text = raw.decode("utf-8", "ignore").replace("\r", "").replace("\0", "")
    if kind == "html":
        yield html.unescape(re.sub(r"<[^>]+>", "", text))
    elif kind == "dictionary":
        lines = text.split("\n")
        for start in range(0, len(lines), LINES_PER_DICTIONARY_DOCUMENT):
            yield "\n".join(lines[start : start + LINES_PER_DICTIONARY_DOCUMENT])
    else:
        yield text


def _download(name: str) -> bytes:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(*DOWNLOADED[name])).read_bytes()


def _train(text: Path, name: str) -> bytes:
    from io import BytesIO

    from sentencepiece import SentencePieceTrainer

    lines = text.read_bytes()[-10_000_000:].decode(errors="ignore").split("\n")
    trained = BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=trained,
        model_type="bpe",
        vocab_size=16_000,
        max_sentence_length=16_384,
        minloglevel=2,
        **TRAINED[name],
    )
    return trained.getvalue()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for wanted in MODELS:
        print(model(Path(sys.argv[1]), wanted))
