"""report.html and `shardsmith inspect`, on real runs. They share the runs, so they share a file."""

import json
import re
import shutil
from collections import Counter

import pytest
import report_cases as cases
import sentencepiece

import runs
import shardsmith
from shardsmith.core.wording import abbreviated, one_line, size

ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(scope="module")
def lossless(tmp_path_factory):
    options = {"byte_fallback": True, "normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    return runs.train(tmp_path_factory.mktemp("model") / "a.model", model_type="bpe", vocab_size=500, **options)


@pytest.fixture(scope="module")
def lossy(tmp_path_factory):
    return runs.train(tmp_path_factory.mktemp("model") / "a.model", model_type="bpe", vocab_size=250)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory, lossless):
    return cases.mixed(tmp_path_factory.mktemp("mixed"), lossless)


@pytest.fixture(scope="module")
def rows(tmp_path_factory, lossy):
    return cases.rows(tmp_path_factory.mktemp("rows"), lossy)


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    return cases.images(tmp_path_factory.mktemp("images"))


def number(text):
    return int(text.replace(",", ""))


def test_origins_outlast_drops_ranges_archives_bundles_dedup_validation_shuffle_and_merging(mixed):
    traced = {}
    for split in "train", "validation":
        data = shardsmith.open(mixed.output, split)
        shown = mixed.inspect(*range(len(data)), "--split", split)
        assert not ACTIVE.search(shown)
        found = re.findall(r"^From (.+), line (\d+) \(source", shown, re.MULTILINE)
        traced |= {data.decode(n): (file, int(line)) for n, (file, line) in zip(range(len(data)), found, strict=True)}
    assert traced == {text: (one_line(file), line) for text, (file, line) in mixed.origins.items()}
    stages = Counter(path.suffix for path in (mixed.output / ".shardsmith/cache/costs").iterdir())
    assert stages[".scan"] + stages[".split"] == 1 and stages[".encode"] >= 2


def test_page_keeps_markup_as_text_and_has_the_right_figures(mixed, lossless, tmp_path):
    page = cases.in_chromium(mixed.output / "report.html", tmp_path)
    assert not {"script", "img", "link", "iframe"} & set(page["elements"])
    assert not [name for name in page["attributes"] if name.startswith("on")]
    assert not page["links"] and not page["requests"] and not page["overflows"]
    assert any(cases.MARKUP in sample for sample in page["samples"]) and len(set(page["colours"])) >= 5
    assert any(caption.startswith(one_line(f"{cases.SOURCE}web/{cases.FILE}, line ")) for caption in page["captions"])

    heads, *table = page["splits"]
    by_source = Counter()
    for name, *cells in table:
        own = dict(zip(heads[1:], map(number, cells), strict=True))
        assert own["Read"] == own["Documents"] + sum(own[head] for head in own if head.startswith("Dropped"))
        by_source[name] += own["Tokens"]
    ids = dict(zip(mixed.origins, runs.library_ids(lossless, list(mixed.origins)), strict=True))
    for name, start in (one_line(cases.SOURCE), "web"), ("archive", "big"), ("notes", "notes"):
        assert by_source[name] == sum(len(ids[text]) for text in ids if mixed.origins[text][0].startswith(start))
    assert by_source["validation"] == runs.manifest(mixed.output)["splits"]["validation"]["tokens"]

    notes = [text for text in ids if mixed.origins[text][0].startswith("notes")]
    density = sum(len(text.encode()) for text in notes) / by_source["notes"]
    assert next(row[-2:] for row in page["sources"] if row[0] == "notes") == [f"{density:.2f}", "0%"]
    assert any(lead.startswith(f"{len(set().union(*ids.values()))} of 500 ids occur") for lead in page["leads"])
    bins = [re.fullmatch(r"notes: (\d+) of (\d+) to (\d+) tokens", title) for title in page["bins"]]
    bins = [list(map(int, found.groups())) for found in bins if found]
    assert sum(count for count, _, _ in bins) == len(notes)
    assert all(count == sum(low <= len(ids[text]) <= high for text in notes) for count, low, high in bins)

    stages = {row[0]: row for row in page["stages"][1:]}
    assert set(stages) == {"split", "encode", "hash", "dedup", "shuffle", "pack", "index"}
    assert stages["pack"][1] == "2" and 20 < float(stages["encode"][-1].removesuffix(" MB")) < 999
    assert not [text for text in page["warnings"] if re.search("unknown|Line ends|EOS", text)]


