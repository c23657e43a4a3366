"""Images of awkward sizes. The compiled filter keeps a flat colour, and agrees with Pillow's."""

from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from shardsmith.steps.image._resize import bicubic

SIDES = [1, 2, 3, 15, 16, 17, 31, 32, 33, 100]


def play(chance: Random, folder: Path) -> str:
    size = [chance.choice(SIDES), chance.choice([*SIDES, 1000, 70_000])]
    chance.shuffle(size)
    new_size = [chance.choice([1, side, chance.randint(1, side)]) for side in size]
    extent = [side - chance.choice([0, 0, 0.125, 0.875]) for side in size]  # as a JPEG's draft leaves it
    colour = chance.randbytes(4)
    assert bicubic(colour * (size[0] * size[1]), size, new_size, extent) == colour * (new_size[0] * new_size[1])

    # These values never overshoot, so it does not matter which pass clips first.
    pixels = np.random.default_rng(chance.getrandbits(32)).integers(96, 160, 4 * size[0] * size[1], np.uint8).tobytes()
    expected = Image.frombytes("CMYK", size, pixels).resize(new_size, Image.Resampling.BICUBIC, (0, 0, *extent))
    found = np.frombuffer(bicubic(pixels, size, new_size, extent), np.uint8)
    assert np.abs(found - np.asarray(expected, int).ravel()).max() <= 2, (size, new_size, extent)
    return "agreed"
