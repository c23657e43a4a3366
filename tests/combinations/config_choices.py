"""The choices that make a config and its inputs, and which of them do not go together."""

from dataclasses import dataclass, field

import combination_inputs as made_up
from config_reference import BAD

KINDS = ["text", "chat", "prompt", "text set", "chat set"]
"""A set is a data set that an earlier run made of such records."""
SETTINGS = {
    "tokenizer": {
        "sp.model": {"tokenizer": "../models/sp.model"},
        "tokenizer.json": {"tokenizer": "../models/bpe/tokenizer.json"},
        "bpe": {"tokenizer": {"train": "bpe", "vocab_size": 380, "special_tokens": made_up.CHAT_TOKENS}},
        "byte-bpe": {"tokenizer": {"train": "byte-bpe", "vocab_size": 360, "special_tokens": made_up.SPECIAL_TOKENS}},
        "none": {"tokenizer": "none"},
    },
    "engine": {"-": {}, "reference": {"engine": "reference"}},
    "bos": {"-": {}, "true": {"bos": True}},
    "eos": {"-": {}, "false": {"eos": False}},
    "newline": {"-": {}, "end": {"newline": "<|end|>"}},
    "parse_special_tokens": {"-": {}, "true": {"parse_special_tokens": True}},
    "limit": {"-": {}, "some": {"limit": 27}},
    "steps": {"-": {}, "plugin": {"plugins": ["house.py"], "steps": ["sevens", "nines"]}},
    "where": {"-": {}, "score": {"where": "score >= 1"}},
    "transform": {"-": {}, "tidy": {"transform": "tidy.py:tidy"}},
    "text": {"-": {}, "pattern": {"text": "{title} {text}"}},
    "filters": {
        "-": {},
        "length": {"filters": [{"length": {"min_chars": 210}}]},
        "c4": {"filters": [{"c4": {"min_sentences": 4}}]},
    },
    "keep": {"-": {}, "id": {"keep": ["id"]}, "text": {"keep": ["text"]}, "link": {"keep": {"link": "meta.url"}}},
    "max_length": {"-": {}, "drop": {"max_length": 190}, "truncate": {"max_length": 60, "overlong": "truncate"}},
    "decontaminate": {"-": {}, "items": {"decontaminate": [{"path": "items.jsonl", "text": "question"}]}},
    "dedup": {"-": {}, "exact": {"dedup": True}, "near": {"dedup": "near"}},
    "validation": {"-": {}, "share": {"validation": 0.25}},
    "rows": {
        "-": {},
        "default": {"sequence_length": 200},
        "concat": {"sequence_length": 200, "packing": "concat"},
        "pad": {"sequence_length": 200, "packing": "pad"},
        "best-fit": {"sequence_length": 200, "packing": "best-fit"},
    },
    "columns": {
        "-": {},
        "labels": {"columns": {"ids": "input_ids", "labels": "labels"}},
        "lengths": {"columns": ["input_ids", "labels", "attention_mask", "seq_lengths"]},
        "masks": {"columns": ["tokens", "loss_mask", "position_ids", "special_tokens_mask", "token_type_ids"]},
        "fields": {"columns": {"number": "id", "link": "meta.url"}},
    },
    "shuffle": {"-": {}, "false": {"shuffle": False}, "true": {"shuffle": True}, "seed": {"shuffle": 7}},
    "formats": {  # The first of each list is never merged, so its index tells where the parts end.
        "parquet": {"formats": ["parquet", "arrow", "jsonl"]},
        "npz": {"formats": ["npz"]},
        "maps": {"formats": ["webdataset", "lmdb"]},
        "streams": {"formats": ["mds", "litdata"]},
        "flat": {"formats": ["llmc", "megatron", "nanogpt", "olmo", "nanotron"]},
    },
    "options": {
        "-": {},
        "set": {
            "npz": {"compress": True},
            "lmdb": {"merge": True},
            "mds": {"compression": "zstd"},
            "litdata": {"compression": "zstd"},
            "megatron": {"merge": True},
            "jsonl": {"compression": "gzip"},
        },
    },
    "on_error": {"-": {}, "skip": {"on_error": "skip"}},
    "shard_size": {"-": {}, "small": {"shard_size": "16kB"}},
}
"""For each factor, the top-level keys that each of its values sets."""
FACTORS = {
    "first": KINDS,
    "second": [*KINDS, "-"],
    "files": ["jsonl", "jsonl.gz", "parquet"],
    "splits": ["-", "files", "source"],  # Files that are named for splits, or a last source with `split`.
    "own": ["-", "keys"],  # The first source has its own limit, steps, where, transform and filters.
    "sets": ["fields", "plain", "other"],  # See `_keys_of_data_set`.
    "mixture": ["-", "weights", "zero", "repeats", "budget"],
    **{name: list(values) for name, values in SETTINGS.items()},
}


