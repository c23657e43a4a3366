"""From a language to the settings with which FineWeb-2 filters it."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from shardsmith.core.errors import ShardsmithError
from shardsmith.steps.filters.fineweb2_table import STOP_WORDS, THRESHOLDS
from shardsmith.steps.filters.rules import Splitting

_CONFIGS = "https://github.com/huggingface/fineweb-2/tree/main/configs"
_ROWS = {name: row for name, *row in map(str.split, THRESHOLDS.splitlines())}
LANGUAGES = list(_ROWS)
_SPLITTING = {
    "compounds": "bos cat dan deu ell fin hun nld nob por ron spa swe",
    "ordinals": "arb bos dan deu ell fas hun nob slv tur",
    "elisions": "cat fra ita",
    "particles": "kor",
    "punctuation": "cmn jpn",
}
"""The languages for which FineWeb-2's word splitters have each habit."""


class Published(BaseModel):
    """What FineWeb-2 publishes for one language, under the keys of its files. A bound of 0 switches its rule off."""

    language_score: FiniteFloat
    dup_line_frac: FiniteFloat
    top_n_grams: list[tuple[Literal[2, 3, 4], FiniteFloat]]
    dup_n_grams: list[tuple[Literal[5, 6, 7, 8, 9, 10], FiniteFloat]]
    line_punct_thr: FiniteFloat
    new_line_ratio: FiniteFloat
    max_non_alpha_words_ratio: FiniteFloat
    """Despite its name, this is the least share of words that have a letter."""
    min_avg_word_length: FiniteFloat
    max_avg_word_length: FiniteFloat
    stopwords: list[Annotated[str, Field(min_length=1)]]


def is_file(language: str) -> bool:
    return language.endswith((".yml", ".yaml")) or "/" in language


def checked(language: str) -> str:
    """Return a language of the table, or a path, as it is. Raises ValueError for anything else."""
    if language in _ROWS or is_file(language):
        return language
    code = language.lower().replace("-", "_").partition("_")[0]
    if code in ("en", "eng", "english"):
        raise ValueError("FineWeb-2 has no thresholds for English. Use `fineweb`")
    near = [name for name, row in _ROWS.items() if code in (name[:3], row[0])]
    near = near or [name for name in _ROWS if difflib.get_close_matches(code[:3], [name[:3]])]
    cure = f"Did you mean {' or '.join(f'`{name}`' for name in near)}? " if near else ""
    raise ValueError(
        f"{language!r} is not a built-in language. {cure}The built-in ones: {' '.join(sorted(_ROWS))}. "
        f"For any other, give the path of its .yml file from {_CONFIGS}"
    )


def published(language: str) -> Published:
    """Return the figures of a language of the table, or those in a file."""
    if is_file(language):
        return _read(language)
    *thousandths, shortest, longest = map(int, _ROWS[language][1:])
    score, lines, *ngrams, punctuated, newlines, alphabetic = (figure / 1000 for figure in thousandths)
    by_length: list[Any] = list(enumerate(ngrams, start=2))
    return Published(
        language_score=score,
        dup_line_frac=lines,
        top_n_grams=by_length[:3],
        dup_n_grams=by_length[3:],
        line_punct_thr=punctuated,
        new_line_ratio=newlines,
        max_non_alpha_words_ratio=alphabetic,
        min_avg_word_length=shortest,
        max_avg_word_length=longest,
        stopwords=STOP_WORDS[language].split(),
    )


def language_score(language: str) -> float:
    """Return the least probability from GlotLID at which FineWeb-2 keeps a document. Raises ValueError if unknown."""
    return published(checked(language)).language_score


def settings(language: str) -> dict[str, Any]:
    """Return the settings of FineWeb-2's three filters in the order of its pipeline, with None for unused rules."""
    figures = published(language)
    return {
        "max_duplicate_lines": figures.dup_line_frac or None,
        **{f"max_top_{n}gram": bound for n, bound in figures.top_n_grams},
        **{f"max_duplicate_{n}gram": bound for n, bound in figures.dup_n_grams},
        "min_punctuated_lines": figures.line_punct_thr if figures.line_punct_thr > 0 else None,
        "short_line_length": 30,
        "max_repeated_line_chars": 0.1,
        "max_newlines_per_word": figures.new_line_ratio,
        "min_words": 50,
        "max_words": 100_000,
        "min_mean_word_length": figures.min_avg_word_length or None,
        "max_mean_word_length": figures.max_avg_word_length or None,
        "max_hashes": 0.1,
        "max_ellipses": 0.1,
        "max_bullet_lines": 0.9,
        "max_ellipsis_lines": 0.3,
        "min_alphabetic_words": figures.max_non_alpha_words_ratio or None,
        "min_stop_words": 2,
        "stop_words": figures.stopwords,
        "splitting": splitting(language)._asdict(),
    }


def splitting(language: str) -> Splitting:
    """Return how the language's words are split. A file's language is told by its name."""
    code = Path(language).name.partition("_")[0]
    return Splitting(**{habit: code in codes.split() for habit, codes in _SPLITTING.items()})


def _read(path: str) -> Published:
    try:
        return Published.model_validate(yaml.safe_load(Path(path).expanduser().read_bytes()))
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except yaml.YAMLError as error:
        problem = f"is not YAML: {' '.join(str(error).split())}"
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"has a fault in `{first['loc'][0]}`: {first['msg']}" if first["loc"] else "holds no thresholds"
    raise ShardsmithError(f"`fineweb2`: {path} {problem}. It should be a local copy of a file from {_CONFIGS}.")
