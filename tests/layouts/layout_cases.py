"""Builds archives and the files of well-known corpora, and reads a config's documents by running it."""

import argparse
import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from pathlib import Path

import pyarrow as pa
import zstandard
from PIL import Image
from stage_runs import build, records
from warcio.warcwriter import WARCWriter

import runs
from shardsmith.cli.commands import init
from shardsmith.pipeline import config_warnings
from shardsmith.pipeline.config import read, validate
from shardsmith.pipeline.planning import Plan

TEXTS = runs.texts(40)
LINES = runs.texts(12, lines=1)
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda content: lzma.compress(content, preset=0),
    "zst": zstandard.compress,
    "lz4": lambda content: pa.compress(content, "lz4", asbytes=True),
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def put(files, folder="data"):
    for name, content in files.items():
        runs.write(Path(folder, name), as_bytes(content))


def tar(files, compression=None):
    """A value may be a `TarInfo`, for a link."""
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w") as archive:
        for name, content in files.items():
            info = content if isinstance(content, tarfile.TarInfo) else tarfile.TarInfo()
            content = b"" if info is content else as_bytes(content)
            info.name, info.size = name, len(content)
            archive.addfile(info, io.BytesIO(content))
    return COMPRESSORS[compression](sink.getvalue()) if compression else sink.getvalue()


def link(target, kind=tarfile.SYMTYPE):
    info = tarfile.TarInfo()
    info.type, info.linkname = kind, target
    return info


def zipped(files, method=zipfile.ZIP_DEFLATED):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return sink.getvalue()


def png(shade):
    Image.new("L", (4, 4), shade).save(sink := io.BytesIO(), "png")
    return sink.getvalue()


def wet(pages, kind="conversion", packed=True):
    writer = WARCWriter(sink := io.BytesIO(), gzip=packed)
    writer.write_record(writer.create_warcinfo_record("a.wet", {"description": "made up"}))
    for number, page in enumerate(pages):
        payload = io.BytesIO(page.encode() if isinstance(page, str) else page)
        record = writer.create_warc_record(f"http://example.org/{number}", kind, payload, len(payload.getvalue()))
        writer.write_record(record)
    return sink.getvalue()


def wiki(articles):
    tag = '<doc id="{0}" url="https://example.org/?curid={0}" title="The "{0}" &amp; co">\n{1}\n\n</doc>\n'
    return "".join(tag.format(number, text) for number, text in enumerate(articles)).encode()


def rows(**config):
    """By split, the records of a run without a tokenizer."""
    build(**{"tokenizer": "none", **config})
    return {split: records(split) for split in runs.manifest(Path(config.get("output", "results")))["splits"]}


def column(name="text", **config):
    return {split: [row[name] for row in own] for split, own in rows(**config).items()}


def warnings(**config):
    plan = Plan(validate({"input": "data", "tokenizer": "none", "formats": ["parquet"], **config}))
    return "\n".join(config_warnings.warnings(plan))


def proposed(path="data", *options):
    assert init.main(argparse.ArgumentParser(), [path, "-o", "mine.yaml", "--force", *options])
    return read(Path("mine.yaml")) | {"output": "results"}