def _but(name, *values):
    return [value for value in FACTORS[name] if value not in values]


def _with_a_source(kinds, **others):
    return [{"first": kinds, **others}, {"second": kinds, **others}]


EXAMPLES = ["chat", "prompt", "chat set"]
SEVERAL = ["default", "concat", "best-fit"]
"""The rows that can hold several documents."""
REFUSED = [
    *_with_a_source(["chat", "prompt"], tokenizer=["none"]),
    *_with_a_source(["chat", "prompt"], filters=["c4"], own=["-"]),
    *_with_a_source(["text set", "chat set"], tokenizer=["bpe", "byte-bpe"]),
    *_with_a_source(["chat", "prompt"], newline=["end"]),
    *_with_a_source(EXAMPLES, formats=["flat"]),
    *_with_a_source(EXAMPLES, formats=["npz"], rows=["-"]),
    *({"tokenizer": ["none"], key: _but(key, "-")} for key in ("bos", "newline", "keep", "max_length")),
    {"tokenizer": ["none"], "mixture": _but("mixture", "-", "zero"), "columns": ["fields"]},
    {"tokenizer": ["none"], "formats": ["flat", "npz"], "columns": ["-", "fields"]},
    {"tokenizer": ["none"], "text": ["pattern"], "filters": ["c4"], "own": ["-"]},
    {"tokenizer": ["none"], "columns": ["labels"], "rows": ["-"]},
    {"tokenizer": _but("tokenizer", "none"), "columns": ["fields"]},
    {"columns": ["lengths", "masks"], "rows": ["-"]},
    {"columns": ["fields"], "rows": _but("rows", "-")},
    {"formats": ["flat"], "keep": _but("keep", "-")},
    {"formats": ["flat"], "columns": _but("columns", "-")},
    {"formats": ["npz"], "keep": ["text", "link"]},
    {"formats": ["npz"], "keep": ["id"], "rows": _but("rows", "pad")},
    {"formats": ["npz"], "columns": ["lengths"]},
    {"formats": ["npz"], "columns": ["labels"], "rows": ["-"]},
    {"formats": ["streams"], "keep": ["text", "link"], "rows": SEVERAL},
    {"formats": ["streams"], "tokenizer": ["none"], "columns": ["-"]},
]
"""What is an error, by the manual."""
POINTLESS = [
    {"first": ["text", "chat", "prompt"], "second": ["text", "chat", "prompt", "-"], "sets": ["plain", "other"]},
    {"sets": ["plain", "other"], "tokenizer": ["none"]},
    {"sets": ["plain"], "where": ["score"]},
    {"sets": ["plain"], "steps": ["plugin"]},
    {"sets": ["plain"], "own": ["keys"]},
    {"sets": ["plain"], "keep": ["id", "link"]},
    {"second": ["-"], "mixture": ["weights", "zero", "repeats"]},
    # A data set has the field `text` only where a filter or the transform needs it.
    *_with_a_source(["text set", "chat set"], keep=["text"], filters=["-"], transform=["-"]),
    {"first": ["text set", "chat set"], "keep": ["text"], "own": ["keys"]},
    # Without a tokenizer, records have no text if `text` is the default and `columns` leaves that field out.
    *(
        {"tokenizer": ["none"], "text": ["-"], "columns": _but("columns", "-"), key: _but(key, "-")}
        for key in ("filters", "decontaminate", "dedup", "validation")
    ),
    {"tokenizer": ["none"], "eos": ["false"]},
    {"tokenizer": ["none"], "engine": ["reference"]},
    {"tokenizer": ["none"], "columns": ["masks"]},
    *_with_a_source(["chat set"], tokenizer=["none"]),
    *_with_a_source(["text set"], tokenizer=["none"], rows=_but("rows", "-")),
    *_with_a_source(["text set", "chat set"], newline=["end"]),
    {"tokenizer": ["none"], "parse_special_tokens": ["true"]},
    {"tokenizer": ["none"], "mixture": ["zero"], "columns": ["fields"]},
    *_with_a_source(EXAMPLES, filters=["c4"]),
    {"tokenizer": ["none"], "text": ["pattern"], "filters": ["c4"]},
    *_with_a_source(EXAMPLES, formats=["npz"], columns=["-"], rows=SEVERAL),
]
"""What has no meaning, or is an error only for some inputs."""


