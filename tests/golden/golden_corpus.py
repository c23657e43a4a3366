"""The input files of the golden runs that curate, mix and fine-tune. Add files rather than edit them."""

import gzip
import io
import json
import random
import tarfile
import zipfile

from golden_inputs import documents, jsonl, texts

WORDS = """ferry leaves harbour returns gulls bread morning weather holds island market captain engine rope ticket
window garden letter river winter summer bridge village candle orchard teacher station lantern meadow basket
carries follows crosses watches paints mends opens counts gathers remembers quiet narrow yellow distant early""".split()
LINKS = ["the", "of", "and", "with", "that", "to"]
TEMPLATE = """{% if tools %}<|im_start|>system
{{ tools|tojson }}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls %}{{ call.function|tojson }}{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
TRANSFORM = """import pyarrow.compute as pc


def tidy(batch):
    batch = batch.filter(pc.not_equal(batch["meta"].field("site"), "site 3"))
    batch = batch.append_column("size", pc.utf8_length(batch["text"]).cast("int64"))
    return batch.set_column(batch.schema.get_field_index("text"), "text", pc.utf8_upper(batch["text"]))
"""


def sentences(seed, count):
    chance = random.Random(seed)

    def some(words, count):
        return [words[int(chance.random() * len(words))] for _ in range(count)]

    return [" ".join([*some(WORDS, 5), *some(LINKS, 1), *some(WORDS, 6)]).capitalize() + "." for _ in range(count)]


def prose(seed, lines=12):
    """Return a document that passes every filter."""
    return "\n".join(sentences(seed, lines))


def pages():
    """Good pages, some that each filter drops or edits, near-copies, and pages that quote a test item."""
    good = [prose(seed) for seed in range(100, 150)]
    bad = [
        "Too short to be a page.",
        "\n".join(sentences(1, 1) * 12),
        prose(2) + "\nLorem ipsum dolor sit amet.",
        prose(3) + "\nvar a = {b: 1};",
        prose(4).replace(".", ""),
        prose(5).replace("\n", "...\n"),
        prose(6, 60),
    ]
    edited = [prose(7) + "\nHome\nPlease enable JavaScript to go on.", prose(8).replace(".\n", ".[1]\n")]
    alike = [good[3], good[4].upper(), good[5] + " Read more.", "Shared: " + good[40]]
    quoting = [f"{prose(9)}\n{' '.join(sentences(200, 2))}", f"{sentences(300, 1)[0]}\n{prose(10)}"]
    return {
        "pages.jsonl": documents([*good[:25], *bad, *edited, *quoting, *good[25:], *alike]),
        "more-pages.jsonl": documents([*(prose(seed) for seed in range(150, 160)), good[7] + " The end."]),
        "evals/long.jsonl": jsonl({"question": " ".join(sentences(seed, 2))} for seed in range(200, 210)),
        "evals/short.txt": "\n".join(sentences(seed, 1)[0] for seed in range(300, 305)).encode(),
        "tidy.py": TRANSFORM.encode(),
    }


def examples():
    def turns(seed):
        return [(place % 2, text) for place, text in enumerate(sentences(seed, 2 + seed % 3 * 2))]

    def chat(seed):
        return {"messages": [{"role": ("user", "assistant")[side], "content": text} for side, text in turns(seed)]}

    def sharegpt(seed):
        return {"conversations": [{"from": ("human", "gpt")[side], "value": text} for side, text in turns(seed)]}

    call = {"type": "function", "function": {"name": "tide", "arguments": {"port": "Oban"}}}
    with_tools = {
        "messages": [
            {"role": "user", "content": "When is high water?"},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "content": "09:12"},
            {"role": "assistant", "content": "At twelve past nine."},
        ],
        "tools": [{"type": "function", "function": {"name": "tide", "parameters": {"type": "object"}}}],
    }
    answers = [dict(zip(["question", "good", "bad"], sentences(seed, 3), strict=True)) for seed in range(500, 530)]
    return {
        "chats.jsonl": jsonl([*map(chat, range(400, 450)), with_tools, chat(401)]),
        "sharegpt.json": json.dumps(list(map(sharegpt, range(445, 460)))).encode(),
        "answers.jsonl": jsonl(answers),
        "models/chat.jinja": TEMPLATE.encode(),
    }


def chat_model(byte_level):
    """Return the byte-level tokenizer with the control tokens of the template."""
    model = json.loads(byte_level)
    last = model["added_tokens"][-1]
    for number, token in enumerate(["<|im_start|>", "<|im_end|>"], last["id"] + 1):
        model["added_tokens"].append(last | {"id": number, "content": token})
    return {"models/chat.json": json.dumps(model).encode()}


def tar(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return content.getvalue()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return content.getvalue()


def wet(pages):
    def record(number, text):
        head = f"WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: http://example.org/{number}\r\n"
        head += "WARC-Date: 2024-01-31T00:00:00Z\r\nContent-Type: text/plain\r\n"
        return f"{head}Content-Length: {len(text.encode())}\r\n\r\n{text}\r\n\r\n".encode()

    return b"".join(record(number, text) for number, text in enumerate(pages))


def archives():
    def files(folder, seed, count):
        return {f"{folder}/{n:02}.txt": text.encode() for n, text in enumerate(texts(seed, count, lines=9))}

    articles = (f'<doc id="{n}" url="u" title="T{n}">\nT{n}\n\n{text}\n</doc>\n' for n, text in enumerate(texts(45, 5)))
    samples = {
        f"{n:03}.{suffix}": value
        for n, text in enumerate(texts(46, 12))
        for suffix, value in [("cls", b"%d" % (n % 3)), ("pgm", b"P5 1 1 255\n%c" % n), ("txt", text.encode())]
    }
    return {
        "packed/books.zip": zipped(files("train", 40, 30) | files("validation", 41, 3)),
        "packed/notes.tar.gz": gzip.compress(tar(dict(reversed(files("notes", 42, 8).items())))),
        "packed/nested.tar": tar({"inner.zip": zipped({"a.jsonl": documents(texts(43, 6))})}),
        "packed/crawl.warc.wet.gz": gzip.compress(wet(texts(44, 6))),
        "packed/wiki_00": "".join(articles).encode(),
        "samples.tar": tar(samples),
    }


def write_all(folder):
    """Call this after `golden_inputs.write_all`, which brings the models."""
    files = pages() | examples() | archives() | chat_model((folder / "models/byte-level.json").read_bytes())
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
