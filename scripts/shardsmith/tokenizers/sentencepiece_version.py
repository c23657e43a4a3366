"""The version of the installed sentencepiece, as numbers. Its trainer and its choice among ties depend on it."""

import re

from sentencepiece import __version__

VERSION = tuple(map(int, re.findall(r"\d+", __version__)[:3]))
