"""A tokenized data set is curated as its text would be, and a record is the same from whatever source."""

from pathlib import Path

import pytest
from curation_cases import as_records, changed, prose
from stage_runs import build, failure, lines, put, records, refusal, texts, totals

import runs
from shardsmith.tokenizers import hub, locate

RESULTS = Path("results")
MASK_ADDRESSES = """import pyarrow.compute as pc


def mask(batch):
    batch = batch.filter(pc.invert(pc.match_substring(batch["text"], "unwanted")))
    masked = pc.replace_substring_regex(batch["text"], r"\\w+@\\w+\\.org", "someone")
    return batch.set_column(batch.schema.get_field_index("text"), "text", masked).sort_by([("text", "descending")])
"""
TEMPLATE = "{% for m in messages %}[{{ m.role }}]\n{% generation %}{{ m.content }}{% endgeneration %}\n{% endfor %}"


@pytest.fixture(scope="module")
def lossy(tmp_path_factory):
    """This model turns line ends into spaces, and has an unknown token."""
    return runs.train(tmp_path_factory.mktemp("lossy") / "sp.model", vocab_size=150, hard_vocab_limit=False)


@pytest.fixture
def chats(model):
    Path("mine.jinja").write_text(TEMPLATE)
    turns = (
        [{"role": "user", "content": prose(n, 1)}, {"role": "assistant", "content": f"{prose(-n - 1, 2)} a@b.org"}]
        for n in range(100, 160)
    )
    put("chats.jsonl", [{"messages": own} for own in turns])
    return {"path": "chats.jsonl", "chat": {"template": "mine.jinja"}}


@pytest.mark.parametrize("keys", [{}, {"keep": ["text", "n"], "bos": True}])
def test_transform_and_filters_give_what_they_give_on_the_text(model, keys):
    Path("tidy.py").write_text(MASK_ADDRESSES)
    documents = [prose(0), prose(1) + "\nWrite to ann@ferry.org today.", prose(2) + "\nMenu", "Short.", "unwanted"]
    put("data/a.jsonl", [{"text": text, "n": n} for n, text in enumerate(documents)])
    curation = {"transform": "tidy.py:mask", "filters": ["c4"]}
    build(tokenizer=model, **keys, output="tokens")
    build(tokenizer=model, **keys, **curation)
    expected, drops, places = records(), totals(), lines()
    assert sorted(texts()) == sorted([prose(0), prose(1) + "\nWrite to someone today.", prose(2)])
    build(input="tokens", **curation)
    assert (records(), totals(), lines()) == (expected, drops, [[line - 1] for (line,) in places])


def test_a_kept_copy_of_the_text_is_edited_with_it(model):
    Path("tidy.py").write_text(MASK_ADDRESSES)
    put("data/a.jsonl", [{"text": text, "by": "a@b.org"} for text in ("To ann@ferry.org", "Fog")])
    build(tokenizer=model, keep={"body": "text", "by": "by"}, output="tokens")
    build(input="tokens", transform="tidy.py:mask")
    assert [own["body"] for own in records()] == texts() == ["To someone", "Fog"]
    assert [own["by"] for own in records()] == ["a@b.org"] * 2


def test_a_field_that_two_data_sets_have_kept_does_not_pass_for_the_text(model):
    put("data/a.jsonl", [{"title": "Ferries", "text": prose(0)}])
    build(tokenizer=model, text="{title} {text}", keep=["text"], output="first")
    build(input="first", output="second")
    assert "is not the text that was tokenized" in refusal(input="second", filters=["c4"])


def test_records_that_are_not_edited_keep_their_ids(lossy):
    put("data/a.jsonl", as_records(["the ferry ☃☃ leaves\nat nine", "fog"]))
    build(tokenizer=lossy, output="tokens")
    build(input="tokens", filters=[{"length": {"min_chars": 10}}])
    assert runs.ids(RESULTS) == runs.ids(Path("tokens"))[:1] and 0 in runs.ids(RESULTS)[0]


def test_a_step_that_needs_what_the_ids_have_lost_is_refused_unless_the_text_was_kept():
    bert = str(hub.fetch(locate.OnHub("google-bert/bert-base-uncased", None)).model.path.parent)
    Path("tidy.py").write_text(MASK_ADDRESSES)
    put("data/a.jsonl", as_records([prose(1) + "\nWrite to ann@ferry.org today."]))
    build(tokenizer=bert, output="ids")
    build(tokenizer=bert, keep=["text"], output="both")
    assert "puts spaces around punctuation" in refusal(input="ids", transform="tidy.py:mask")
    assert "`c4` needs the text of the source ids" in refusal(input="ids", filters=["fineweb"])
    build(input="both", transform="tidy.py:mask", filters=["fineweb"])
    assert texts()[0].endswith("write to someone today.")


