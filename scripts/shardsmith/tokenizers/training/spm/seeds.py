"""The candidates that unigram training starts from: frequent substrings of the words.

The library would find them by writing out each word as often as it occurs, in 13 times the corpus's memory.
"""

import numpy as np
from numpy.typing import NDArray


def seed_lines(words: list[str], counts: NDArray[np.int64], longest: int, most: int) -> str:
    """Lines of `piece<TAB>count`, for the `most` substrings that cover the most text. No word has a NUL."""
    text = "\0".join(words) + "\0"
    points = np.frombuffer(text.encode("utf-32-le"), "<u4")
    weights = np.repeat(counts, np.fromiter(map(len, words), np.int64, len(words)) + 1)
    # Each round lengthens the substrings at `places` by a character. Equal substrings have equal `names`.
    places = np.flatnonzero(points)
    names = points[places].astype(np.int64)
    found = np.empty((3, 0), np.int64)  # place, length, count
    shorter = found
    floor = 0  # the cover that it takes to be among the best so far
    for length in range(2, longest + 1):
        following = points[places + length - 1]
        places, keys = places[following != 0], (names << 21 | following)[following != 0]
        if not len(places):
            break
        order = np.argsort(keys, kind="stable")
        places, keys = places[order], keys[order]
        is_first = np.append(True, keys[1:] != keys[:-1])
        firsts = np.flatnonzero(is_first)
        totals = np.add.reduceat(weights[places], firsts)
        if length > 2:  # a substring that always goes on in the same way is no use beside the longer one
            parents = keys[firsts] >> 21
            shorter[2, parents[shorter[2, parents] == totals]] = 0
        found = _best(np.hstack([found, shorter]), most)
        if found.shape[1] == most:
            floor = int(found[1, -1] * found[2, -1])
        shorter = np.stack([places[firsts], np.full(len(firsts), length), totals])
        names = np.cumsum(is_first) - 1
        has_hope = ((totals > 1) & (totals * longest >= floor))[names]
        places, names = places[has_hope], names[has_hope]
    found = _best(np.hstack([found, shorter]), most)
    return "".join(f"{text[place : place + length]}\t{count}\n" for place, length, count in found.T.tolist())


def _best(found: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    found = found[:, found[2] > 1]
    return found[:, np.argsort(-found[1] * found[2], kind="stable")[:most]]