@dataclass
class Job:
    config: dict
    inputs: dict = field(default_factory=dict)
    """By the paths in the config, the records of each split; or the Job that makes a data set there."""
    files: dict = field(default_factory=dict)
    """By their paths, the bytes of all files that the job and those before it read."""
    starts: dict = field(default_factory=dict)
    """By the path of a file of records, its split and the number of records in earlier files of that split."""


def job_of(choices, seed):
    job = Job({"input": []})
    for name, values in SETTINGS.items():
        job.config |= values[choices[name]]
    if choices["tokenizer"] == "none" and choices["rows"] != "-":
        job.config["pad_id"] = 3
    job.inputs["items.jsonl"] = {"train": made_up.evaluation_items(seed)}
    job.files["items.jsonl"] = made_up.file_of(made_up.evaluation_items(seed), "jsonl")
    job.files["house.py"] = made_up.PLUGIN.encode()
    job.files |= {"tidy.py": made_up.TRANSFORM.encode(), "chat.jinja": made_up.TEMPLATE.encode()}

    sizes = {"test": [6], "train": [24, 16], "validation": [8]} if choices["splits"] == "files" else {"train": [24, 16]}
    for name in "first", "second":
        if choices[name] != "-":
            job.config["input"].append(_source(job, choices, seed, name, choices[name], sizes))
    first, second = job.config["input"][0], job.config["input"][-1]
    if choices["own"] == "keys":
        first |= {"limit": 33, "where": "score != 3", "transform": None, "filters": []}
        first["steps"] = [{"where": "score != 5"}]
        if "chat" in first:
            first["chat"]["train_on"] = "last"
    if choices["mixture"] == "budget":
        job.config["token_budget"] = 500
    elif choices["mixture"] != "-":
        first["weight"], second["weight"] = {"weights": (2, 1), "zero": (0, 1), "repeats": (5, 1)}[choices["mixture"]]
        if choices["mixture"] == "repeats":
            first["max_repeats"] = 3
    if choices["splits"] == "source":
        kind = choices["second" if choices["mixture"] == "zero" else "first"].removesuffix(" set")
        third = _source(job, choices, seed, "third", kind, {"train": [12]})
        job.config["input"].append(third | {"split": "validation"} | ({"weight": 0} if "weight" in first else {}))
    return job


def _source(job, choices, seed, name, kind, sizes):
    """Add its inputs to the job, and return its entry in `input`."""
    source = {"path": name, "name": name}
    if kind.endswith(" set"):
        earlier = Job({"output": name, **_keys_of_data_set(job.config, choices["sets"], kind)}, files=job.files)
        clean = {**choices, "on_error": "-", "files": "jsonl"}
        earlier.config["input"] = [_source(earlier, clean, seed, f"raw-{name}", kind.removesuffix(" set"), sizes)]
        job.inputs[name] = earlier
        if job.config["tokenizer"] != "none" and "keep" in earlier.config and choices["formats"] != "parquet":
            job.config.setdefault("keep", None)
        return source
    layout = "sharegpt" if kind == "chat" and name.endswith("second") else kind
    job.inputs[name] = {}
    for split, counts in sizes.items():
        for number, count in enumerate(counts):
            path = f"{name}/{split}-{number}.{choices['files']}"
            records = made_up.records(layout, seed, path.split(".")[0], count, has_nulls=True)
            if choices["on_error"] == "skip" and choices["files"] != "parquet":
                records.insert(count // 2, BAD)
            job.starts[path] = split, len(job.inputs[name].setdefault(split, []))
            job.inputs[name][split] += records
            job.files[path] = made_up.file_of(records, choices["files"])
    keys = {"chat": {"chat": {"template": "chat.jinja"}}, "prompt": {"prompt": "{question}\n", "completion": "answer"}}
    return source | keys.get(kind, {})


def _keys_of_data_set(config, form, kind):
    """The forms: with kept fields; with nothing but ids; or with kept fields, other columns and another format."""
    keys = {
        key: config[key] for key in ("tokenizer", "bos", "eos", "parse_special_tokens", "shard_size") if key in config
    }
    if config["tokenizer"] == "none":
        return keys | {"formats": ["parquet"]}
    if form == "plain":
        return keys | {"formats": ["npz" if kind == "text set" else "mds"]}
    if form == "other":
        keys["columns"] = {"ids": "input_ids", "mask": "loss_mask"}
    return keys | {"keep": ["id", "score", "meta"], "formats": ["lmdb" if form == "other" else "parquet"]}
