from pathlib import Path

import pytest
import yaml
from curation_cases import GERMAN, as_records, prose
from stage_runs import build, put, records, refusal, texts, totals

from shardsmith.pipeline.config import validate
from shardsmith.steps.filters import fineweb2
from shardsmith.steps.filters._rules import split


def test_fineweb2_has_the_thresholds_and_stop_words_of_its_language():
    put("data/a.jsonl", as_records([GERMAN, GERMAN[:220], prose(0).replace("\n", " ").replace(" in ", " at ")]))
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


# A bar stands between two words.
UNSPACED = [
    "渡轮|九点|出发|，|如果|没有|大雾|，|就|在|天黑|之前|回到|港口|。",
    "渡し船|は|九|時|に|出|て|、|霧|が|なけれ|ば|夕方|まで|に|ターミナル|へ|戻り|ます|。",
    "เรือ|ออก|จาก|ท่า|ตอน|เช้า|และ|กลับ|มา|ก่อน|ค่ำ|ถ้า|ไม่|มี|หมอก|ใน|ทะเล",
    "ເຮືອ|ອອກ|ຈາກ|ທ່າ|ຕອນ|ເຊົ້າ|ແລະ|ກັບ|ມາ|ກ່ອນ|ຄ່ຳ",
    "ទូក|ចេញ|ពី|កំពង់ផែ|នៅ|ពេល|ព្រឹក|ហើយ|ត្រឡប់|មក|វិញ|នៅ|ពេល|ល្ងាច|។",
    "သင်္ဘော|သည်|နံနက်|တွင်|ထွက်|ပြီး|ညနေ|တွင်|ပြန်လာ|သည်|။",
]
CHINESE = (
    "渡轮每天早上九点从码头出发，如果海上没有大雾，就会在天黑之前回到港口。\n"
    "船上为所有乘客准备了热茶，不怕风的人可以坐到甲板上看海鸥。\n"
    "冬天班次比较少，因为很少有游客愿意到岛上去！留下来的居民靠捕鱼生活。\n"
    "岛上只有一家旅馆，老板娘做的鱼汤远近闻名。"
)


@pytest.mark.parametrize("marked", UNSPACED)
def test_words_are_estimated_in_scripts_without_spaces(marked):
    words, text = marked.split("|"), marked.replace("|", "")
    found, sentences = split(text * 2)
    assert "".join(found) == text * 2 and 0.6 < len(found) / (2 * len(words)) < 1.4
    assert sentences == (2 if words[-1] in "。។။" else 1)


def test_length_counts_such_words_and_not_their_punctuation():
    put("data/a.jsonl", as_records([CHINESE, CHINESE[:35], "・".join(["海鸥"] * 30)]))
    build(tokenizer="none", filters=[{"length": {"min_words": 50, "max_words": 90}}])
    assert records() == [{"text": CHINESE}]


def test_a_text_with_spaces_is_split_at_them_whatever_it_quotes():
    assert "渡し船は九時に出ます" in split(f"{prose(0)} The sign says 渡し船は九時に出ます on it.")[0]


def test_c4_knows_the_words_and_sentences_of_chinese():
    put("data/a.jsonl", as_records([f"首页\n{CHINESE}\n点击这里查看更多关于渡轮的文章", CHINESE[:66]]))
    build(tokenizer="none", filters=["c4"])
    assert records() == [{"text": CHINESE}] and totals()[2] == {"c4:min_sentences": 1}


def test_fineweb2_finds_stop_words_and_repeats_in_chinese():
    without = CHINESE.translate(dict.fromkeys(map(ord, fineweb2.published("cmn_Hani").stopwords)))
    put("data/a.jsonl", as_records([CHINESE, without, CHINESE + "他说" + CHINESE[:34] + CHINESE[36:65]]))
    build(tokenizer="none", filters=[{"fineweb2": "cmn_Hani"}])
    assert totals() == (3, 1, {"fineweb2:min_stop_words": 1, "fineweb2:max_duplicate_5gram": 1})


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("deu_Latn", "im |E-Mail-Konto |am |3. |Mai|."),
        ("configs/fra_Latn.yml", "l'|eau |dont |d’|autres |parlent"),
        ("kor_Hang", "배|는 |항구|를 |떠난|다|."),
        ("cmn_Hani", "打开 |/|etc|/|apt|.|conf |的|3.5|版本"),
    ],
)
def test_each_language_has_its_way_of_splitting(language, marked):
    assert split(marked.replace("|", ""), fineweb2.splitting(language))[0] == marked.replace(" ", "").split("|")
