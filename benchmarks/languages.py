"""`fineweb2` against datatrove with FineWeb-2's published settings, on German, Russian, Japanese and Chinese prose.

The documents are pages of the Debian Administrator's Handbook and of the manuals of GIMP and LibreOffice, with a line
for each paragraph or heading. Pages that are mostly left in English are passed over. Only every other page is reported
on: the rest are for tuning the word splitter.

datatrove's word splitters for Japanese and Chinese are installed into the data's folder.
"""

import html
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

import corpora
from harness import PEERS, Bench, datatrove_python, main, report, run

LANGUAGES = {  # FineWeb-2's name: ours, the handbook's folder, the packages' suffix, and what only the language has
    "deu_Latn": ("German", "de-DE", "de", r"\b(?:der|die|das|und|ist|mit|von|Sie)\b"),
    "rus_Cyrl": ("Russian", "ru-RU", "ru", "[\u0430-\u044f]+"),
    "jpn_Jpan": ("Japanese", "ja-JP", "ja", "[\u3041-\u3096]+"),
    "cmn_Hani": ("Chinese", "zh-CN", "zh-cn", "[\u4e00-\u9fff]{2}"),
}
SPLITTERS = "jieba==0.42.1", "sudachipy==0.7.0", "sudachidict_core==20261015"


def documents(data: Path, language: str) -> list[str]:
    """Return the pages in one language. The odd ones are reported on."""
    if not (path := data / f"manuals-{language}.json").exists():
        _, folder, suffix, sign = LANGUAGES[language]
        with tempfile.TemporaryDirectory() as scratch:
            pages = sorted(corpora.unpacked("debian-handbook", Path(scratch)).glob(f"**/{folder}/*.html"))
            for package, every in ("gimp-help", 1), ("libreoffice-help", 3):
                pages += sorted(corpora.unpacked(f"{package}-{suffix}", Path(scratch)).glob("**/*.html"))[::every]
            texts = dict.fromkeys("\n".join(_paragraphs(page)) for page in pages)
        translated = (text for text in texts if len(re.findall(sign, text)) > 2 * len(re.findall(r"\bthe\b", text)) + 2)
        path.write_text(json.dumps(list(translated)))
    return list(json.loads(path.read_text()))


def _paragraphs(page: Path) -> Iterator[str]:
    blocks = r'<(p|h\d)\b[^>]*>(.*?)</\1>|<div class="para">(.*?)</div>'
    for _, paragraph, division in re.findall(blocks, page.read_text("utf-8"), re.S):
        if words := html.unescape(re.sub(r"<[^>]+>", "", paragraph or division)).split():
            yield " ".join(words)


def _chain(config: Path) -> dict[str, dict[str, Any]]:
    """Return datatrove's filters with the arguments that FineWeb-2's pipeline gives them."""
    given = yaml.safe_load(config.read_bytes())

    def arguments(*keys: str, **others: Any) -> dict[str, Any]:
        return {"language": config.stem, **{key: given[key] for key in keys}, **others}

    unused = dict.fromkeys(["dup_para_frac", "dup_para_char_frac", "dup_line_char_frac"], 0)
    return {
        "gopher_repetition": arguments("dup_line_frac", "top_n_grams", "dup_n_grams", **unused),
        "fineweb_quality": arguments("line_punct_thr", "new_line_ratio", short_line_thr=999, char_duplicates_ratio=0.1),
        "gopher_quality": arguments(
            "min_avg_word_length", "max_avg_word_length", "max_non_alpha_words_ratio", stop_words=given["stopwords"]
        ),
    }


def datatrove_reasons(data: Path, scratch: Path, language: str, texts: list[str]) -> list[str | None]:
    python = datatrove_python()
    if not (splitters := data / "word-splitters").exists():
        subprocess.run([python, "-m", "pip", "install", "-q", "--target", splitters, *SPLITTERS], check=True)
    chain = _chain(corpora.repository(data, "huggingface/fineweb-2") / f"configs/{language}.yml")
    given, verdicts = scratch / "texts.jsonl", scratch / "verdicts.json"
    given.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    options = "--filters", json.dumps([chain])
    run([python, PEERS / "datatrove_filters.py", given, verdicts, *options], env={"PYTHONPATH": str(splitters)})
    return [reason for reason, _ in json.loads(verdicts.read_text())[0]]


def our_reasons(language: str, texts: list[str]) -> list[str | None]:
    from shardsmith.core.ragged import Ragged
    from shardsmith.steps.filters import fineweb2, rules
    from shardsmith.steps.filters.heuristics import Heuristics

    stage, given = Heuristics("text", {"fineweb2": fineweb2.settings(language)}), Ragged.from_strings(texts)
    reasons = [rule.reason for rule in rules.of(stage.filters)]
    return [None if rule < 0 else reasons[rule] for rule in stage.judge().judge(given.values, given.offsets)[0]]


def agreement(bench: Bench) -> None:
    for language, (name, *_) in LANGUAGES.items():
        texts = documents(bench.data, language)[1::2]
        texts = texts[: bench.scaled(len(texts))]
        theirs = [reason is None for reason in datatrove_reasons(bench.data, bench.scratch, language, texts)]
        ours = [reason is None for reason in our_reasons(language, texts)]
        share = sum(one == other for one, other in zip(ours, theirs, strict=True)) / len(texts)
        what = f"{name}: datatrove's verdict, on {len(texts)} pages of which it keeps {sum(theirs)} and we {sum(ours)}"
        report(what, 100 * share, None, "%", at_least=90)


if __name__ == "__main__":
    main(__doc__, [agreement])
