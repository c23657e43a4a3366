"""The vector code, compiled for 64-bit ARM and run under QEMU, finds what it finds on this machine."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest

import runs
from shardsmith.tokenizers.bytelevel._encoder import SPLIT_PATTERNS, Splitter, word_ends
from shardsmith.tokenizers.bytelevel.classes import classes_for, stored_classes

PACKAGE = runs.ROOT / "scripts/shardsmith"
COMPILER, EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"
PIECES = [*runs.WORDS, *"      \n\n\r\t\x01\x7f'\"\\/<.,!?é\u0301\u3000😀", "'ll", "'S", "12345", "camelCase", "HTTP"]


def build(folder, source, compiler):
    runs.require(shutil.which(COMPILER) and shutil.which(EMULATOR), f"{COMPILER} or {EMULATOR}")
    program = folder / f"{compiler}-program"
    includes = "-I", PACKAGE, "-I", PACKAGE / "tokenizers/kernel"
    subprocess.run([compiler, "-O3", "-static", *includes, Path(__file__).with_name(source), "-o", program], check=True)
    return program


def lines_from(command, data):
    return subprocess.run(list(map(str, command)), input=data, capture_output=True, check=True).stdout.splitlines()


def text_of(chance, stretches):
    """Each stretch draws on a few pieces, so that many windows are all ASCII."""
    return "".join("".join(chance.choices(chance.sample(PIECES, 6), k=chance.randrange(40))) for _ in range(stretches))


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    return build(folder, "words.c", COMPILER), build(folder, "words.c", "cc")


def test_the_compiler_makes_neon_of_the_portable_path(programs):
    code = lines_from(["aarch64-linux-gnu-objdump", "--disassemble", programs[0]], b"")
    ours = re.findall(rb"<(?:main|\w+_portable)[\w.]*>:\n(.*?)\n\n", b"\n".join(code), re.DOTALL)
    assert any(re.search(rb"\bcm(eq|hs|hi)\s+v\d+\.16b", function) for function in ours)


@pytest.mark.parametrize("pattern", SPLIT_PATTERNS)
def test_words(programs, pattern):
    chance = Random(pattern)
    text = text_of(chance, 600).encode() + chance.randbytes(2000)
    # Every seam before a space is a cut, none between small letters is, and the others are drawn.
    seams = bytes(
        1 if right == 32 else 0 if bytes([left, right]).islower() else chance.randrange(2)
        for right in range(256)
        for left in range(256)
    )
    data, rules = classes_for(pattern, stored_classes()) + seams + text, list(map(int, SPLIT_PATTERNS[pattern]))
    arm = lines_from([EMULATOR, programs[0], *rules], data)
    assert len(arm) == 4 and all(len(set(line.split())) > 20 for line in arm)
    assert arm == lines_from([programs[1], *rules], data)
    assert list(map(int, arm[0].split())) == word_ends(Splitter(pattern, stored_classes()), text).cast("I").tolist()


def test_json_lines(tmp_path):
    chance, lines, expected = Random(0), [], []
    for number in range(1500):
        text = text_of(chance, 3)
        line = json.dumps({"title": text[::-1], "text": text}, ensure_ascii=number % 2 == 0).encode()
        if number % 5 == 0:
            place = chance.randrange(len(line))
            line = line[:place] + chance.choice([b"\xff", b"\xed\xa0\x80", b"\xc0\xaf"]) + line[place:]
        lines.append(line + b"\n")
        expected.append(b"not UTF-8" if number % 5 == 0 else text.encode().hex().encode())
    assert lines_from([EMULATOR, build(tmp_path, "json_lines.c", COMPILER)], b"".join(lines)) == expected
