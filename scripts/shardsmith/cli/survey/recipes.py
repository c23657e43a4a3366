"""The steps of published corpora, which `init --recipe` writes out. Their notes say where we depart from them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from shardsmith.cli.survey.draft import Item
from shardsmith.core.errors import ShardsmithError

_URLS = Item({"urls": {"block": ["domains.txt"]}}, "needs a list from you; the original uses those of UT1", False)
_TRAFILATURA = Item(
    {"extract": "resiliparse"}, "the original uses trafilatura, set for precision. That is better, and far slower"
)
_ENGLISH = Item(
    {"language": {"keep": ["en"], "min_score": 0.65}},
    "by py3langid. For the original's verdicts, get fastText's lid.176.bin and name it as `model`",
)
_REDACT = Item({"redact": ["email", "ip"]}, "with one replacement of each kind; the original takes turns among a few")
_DCLM_MODEL = "mlfoundations/fasttext-oh-eli5/openhermes_reddit_eli5_vs_rw_v2_bigram_200k_train.bin"


def _fineweb(language: str) -> Iterator[Item]:
    yield _ENGLISH
    yield Item("fineweb", "the rules of Gopher, C4 and FineWeb")
    yield Item({"dedup": {"near": 0.75}}, "the original does this within each dump: for that, make it a source's step")
    yield _REDACT


def _fineweb2(language: str) -> Iterator[Item]:
    from shardsmith.steps.filters import fineweb2

    try:
        score = fineweb2.language_score(language := fineweb2.checked(language))
    except ValueError as error:
        raise ShardsmithError(f"--language: {error}.") from None
    identify = {"keep": [Path(language).stem], "model": "cis-lmu/glotlid/model.bin", "min_score": score}
    yield Item({"language": identify}, "GlotLID, which is fetched from the hub")
    yield Item({"dedup": {"near": 0.75}}, "the original then repeats documents by how many copies they had; we do not")
    yield Item({"fineweb2": {"language": language}}, "with our own word splitter, so a few verdicts differ")
    yield _REDACT


def _dclm(language: str) -> Iterator[Item]:
    yield _ENGLISH
    yield Item("gopher_quality", "the original then also edits lines, as RefinedWeb does; we do not")
    yield Item("gopher_repetition")
    yield Item({"dedup": "near"}, "this and the next stand for the original's Bloom filter of paragraphs and documents")
    yield Item({"dedup_lines": {"documents": 5}})
    yield Item({"score": {"model": _DCLM_MODEL, "label": "hq", "as": "quality"}}, "is fetched from the hub")
    yield Item({"where": "quality >= 0.018112"}, "about the best tenth of the original's crawl")


class Recipe(NamedTuple):
    extract: Item
    cleaning: Callable[[str], Iterator[Item]]
    takes_language: bool = False


RECIPES = {
    "fineweb": Recipe(_TRAFILATURA, _fineweb),
    "fineweb2": Recipe(_TRAFILATURA, _fineweb2, takes_language=True),
    "dclm": Recipe(Item({"extract": "resiliparse"}), _dclm),
}


def steps_of(name: str, language: str | None) -> tuple[list[Item], list[Item]]:
    """Return a recipe's steps that only raw pages need, and those that follow."""
    recipe = RECIPES[name]
    if recipe.takes_language and not language:
        raise ShardsmithError(f"The recipe {name} is for one language. Name it, as in --language deu_Latn.")
    if language and not recipe.takes_language:
        raise ShardsmithError(f"The recipe {name} is for English. For another language, use --recipe fineweb2.")
    return [_URLS, recipe.extract], list(recipe.cleaning(language or ""))