def test_examples_are_filtered_but_not_edited(model, chats):
    build(input=[chats], tokenizer=model, output="tuned")
    build(input=[chats], tokenizer=model)
    examples, lengths = records(), list(map(len, texts()))
    build(input="tuned", filters=[{"length": {"max_chars": sorted(lengths)[30]}}])
    assert records() == [own for own, size in zip(examples, lengths, strict=True) if size <= sorted(lengths)[30]]
    Path("tidy.py").write_text(MASK_ADDRESSES)
    assert "mask would then no longer fit" in failure(input="tuned", transform="tidy.py:mask")


def test_a_data_set_of_records_is_transformed_and_filtered():
    Path("tidy.py").write_text(MASK_ADDRESSES)
    put("data/a.jsonl", as_records(["To ann@ferry.org", "No", "unwanted"]))
    build(tokenizer="none", output="records")
    build(input="records", transform="tidy.py:mask", filters=[{"length": {"min_chars": 5}}])
    assert records() == as_records(["To someone"])


@pytest.mark.parametrize("dedup", [False, True, "near"])
@pytest.mark.parametrize("earlier", [0, 0.3])
def test_chats_and_their_data_set_are_the_same_records(model, chats, dedup, earlier):
    build(input=[chats], tokenizer=model, validation=earlier, output="tuned")
    build(input=[chats, "tuned"], dedup=dedup, validation=0.3)
    trained, held_out = texts(), texts("validation")
    assert trained and held_out and set(trained).isdisjoint(held_out) and len({*trained, *held_out}) == 60
    assert len(trained + held_out) == 60 or not dedup


def test_text_and_its_data_set_are_the_same_records_where_ids_lose_some_of_it(lossy):
    put("data/a.jsonl", as_records(runs.texts(100)))
    build(tokenizer=lossy, output="tokens")
    build(input=["tokens", "data"], dedup=True)
    assert runs.ids(RESULTS) == runs.ids(Path("tokens"))


def test_a_truncated_data_set_and_its_text_are_the_same_records(model):
    put("data/a.jsonl", as_records(map(prose, range(20))))
    keys = {"tokenizer": model, "max_length": 100, "overlong": "truncate"}
    build(**keys, output="tokens")
    build(input=["tokens", "data"], **keys, dedup=True)
    assert runs.ids(RESULTS) == runs.ids(Path("tokens"))


def test_an_edit_leaves_unknown_tokens_unknown():
    t5 = str(hub.fetch(locate.OnHub("google-t5/t5-small", None)).model.path.parent)
    Path("tidy.py").write_text(MASK_ADDRESSES)
    put("data/a.jsonl", as_records(["The 渡し ferry☃ leaves. Ask ann@ferry.org"]))
    build(tokenizer=t5, output="tokens")
    build(tokenizer=t5, transform="tidy.py:mask", output="direct")
    build(input="tokens", transform="tidy.py:mask")
    assert runs.ids(RESULTS) == runs.ids(Path("direct")) != runs.ids(Path("tokens"))


def test_near_copies_of_a_held_out_split_of_a_data_set_go(model):
    put("old/validation.jsonl", as_records([prose(0)]))
    put("new.jsonl", as_records([changed(prose(0), [5]), prose(1)]))
    build(input="old", tokenizer=model, output="tokens")
    build(input=["new.jsonl", "tokens"], dedup="near")
    assert (texts(), texts("validation")) == ([prose(1)], [prose(0)])


def test_all_documents_are_framed_alike(model):
    put("data/a.jsonl", as_records(runs.texts(5)))
    build(tokenizer=model, bos=True, output="with-bos")
    build(tokenizer=model, eos=False, output="bare")
    assert "bare were tokenized without EOS" in refusal(input=["bare", "data"])
    assert "with-bos were tokenized with BOS" in refusal(input="with-bos", bos=False)
    assert "bare were tokenized without BOS" in refusal(input=["with-bos", "bare"])
    build(input=["with-bos", "data"])
    assert runs.ids(RESULTS) == runs.ids(Path("with-bos")) * 2
    build(input="bare")
    assert runs.ids(RESULTS) == runs.ids(Path("bare"))
