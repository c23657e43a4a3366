"""The stored character classes, and the probe that stands in for them."""

import pytest

from shardsmith.tokenizers import library
from shardsmith.tokenizers.bytelevel import known_classes
from shardsmith.tokenizers.bytelevel.probe import character_classes


@pytest.mark.parametrize("lone_digits", [False, True])
def test_another_version_of_the_library_is_probed(monkeypatch, lone_digits):
    stored = character_classes(lone_digits)
    monkeypatch.setattr(library, "VERSION", "99.0.0")
    monkeypatch.setattr(known_classes, "RUNS", "")
    assert character_classes.__wrapped__(lone_digits) == stored
    assert len(stored) == 0x110000
    assert [stored[ord(character)] for character in "\u200d\xe9\xb2\u3000\u01c5\u4e2d\u0301\u20ac"] == [*range(8)]
