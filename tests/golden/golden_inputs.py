"""The input files of the golden runs. Any change here changes what is pinned, so add files rather than edit them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

SHARD_SIZE = 20_000
WORDS = """the ferry leaves at nine and returns by dusk unless fog holds it in harbour where gulls wait for bread
Crème brûlée costs 7 € or 1200 ¥ Straße, Größe; паром уходит в девять 渡し船は九時に出ます "it's" x[0]+=1 🚢""".split()


def texts(seed, count, lines=3):
    """Distinct documents of about 60 bytes a line. Python keeps the sequence of `random()` in every release."""
    chance = random.Random(seed)

    def line():
        return " ".join(WORDS[int(chance.random() * len(WORDS))] for _ in range(3 + int(chance.random() * 12)))

    return [f"{seed}-{n} " + "\n".join(line() for _ in range(1 + n % lines)) for n in range(count)]


def records(seed, count):
    return [
        {"id": n, "text": text, "score": n / 4 + 0.125, "meta": {"site": f"site {n % 5}"}, "marks": [n] * (1 + n % 3)}
        for n, text in enumerate(texts(seed, count))
    ]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def documents(strings):
    return jsonl({"text": text} for text in strings)


def delimited(rows, delimiter):
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "text", "score"], delimiter=delimiter, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def parquet(table, rows_per_group):
    sink = io.BytesIO()
    pq.write_table(table, sink, row_group_size=rows_per_group, use_dictionary=False, write_statistics=False)
    return sink.getvalue()


def arrow(table, rows_per_batch, new_writer):
    sink = io.BytesIO()
    with new_writer(sink, table.schema) as writer:
        writer.write_table(table, rows_per_batch)
    return sink.getvalue()


def table(seed, count):
    return pa.Table.from_pylist(records(seed, count))


def plain_text():
    return {
        **{f"small/{n:03}.txt": text.encode() for n, text in enumerate(texts(1, 45, lines=20))},
        "small/blank.txt": b" \n",
        "small/dev/a.txt": texts(2, 1)[0].encode(),
        "small/test-0.txt": b"\xef\xbb\xbf" + texts(3, 1)[0].encode(),
        "long.txt": "\n".join(texts(4, 700, lines=1)).encode(),
        "lines.txt": "\r\n".join([*texts(5, 400, lines=1), "", "the last line"]).encode(),
        "paragraphs.txt": "\n\n \n".join(texts(6, 200)).encode(),
        "separated.txt": "\n<|endoftext|>\n".join(texts(7, 180)).encode(),
        "encodings/utf-16.txt": "\n".join(texts(8, 10)).encode("utf-16"),
        "encodings/cp1252.txt": "Crème brûlée costs 7 €\nStraße\n".encode("cp1252"),
    }


def json_files():
    faults = b'{"text": "cut short\n{"body": "no text"}\n{"text": 7}\n{"text": null}\n{"text": "half \\ud83d"}\n'
    long = "\n".join(texts(10, 400, lines=1))
    return {
        "web.jsonl": documents([*texts(11, 200), " ", "Spelt <|endoftext|> and </s>,  \ttoo.\r\n"]),
        "faulty.jsonl": documents(texts(12, 5)) + faults + documents([long, *texts(13, 5)]),
        "nested.jsonl": jsonl({"page": {"body": text}, "text": 1} for text in texts(14, 10)),
        "large.jsonl.gz": gzip.compress(documents(texts(15, 220))),
        "archives/a.jsonl.gz": gzip.compress(documents(texts(16, 4))) + gzip.compress(documents(texts(17, 4))),
        "archives/b.jsonl.zst": zstandard.compress(documents(texts(18, 4))),
        "archives/c.jsonl.bz2": bz2.compress(documents(texts(19, 4))),
        "archives/d.txt.xz": lzma.compress("\n".join(texts(20, 4)).encode()),
        "array.json": json.dumps(records(21, 80), indent=1).encode(),
        "copies/train.jsonl": documents([*texts(11, 30), *texts(22, 40), *texts(22, 10)]),
        "copies/test.jsonl": documents([*texts(23, 10), *texts(22, 3)]),
        "copies/valid.jsonl": documents(texts(24, 10)),
    }


def tables():
    """Row groups and batches are far from SHARD_SIZE, since their exact size depends on the version of Arrow."""
    ids = pa.array([[n * 7 % 300 + k for k in range(8)] for n in range(40)], pa.list_(pa.int32(), 8))
    return {
        "table.csv": delimited(records(30, 200), ",") + b"too,many,cells,here\r\n",
        "table.tsv": delimited([row for row in records(31, 30) if "\n" not in row["text"]], "\t"),
        "table.parquet": parquet(table(32, 160), 80),
        "stream.arrow": arrow(table(33, 160), 80, pa.ipc.new_stream),
        "file.arrow": arrow(table(34, 160), 80, pa.ipc.new_file),
        "records/a.jsonl": jsonl(records(35, 130)),
        "records/b.json": json.dumps([*records(35, 5), *records(36, 10)]).encode(),
        "records/test.parquet": parquet(table(37, 10), 5),
        "arrays.arrow": arrow(pa.table({"ids": ids, "label": [n % 2 == 0 for n in range(40)]}), 16, pa.ipc.new_stream),
    }


def images():
    names = [f"{split}/{label}/{n}.pgm" for split in ("train", "val") for label in ("gull", "ferry") for n in range(4)]
    return {f"images/{name}": b"P5 60 50 255\n" + bytes([n, 255 - n]) * 1500 for n, name in enumerate(names)}


def wordpiece():
    """A tokenizer.json that only its library encodes, with ids that do not fit 16 bits."""
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = [*specials, *(f"[unused{n}]" for n in range(66_000)), *letters, *(f"##{letter}" for letter in letters)]
    pieces += ["the", "ferry", "harbour", "паром", "-", "##ing"]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": n, "content": token, "special": True, **flags} for n, token in enumerate(specials)],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": None,
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: n for n, piece in enumerate(pieces)},
        },
    }


def write_all(folder):
    """The files in models/ were trained on `texts`, and are kept so that no trainer's version has a say."""
    shutil.copytree(Path(__file__).parent / "models", folder / "models")
    (folder / "models/wordpiece.json").write_text(json.dumps(wordpiece()))
    for name, content in (plain_text() | json_files() | tables() | images()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
