"""The stored character classes, and the probe that stands in for them."""

import pytest

from shardsmith.tokenizers import library
from shardsmith.tokenizers.bytelevel import known_classes
from shardsmith.tokenizers.bytelevel.classes import character_classes


@pytest.mark.parametrize("lone_digits", [False, True])
def test_another_version_of_the_library_is_probed(monkeypatch, lone_digits):
    stored = character_classes(lone_digits)
    monkeypatch.setattr(library, "VERSION", "99.0.0")
    monkeypatch.setattr(known_classes, "RUNS", "")
    assert character_classes.__wrapped__(lone_digits) == stored
    assert len(stored) == 0x110000
    assert [stored[ord(character)] for character in "\U0001fae8\u4e2d\xb2\u3000"] == [0, 1, 2, 3]
