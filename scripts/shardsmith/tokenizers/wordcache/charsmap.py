"""The table of a Precompiled normaliser: a trie of UTF-8 keys in darts-clone's double array, and their replacements."""

import base64

import numpy as np

from shardsmith.tokenizers.base import Unsupported


class Charsmap:
    def __init__(self, encoded: str) -> None:
        table = base64.b64decode(encoded)
        end = 4 + int.from_bytes(table[:4], "little")
        if end % 4 or not 8 <= end <= len(table):
            raise Unsupported("the normaliser's table is damaged")
        self._units: list[int] = np.frombuffer(table[4:end], "<u4").tolist()
        self._replacements = table[end:]

    def starts_key(self, character: str) -> bool:
        return self._find(character) is not None

    def replace(self, character: str) -> str:
        """What a character becomes when it is a grapheme by itself."""
        place = self._find(character)
        if place is None or not self._unit(place) & 1 << 8:
            return character
        start = self._unit(self._children(place)) & 0x7FFFFFFF
        return self._replacements[start : self._replacements.find(0, start)].decode(errors="replace")

    def _find(self, character: str) -> int | None:
        place = 0
        for byte in character.encode():
            place = self._children(place) ^ byte
            if self._unit(place) & 0x800000FF != byte:
                return None
        return place

    def _children(self, place: int) -> int:
        unit = self._unit(place)
        return place ^ unit >> 10 << ((unit & 1 << 9) >> 6)

    def _unit(self, place: int) -> int:
        if place >= len(self._units):
            raise Unsupported("the normaliser's table is damaged")
        return self._units[place]
