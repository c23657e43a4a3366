from pathlib import Path

import pytest
from stage_runs import build, failure, lines, put, records, refusal, texts, totals

import runs
import shardsmith
from shardsmith.report.origins import Untraceable

PAGES = [{"text": f"page {number}", "number": number} for number in range(1, 301)]
HEAD = "import pyarrow as pa\nimport pyarrow.compute as pc\n\ndef clean(batch):\n"
ODD = "    batch = batch.filter(pc.equal(pc.bit_wise_and(batch['number'], 1), 1))\n"
UPPER = "    return batch.set_column(0, 'text', pc.utf8_upper(batch['text']))\n"


@pytest.fixture
def config(model):
    put("data/a.jsonl", PAGES)
    return {"tokenizer": model, "transform": "tidy.py:clean"}


def write(body):
    Path("tidy.py").write_text(HEAD + body)


@pytest.mark.parametrize(
    "body",
    [
        ODD + UPPER,
        "    rows = [row | {'text': row['text'].upper()} for row in batch.to_pylist() if row['number'] % 2]\n"
        "    return pa.Table.from_pylist(rows)\n",
    ],
)
def test_it_drops_and_changes_records_after_where(config, body):
    write(body)
    build(**config, where="number > 150", shard_size="3KB")
    assert texts() == [f"PAGE {number}" for number in range(151, 301, 2)]
    assert lines() == [[number] for number in range(151, 301, 2)]
    assert totals() == (300, 75, {"where": 150, "transform": 75})
    assert "text: page 152" in Path("results/report.html").read_text()


def test_it_may_build_the_text_and_kept_fields_anew(config):
    write("    return pa.record_batch({'body': pc.utf8_reverse(batch['text']), 'half': pc.divide(batch['number'], 2)})")
    build(**config, text="body", keep=["half"], limit=3)
    assert texts() == ["1 egap", "2 egap", "3 egap"] and lines() == [[1], [2], [3]]
    assert [record["half"] for record in records()] == [0, 1, 1]
    build(**{**config, "tokenizer": "none"}, limit=1)
    assert records() == [{"body": "1 egap", "half": 0}]


def test_lost_origins_are_not_guessed(config, capsys):
    write(ODD + "    return pa.record_batch({'text': batch['text']})")
    build(**config, dedup=True)
    assert totals() == (300, 150, {"transform": 150}) and "are not known" in capsys.readouterr().err
    with pytest.raises(Untraceable, match="the transform dropped records"):
        lines()


def test_training_dedup_and_hold_out_see_what_it_leaves(config):
    write("    texts = [f'zzzzzzzz {number % 40}' for number in batch['number'].to_pylist()]\n"
          "    return batch.set_column(0, 'text', pa.array(texts))")  # fmt: skip
    trained = {"tokenizer": {"train": "byte-bpe", "vocab_size": 262}, "dedup": True, "validation": 0.3}
    build(**config | trained)
    found = texts(), texts("validation")
    assert sorted(found[0] + found[1]) == sorted(f"zzzzzzzz {number}" for number in range(40))
    assert "zzzz" in (vocabulary := Path("results/tokenizer/tokenizer.json").read_text()) and "page" not in vocabulary
    put("data/a.jsonl", [{"text": f"zzzzzzzz {number % 40}"} for number in range(1, 301)])
    build(**trained)
    assert (texts(), texts("validation")) == found


def test_it_runs_once_per_part_and_again_when_its_file_changes(config):
    write("    print(len(batch), file=open('calls', 'a'))\n" + UPPER)
    assert build(**config)["transform"] == 1
    assert Path("calls").read_text().split() == ["100", "300"]
    assert "transform" not in build(**config, dedup=True, keep=["number"], text="{text}!", formats=["mds"])
    write(UPPER)
    assert build(**config)["transform"] == 1


def test_its_exception_is_shown_as_the_users(config):
    write("    if len(batch) > 100:\n        raise KeyError('oops')\n    return batch")
    message = failure(**config)
    assert 'tidy.py", line 6, in clean' in message and "shardsmith/stages" not in message
    assert message.endswith("Your transform tidy.py:clean failed on records of data/a.jsonl: KeyError: 'oops'")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("    return None", "returned a NoneType"),
        ("    return batch.drop_columns('text')", "no field `text`; the fields present are: number"),
        ("    return (", "could not be loaded: SyntaxError"),
        ("    return batch\ndel clean", "has no function or class `clean`"),
    ],
)
def test_what_shows_on_the_first_records_is_an_error_before_any_job(config, body, words):
    write(body)
    assert words in refusal(**config)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("pa.concat_batches([batch, batch]).select([0, 1])", "returned 600 records for 300, without the column"),
        ("batch.set_column(2, batch.schema.field(2).name, batch[1])", "changed the column `shardsmith:origin`"),
        ("batch.drop_columns('number')", "but for the first records text, number"),
        ("batch.set_column(1, 'number', batch['text'])", "`number` as string, but for the first records as int64"),
    ],
)
def test_what_shows_later_names_the_input(config, body, words):
    write(f"    return batch if len(batch) <= 100 else {body}")
    assert words in (message := failure(**config)) and message.startswith("data/a.jsonl: your transform")


def test_only_a_run_or_a_repair_with_the_flag_runs_it(config, tmp_path):
    Path("beside.py").write_text("import pandas\n")
    write("    import beside\n    open('ran', 'w').close()\n" + UPPER)
    runs.run(tmp_path, {"input": "data", **config})
    Path("ran").unlink()
    before = runs.digests(tmp_path / "results")
    assert shardsmith.open("results").decode(0) == "PAGE 1"
    for command in ["inspect", "results", "0"], ["verify", "results"]:
        runs.command(tmp_path, [runs.SHARDSMITH[0], *command])
    next(Path("results/train/npz").iterdir()).unlink()
    repair = [runs.SHARDSMITH[0], "verify", "results", "--repair"]
    assert "--allow-transform" in runs.command(tmp_path, repair, ok=False).last_line
    assert not Path("ran").exists()
    runs.command(tmp_path, [*repair, "--allow-transform"])
    assert runs.digests(tmp_path / "results") == before
