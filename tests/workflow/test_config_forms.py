"""A config as people type and save it gives the clean one's result, or a message that names the cause."""

import json

import pytest

import runs
from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline import config, config_file

CLEAN = 'input: data\ntokenizer: sp.model\nseparator: "\\n\\n"\nlmdb:\n  merge: true\nvalidation: 0.01\nshuffle: 12\n'
LEAST = "input: data\ntokenizer: sp.model\n"


def load(folder, content):
    path = folder / "mine.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return config.validate(config.read(path))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "---\n" + CLEAN.replace("\n", "  #note\xa0\n"),
        CLEAN.replace("true", "Yes").replace("0.01", "1e-2").replace("12", '"12"'),
        CLEAN.replace("0.01", "0.010").replace("lmdb:\n  merge: true", "lmdb: {<<: &a {merge: true}}"),
        json.dumps(
            {"input": "data", "tokenizer": "sp.model", "separator": "\n\n", "lmdb": {"merge": True}}
            | {"validation": 0.01, "shuffle": 12},
            indent="\t",
        ),
    ],
)
def test_an_ordinary_form_is_read_as_the_clean_one(tmp_path, content):
    assert load(tmp_path, content) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("output: 2024", "output", "2024"),
        ("output: '2024_01'", "output", "2024_01"),
        ("output: s3://bucket/a@b", "output", "s3://bucket/a@b"),
        ("sequence_length: 2_048", "sequence_length", 2048),
        (r"separator: \newpage", "separator", r"\newpage"),
        ('separator: "“\xa0”"', "separator", "“\xa0”"),
        ("separator: # none", "separator", None),
    ],
)
def test_a_value_is_kept_as_typed(tmp_path, line, key, value):
    assert getattr(load(tmp_path, LEAST + line), key) == value


@pytest.mark.parametrize(
    ("typed", "split"), [("Train", "train"), ("ｔｅｓｔ", "test"), ("DEV", "validation"), ("Extra", "Extra")]
)
def test_a_usual_split_has_one_spelling(tmp_path, typed, split):
    assert load(tmp_path, f"input: {{path: a, split: {typed}}}\ntokenizer: none").input[0].split == split


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("input: other", "line 3: the key 'input' was already given on line 1"),
        ("separator: “<|endoftext|>”", "line 3: curly quotes"),
        ("separator: ###", "line 3: the value starts with #"),
        (r"separator: \n\n", "line 3: a backslash"),
        (r"separator: '\n'", "line 3: a backslash"),
        ("text: body\xa0", "line 3: has a no-break"),
        ("text:\xa0body\neos: true", "line 3: has a no-break"),
        ("lmdb:\n\xa0\xa0merge: true", "line 4: has a no-break"),
        ("lmdb:\n\tmerge: true", "line 4: is not YAML (it has a tab)"),
        ("```", "line 3: has a Markdown code fence"),
        ("text: \x1b", "line 3: is not YAML (it has the character U+001B)"),
        ("output: 2024_01", "line 3: YAML reads 2024_01 as the number 202401"),
        ("output: 1.10", "as the number 1.1"),
        ("output: 12:30", "as the number 750"),
        ("output: 2024-01-31", "`output`: YAML reads this as a date"),
        ("output: 2024-31-01", "line 3: YAML takes this value for a timestamp"),
        ("shuffle: 010", "line 3: YAML reads 010 as 8"),
        ("sequence_length: 32.000", "YAML reads 32.000 as 32.0"),
        ("sequence_length: 1e3", "`sequence_length`: '1e3' will not do"),
        ("sequence_length: yes", "It should be a whole number"),
        ("text: no", "`text`: YAML reads this as false"),
        ("text:", "`text`: has no value"),
        ("eos: [SEP]", "Put quotes around a token"),
        ('output: "a\\0"', "cannot hold a NUL"),
        (r'text: "\U99999999"', "line 3: a backslash starts an escape"),
        ("output: gs://bucket", "neither a folder nor s3://"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, line, message):
    with pytest.raises(ShardsmithError) as caught:
        load(tmp_path, LEAST + line + "\n")
    assert message in str(caught.value)


def laughs(merge):
    levels = (
        f"a{n + 1}: &a{n + 1} " + ("{<<: [%s]}" if merge else "[%s]") % ", ".join([f"*a{n}"] * 9) for n in range(12)
    )
    return "\n".join(["a0: &a0 {x: y}", *levels])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("utf-16"), "line 1: is not UTF-8. Save it as UTF-8"),
        (CLEAN.encode("utf-16-le"), "Save it as UTF-8"),
        ((LEAST + "text: é").encode("cp1252"), "line 3: is not UTF-8"),
        ('{"input": "a", "input": "b"}', "given twice"),
        ("", "holds no keys"),
        (b" " * (config_file.LARGEST + 1), "larger than 16 MiB"),
        ("input: " + "[" * 100_000, "more than 32 levels"),
        ('{"input": ' + "[" * 100_000, "more than 32 levels"),
        (laughs(merge=False), "aliases"),
        (laughs(merge=True), "aliases"),
        ("input: &a [*a]", "aliases"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_that_is_no_config_is_refused(tmp_path, content, message):
    with pytest.raises(ShardsmithError, match=message):
        load(tmp_path, content)


@pytest.mark.parametrize("key", ["input", "output", "tokenizer", "formats", "shuffle"])
@pytest.mark.parametrize(
    "url", ["s3://AKIA:hush/hush@bucket/a", "https://hush@host/a", "s3://b/a?X-Amz-Signature=hush"]
)
def test_credentials_are_refused_and_not_shown(key, url):
    with pytest.raises(ShardsmithError, match="credentials") as caught:
        config.validate({"input": "data", "tokenizer": "none", key: url})
    assert "hush" not in str(caught.value)


def test_plain_snakemake_checks_the_file_too(tmp_path):
    (tmp_path / "mine.yaml").write_text(LEAST + "separator: ###\n")
    run = runs.command(tmp_path, [*runs.SNAKEMAKE, "--configfile", "mine.yaml", "-n"], ok=False)
    assert "mine.yaml, line 3: the value starts with #" in run.last_line