def test_warnings_are_on_the_page_and_once_on_the_terminal(rows, lossy, tmp_path):
    page = cases.in_chromium(rows.output / "report.html", tmp_path)
    documents = [*rows.origins, *list(rows.origins)[:2]]
    ids = [id for own in runs.library_ids(lossy, documents, eos=False) for id in own]
    unknown = f"{ids.count(0) / len(ids):.1%}"
    for start in (
        f"Many tokens are unknown: {unknown} in data",
        "Line ends are lost",
        "No EOS",
        "The split test is tiny",
    ):
        assert sum(text.startswith(start) for text in page["warnings"]) == 1
        assert rows.run.text.count(start) == 1
    assert page["sources"][1][-1] == unknown and not [text for text in page["warnings"] if "Padding" in text]
    masks = [record["mask"] for record in shardsmith.open(rows.output)]
    padding = sum(int((mask == 0).sum()) for mask in masks)
    row = next(row for row in page["splits"] if row[0] == "train")
    assert row[-2:] == [str(len(masks)), f"{padding:,} ({padding / (64 * len(masks)):.1%})"]


def test_each_stretch_of_a_row_is_traced_to_its_document(rows, lossy):
    data = shardsmith.open(rows.output, format="parquet")
    documents = runs.library_ids(lossy, list(rows.origins), eos=False)
    shown = rows.inspect(*range(len(data)), "--format", "parquet").split("\nRecord ")
    stretches = {line: [] for line in range(1, len(documents) + 1)}
    for record, text in zip(data, shown, strict=True):
        found = re.findall(r"^Tokens (\d+)-(\d+) from data/train.jsonl, line (\d+) ", text, re.MULTILINE)
        assert int(found[-1][1]) + 1 == record["mask"].sum() and "\nmask: [1, " in text
        for first, last, line in found:
            stretches[int(line)].append(record["ids"][int(first) : int(last) + 1].tolist())
    for ids, own in zip(documents, stretches.values(), strict=True):
        assert sorted(own) == sorted(ids[start : start + 64] for start in range(0, len(ids), 64))


def test_record_is_shown_decoded_and_with_token_boundaries(mixed, lossless):
    data = shardsmith.open(mixed.output)
    place = next(n for n in range(len(data)) if re.fullmatch(r"\d[\w ]+", data.decode(n)))
    ids = data[place]["tokens"].tolist()
    pieces = sentencepiece.SentencePieceProcessor(model_file=lossless).id_to_piece(ids)
    assert mixed.inspect(place - len(data), "--ids").splitlines()[2:] == [
        "Text:",
        f"  {data.decode(place)}",
        "Tokens:",
        f"  {'│'.join(pieces).replace('▁', ' ')}",
        f"tokens: {ids}",
    ]


def test_totals(mixed):
    shown, totals = mixed.inspect(), runs.manifest(mixed.output)["splits"]["train"]
    row = cases.totals_table(shown)[0]
    assert row["split"] == "train" and number(row["tokens"]) == totals["tokens"]
    assert {reason: number(row[f"dropped: {reason}"]) for reason in totals["dropped"]} == totals["dropped"]
    assert one_line(cases.SOURCE) in shown and not ACTIVE.search(shown)
    assert "train" not in mixed.inspect("--split", "validation")


def test_token_totals_agree_everywhere_with_rows_a_shuffle_and_two_sources(lossless, tmp_path):
    documents = {"web": runs.texts(300), "books": runs.texts(80, seed=1)}
    for source, texts in documents.items():
        runs.write(tmp_path / f"{source}.jsonl", runs.jsonl(texts))
    config = {
        "input": ["web.jsonl", "books.jsonl"],
        "tokenizer": lossless,
        "sequence_length": 256,
        "packing": "pad",
        "shuffle": True,
        "shard_size": "30kB",
    }
    run = runs.run(tmp_path, config)
    expected = {}
    for source, texts in documents.items():
        tokens = sum(map(len, runs.library_ids(lossless, texts)))
        expected[source] = tokens, 256 * len(texts) - tokens
    tokens, padding = expected["train"] = tuple(map(sum, zip(*expected.values(), strict=True)))
    assert sum(map(len, runs.ids(tmp_path / "results"))) == tokens + padding

    assert f"train: 380 documents, {tokens:,} tokens and {padding:,} of padding" in run.text
    train = runs.manifest(tmp_path / "results")["splits"]["train"]
    stored = {"train": train, **train["sources"]}
    assert {name: (own["tokens"], own["padding"]) for name, own in stored.items()} == expected
    shown = cases.inspect(tmp_path, "results")
    table = cases.totals_table(shown)
    figures = {row["split"].removeprefix("train/"): (number(row["tokens"]), number(row["padding"])) for row in table}
    assert figures == expected
    page = cases.in_chromium(tmp_path / "results/report.html", tmp_path)
    assert page["splits"][0][-3:] == ["Tokens", "Rows", "Padding"]
    assert {row[0]: (number(row[-3]), number(row[-1].split()[0])) for row in page["splits"][1:]} == expected
    assert f"{abbreviated(tokens)}tokens" in page["tiles"]

    sizes = {source: (tmp_path / f"{source}.jsonl").stat().st_size for source in documents}
    assert sorted(row[:4] for row in page["inputs"][1:]) == [
        [f"{source}.jsonl", source, "train", size(sizes[source])] for source in sorted(sizes)
    ]
    assert f"Inputs: 2 files, {size(sum(sizes.values()))}" in shown


