"""The benchmarks' texts and SentencePiece models, made on first use.

The corpus is about 150 MB of the text that Debian packages ship: prose and code in many languages, no document twice.
prose.jsonl is about 34 MB of their English paragraphs, in documents of about 4 kB, none twice. prose-large.jsonl is
synthetic: 1.5 GB of copies of those, each with four made-up words put in, so that a word cache keeps missing (about one
word in 160) as it does on web text.

Making them needs apt-get with current package lists, and dpkg-deb. `python benchmarks/corpora.py DIR` makes everything.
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

PROSE_PACKAGES = {  # package: files
    "anarchism": "**/*.html",
    "debian-policy": "**/*.html",
    "debian-reference-en": "**/*.html",
    "developers-reference": "**/*.html",
    "dict-foldoc": "**/*.dz",
    "fortunes": "**/*.u8",
    "git-doc": "**/*.html",
    "maint-guide": "**/*.html",
    "perl-doc": "**/*.pod",
    "postgresql-doc-15": "**/*.html",
}
PROSE_CHARACTERS, PROSE_COPIES, NEW_WORDS = 4000, 44, 4
SYLLABLES = [first + second for first in "bcdfghklmnprstvwz" for second in ("a", "e", "i", "o", "u", "an", "er", "il")]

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


def prose(data: Path, large: bool = False) -> Path:
    """prose.jsonl or prose-large.jsonl, with the field text. A file that is there is used as it is."""
    small, big = data / "prose.jsonl", data / "prose-large.jsonl"
    if not small.exists():
        print(f"Making {small}", file=sys.stderr)
        found = list(dict.fromkeys(_collect_prose()))
        random.Random(0).shuffle(found)
        _write(small, map(_json_line, found))
    if large and not big.exists():
        print(f"Making {big}", file=sys.stderr)
        originals, chance = texts(small), random.Random(0)
        chance.shuffle(list(originals))  # The made-up words continue the sequence that shuffled the documents.
        _write(big, (_json_line(_with_new_words(text, chance)) for text in originals * PROSE_COPIES))
    return big if large else small


def repository(data: Path, name: str) -> Path:
    """Return a clone of a GitHub repository of public data. A folder that is there is used as it is."""
    folder = data / name.rpartition("/")[2]
    if not folder.exists():
        subprocess.run(["git", "clone", "--depth", "1", f"https://github.com/{name}", folder], check=True)
    return folder


def news(data: Path) -> Path:
    """Return 37,554 real articles (Baly, Da San Martino, Glass and Nakov, 2020), with url, title, topic and source."""
    if not (path := data / "news.jsonl").exists():
        files = sorted((repository(data, "ramybaly/Article-Bias-Prediction") / "data/jsons").iterdir())
        articles = (json.loads(file.read_bytes()) for file in files)
        keys = {"text": "content_original", "url": "url", "title": "title", "topic": "topic", "source": "source"}
        records = ({name: article[key] for name, key in keys.items()} for article in articles)
        _write(path, (json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in records))
    return path


def gpt2() -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("openai-community/gpt2", "tokenizer.json"))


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


def unpacked(package: str, scratch: Path) -> Path:
    if subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch).returncode:
        sys.exit(f"The text needs the Debian 12 package {package}. Run `apt-get update`, and try again.")
    subprocess.run(["dpkg-deb", "-x", next(scratch.glob(f"{package}_*.deb")), scratch / package], check=True)
    return scratch / package


def _collect() -> list[tuple[str, str]]:
    found: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        for package, (language, pattern, kind) in PACKAGES.items():
            for path in sorted(unpacked(package, Path(folder)).glob(pattern)):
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


def _collect_prose() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        for package, pattern in PROSE_PACKAGES.items():
            for path in filter(Path.is_file, sorted(unpacked(package, Path(folder)).glob(pattern))):
                text = ""
                for paragraph in _paragraphs(path):
                    text += paragraph + "\n"
                    if len(text) > PROSE_CHARACTERS:
                        yield text.strip()
                        text = ""
                if text:
                    yield text.strip()


def _paragraphs(path: Path) -> list[str]:
    raw = path.read_bytes()
    text = (gzip.decompress(raw) if path.suffix == ".dz" else raw).decode(errors="ignore")
    if path.suffix == ".html":
        found = [html.unescape(re.sub(r"<[^>]+>", "", tag)) for tag in re.findall(r"<p[ >].*?</p>", text, re.S)]
    else:
        found = re.split(r"\n[%\s]*\n", text)
        if path.suffix == ".pod":  # Code and markup start with a space or a sign.
            found = [paragraph for paragraph in found if paragraph[:1].isalpha()]
    return [" ".join(paragraph.split()) for paragraph in found if paragraph.strip()]


def _with_new_words(text: str, chance: random.Random) -> str:
    for _ in range(NEW_WORDS):
        place = max(text.find(" ", chance.randrange(len(text))), 0)
        text = f"{text[:place]} {''.join(chance.choices(SYLLABLES, k=4)).title()}{text[place:]}"
    return text


def _json_line(text: str) -> bytes:
    return f"{json.dumps({'text': text}, ensure_ascii=False)}\n".encode()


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
    print(prose(Path(sys.argv[1]), large=True))
    for wanted in MODELS:
        print(model(Path(sys.argv[1]), wanted))
