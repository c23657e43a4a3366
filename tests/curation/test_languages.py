from pathlib import Path

import pytest
import yaml
from curation_cases import as_records, prose
from stage_runs import build, put, refusal, texts, totals

from shardsmith.pipeline.config import validate
from shardsmith.steps.filters import fineweb2

GERMAN = (
    "Die Fähre legt um neun Uhr ab und kehrt vor der Dämmerung zurück, wenn der Nebel sie nicht im Hafen festhält. "
    "An Bord gibt es heißen Tee für alle Gäste, die den Wind auf dem offenen Deck nicht scheuen. Im Winter fährt "
    "das Schiff seltener, weil sich dann kaum jemand auf die Insel verirrt. Wer trotzdem kommt, findet leere Strände "
    "und ein einziges Gasthaus mit warmer Küche."
)


def test_fineweb2_has_the_thresholds_and_stop_words_of_its_language():
    put("data/a.jsonl", as_records([GERMAN, GERMAN[:270], prose(0).replace("\n", " ").replace(" in ", " at ")]))
    build(tokenizer="none", steps=[{"fineweb2": {"language": "deu_Latn"}}])
    assert totals() == (3, 1, {"fineweb2:min_words": 1, "fineweb2:min_stop_words": 1})
    build(tokenizer="none", filters=[{"fineweb2": {"language": "deu_Latn", "min_words": 10, "min_stop_words": None}}])
    assert totals()[:2] == (3, 3)
    assert fineweb2.language_score("deu_Latn") == 0.821


def test_fineweb2_reads_a_file_and_notices_an_edit(model):
    put("data/a.jsonl", as_records([GERMAN, GERMAN + " Unbezahlbar" + "keit" * 50]))
    figures = fineweb2.published("deu_Latn").model_dump(mode="json") | {"line_punct_thr": -1, "dup_line_frac": 1.3}
    Path("gsw_Latn.yml").write_text(yaml.safe_dump(figures))
    config = {"tokenizer": model, "steps": [{"fineweb2": "gsw_Latn.yml"}]}
    assert build(**config)["filtering"] == 1 and len(texts()) == 2
    assert "filtering" not in build(**config, eos=False)
    Path("gsw_Latn.yml").write_text(yaml.safe_dump(figures | {"max_avg_word_length": 6}))
    assert build(**config)["filtering"] == 1 and texts() == [GERMAN]


def test_a_dumped_config_keeps_the_published_values():
    config = validate(
        {"input": ".", "tokenizer": "none", "filters": [{"fineweb2": {"language": "jpn_Jpan", "max_top_2gram": 0.2}}]}
    )
    settings = validate(config.model_dump(mode="json", include={"input", "tokenizer", "filters"})).filters[0].settings
    assert (settings["max_top_2gram"], settings["max_top_3gram"]) == (0.2, 0.196)


@pytest.mark.parametrize(
    ("settings", "content", "problem"),
    [
        ({"language": "de"}, None, "Did you mean `deu_Latn`?"),
        ({"language": "deu"}, None, "Did you mean `deu_Latn`?"),
        ("zh-CN", None, "Did you mean `cmn_Hani`?"),
        ({"language": "swh_Latn"}, None, "give the path of its .yml file"),
        ({"language": "en"}, None, "Use `fineweb`"),
        (None, None, "needs a language"),
        ({"language": "cmn_Hani", "min_mean_word_length": 6}, None, "nothing would be kept"),
        ("a.yml", None, "a.yml cannot be read"),
        ("a.yml", b"a: [", "a.yml is not YAML"),
        ("a.yml", b"\xff\x00", "a.yml is not YAML"),
        ("a.yml", b"<html>", "a.yml holds no thresholds"),
        ("a.yml", b"language_score: high", "a.yml has a fault in `language_score`"),
    ],
)
def test_mistakes_with_fineweb2(settings, content, problem):
    put("data/a.jsonl", as_records([GERMAN]))
    if content:
        Path("a.yml").write_bytes(content)
    assert problem in refusal(tokenizer="none", steps=[{"fineweb2": settings}])