def test_totals_of_a_manifest_that_counts_padding_as_tokens(rows, tmp_path):
    """The release wrote such manifests: without inputs, a tokenizer's name or revision, or shuffled sources' sizes."""
    manifest = runs.manifest(rows.output)
    train = manifest["splits"]["train"]
    tokens, padding = train["tokens"], train.pop("padding")
    train |= {"tokens": tokens + padding, "other": {"padding": padding}}
    source = {**train, "records": None, "tokens": None, "sources": {}}
    train["sources"] = {"a": source, "b": source}
    del manifest["inputs"]
    manifest["tokenizer"].pop("name", None)
    manifest["tokenizer"]["hub"] = {"repository": "org/model", "file": "spiece.model"}
    runs.write(tmp_path / "old/manifest.json", json.dumps(manifest).encode())
    shown = cases.inspect(tmp_path, "old", "--split", "train")
    figures = [(row["tokens"], number(row["padding"])) for row in cases.totals_table(shown)]
    assert padding and figures == [(f"{tokens:,}", padding), ("-", padding), ("-", padding)]
    assert "Tokenizer: spiece.model of org/model on the hub\n" in shown and "Inputs" not in shown


def test_images_become_thumbnails(images, tmp_path):
    page = cases.in_chromium(images.output / "report.html", tmp_path)
    assert page["images"] == [[240, 120], [30, 40], [8, 8]] and len(page["missing"]) == 1
    assert all(link.startswith("data:image/jpeg") for link in page["links"]) and not page["requests"]
    assert "petspets/dogs/<i>.png · train" in page["captions"]


def test_pickles_are_loaded_only_when_allowed(images):
    assert "--allow-pickle" in images.inspect(1, ok=False)
    assert re.search(r"split +train\nrecords +4\n", images.inspect())
    shown = images.inspect(1, "--allow-pickle")
    assert "From pets/cats/b.jpg (source pets)" in shown and "label: 0" in shown


def test_origins_move_with_the_data_set_or_are_said_to_be_unknown(rows, mixed, tmp_path):
    copy = shutil.copytree(rows.output, tmp_path / "copy")
    assert cases.inspect(tmp_path, "copy", 3) == rows.inspect(3)
    for file in (copy / ".shardsmith/cache/origins").iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert re.search("Origin unknown: .* cannot be read", cases.inspect(tmp_path, "copy", 3))
    shutil.copy(mixed.output / ".shardsmith/origins.json", copy / ".shardsmith")
    assert re.search("Origin unknown: .* is of another run", cases.inspect(tmp_path, "copy", 3))
    shutil.rmtree(copy / ".shardsmith")
    assert re.search(r"Origin unknown: .*\.shardsmith.*\nText:", cases.inspect(tmp_path, "copy", 3))


def test_page_is_made_again_even_from_a_damaged_cache(rows, tmp_path):
    folder = shutil.copytree(rows.folder, tmp_path / "copy")
    (folder / "results/report.html").unlink()
    for file in (folder / "results/.shardsmith/cache").glob("[csv]*/*"):  # costs, samples, vocabulary
        file.write_bytes(file.read_bytes()[:9])
    assert runs.run(folder).jobs == {"index": 1}
    assert "Many tokens are unknown" in (folder / "results/report.html").read_text()
    assert runs.digests(folder / "results") == runs.digests(rows.output)


def test_output_on_s3(s3, lossless, tmp_path):
    documents, url = runs.texts(5), s3.url()
    runs.write(tmp_path / "a.jsonl", runs.jsonl(documents))
    runs.run(tmp_path, {"input": "a.jsonl", "tokenizer": lossless, "output": url})
    assert "a.jsonl, line " in s3.get(f"{url}/report.html").decode()
    assert f"From a.jsonl, line 4 (source a)\nText:\n  {documents[3]}\n" in cases.inspect(tmp_path, url, 3)
    (tmp_path / "elsewhere").mkdir()
    assert re.search("Origin unknown: .*\nText:", cases.inspect(tmp_path / "elsewhere", url, 3))


def test_data_set_of_a_writer(tmp_path):
    with shardsmith.Writer(tmp_path / "out", format="parquet") as writer:
        writer.write({"text": [f"a\n{cases.CONTROLS}", "b" * 20_000], "n": [1, 2]})
    shown = cases.inspect(tmp_path, "out", 0, 1)
    assert "Origin unknown: the data set was made by shardsmith.Writer" in shown
    assert "text:\n  a\n  \\x1b]0;title\\x07\\x1b[2J\\x9b31m\\r\\u202e\nn: 1" in shown
    assert "10,000 more characters" in shown and "b" * 20_000 in cases.inspect(tmp_path, "out", 1, "--full")
    assert "Choose from 0 to 1" in cases.inspect(tmp_path, "out", 2, ok=False)
    assert "Choose from train" in cases.inspect(tmp_path, "out", "--split", "test", ok=False)
    assert "no manifest.json" in cases.inspect(tmp_path, ".", ok=False)
