"""The benchmarks' texts and tokenizers, made on first use.

The corpus is about 150 MB of the text that Debian packages ship: prose and code in many languages, no document twice.
Making it needs apt-get with current package lists, and dpkg-deb.

news.jsonl is 37,554 real articles. The four files of large/ are made from them: each holds the articles seven times,
with all paragraphs dealt anew each time and four made-up words put into each document. So few documents are
near-copies, and a word cache keeps missing as it does on web text. A file that is there is used as it is.

`python benchmarks/corpora.py DIR` makes everything.
"""

import gzip
import html
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice, pairwise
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

LARGE_FILES, DEALS, NEW_WORDS = 4, 7, 4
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
    "xlmr": ("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"),
}
MODELS = [*TRAINED, *DOWNLOADED]
LLAMA_EOS = "<|end_of_text|>"
LLAMA_PATTERNS = {"llama3": "llama3", "llama4": "o200k"}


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
        _write(path, map(_json_line, records))
    return path


def large_news(data: Path) -> list[Path]:
    """Return the four files of 1.7 GB that are made from the articles."""
    paths = [data / f"large/{number}.jsonl" for number in range(LARGE_FILES)]
    if not all(map(Path.exists, paths)):
        print(f"Making {data / 'large'}", file=sys.stderr)
        (data / "large").mkdir(exist_ok=True)
        articles, chance = list(map(json.loads, news(data).read_bytes().splitlines())), random.Random(0)
        for path in paths:
            _write(path, (_json_line(record) for _ in range(DEALS) for record in deal(articles, chance)))
    return paths


def deal(articles: list[dict[str, str]], chance: random.Random) -> Iterator[dict[str, str]]:
    """Give each article as many paragraphs as it had, from the shuffled paragraphs of all, and some made-up words."""
    hands = [article["text"].split("\n\n") for article in articles]
    deck = list(chain.from_iterable(hands))
    chance.shuffle(deck)
    for article, (start, stop) in zip(articles, pairwise(accumulate(map(len, hands), initial=0)), strict=True):
        yield {**article, "text": _with_new_words("\n\n".join(deck[start:stop]), chance)}


def gpt2() -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("openai-community/gpt2", "tokenizer.json"))


def llama(data: Path, name: str) -> Path:
    """Return a tokenizer.json made from Meta's rank file, since gigatoken 0.10 cannot load Llama 3's as it is."""
    if not (path := data / name / "tokenizer.json").exists():
        root = Path(__file__).resolve().parents[1]
        makers = Path(os.environ.get("SHARDSMITH_MAKERS") or root / ".venv-makers").absolute()
        subprocess.run([root / ".ci/install-makers", makers], env=os.environ | {"PYTHON": sys.executable}, check=True)
        content = _converted(makers / "llama_models" / name / "tokenizer.model", LLAMA_PATTERNS[name])
        path.parent.mkdir(exist_ok=True)
        path.with_name("tokenizer_config.json").write_text(json.dumps({"eos_token": LLAMA_EOS}))
        _write(path, [json.dumps(content, ensure_ascii=False).encode()])
    return path


def _converted(rank_file: Path, pattern: str) -> dict[str, Any]:
    """There is a merge for each way to join two tokens into a third, as on the hub."""
    from shardsmith.tokenizers.bytelevel.alphabet import spell
    from shardsmith.tokenizers.rank_settings import Settings
    from shardsmith.tokenizers.ranks import read_ranks

    settings = Settings.checked(pattern)
    vocab = {spell(token): rank for token, rank in read_ranks(rank_file, settings).ranks.items()}
    cuts = ((token[:place], token[place:]) for token in vocab for place in range(1, len(token)))
    merges = [(left, right) for left, right in cuts if left in vocab and right in vocab]
    merges.sort(key=lambda pair: (vocab["".join(pair)], vocab[pair[0]], vocab[pair[1]]))
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False) | {"special": True}
    added = enumerate(["<|begin_of_text|>", LLAMA_EOS], len(vocab))
    split = {"type": "Split", "pattern": {"Regex": settings.pattern}, "behavior": "Isolated", "invert": False}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}
    return {
        "version": "1.0",
        "added_tokens": [{"id": id, "content": token, **flags} for id, token in added],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, byte_level]},
        "decoder": byte_level,
        "model": {"type": "BPE", "ignore_merges": True, "vocab": vocab, "merges": merges},
    }


def texts(jsonl: Path) -> list[str]:
    with jsonl.open("rb") as lines:
        return [json.loads(line)["text"] for line in lines]


def sentences(jsonl: Path) -> list[str]:
    """Return the sentences of under 300 characters, roughly split."""
    return [f"{own}." for text in texts(jsonl) for own in text.split(". ") if len(own) < 300]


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


def _with_new_words(text: str, chance: random.Random) -> str:
    for _ in range(NEW_WORDS):
        place = max(text.find(" ", chance.randrange(len(text) + 1)), 0)
        text = f"{text[:place]} {''.join(chance.choices(SYLLABLES, k=4)).title()}{text[place:]}"
    return text


def _json_line(record: dict[str, str]) -> bytes:
    return f"{json.dumps(record, ensure_ascii=False)}\n".encode()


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
    print(*large_news(Path(sys.argv[1])), sep="\n")
    for wanted in LLAMA_PATTERNS:
        print(llama(Path(sys.argv[1]), wanted))
    for wanted in MODELS:
        print(model(Path(sys.argv[1]), wanted))
