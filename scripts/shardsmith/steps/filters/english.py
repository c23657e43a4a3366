"""What the word splitter knows of English: the words that its rules for punctuation would split wrongly.

Most of them are split as spaCy splits them, since the filters' thresholds were tuned on its words.
"""

from collections.abc import Iterator
from itertools import product
from string import ascii_lowercase

UNITS = """% $ £ € ¥ nm µm mm cm dm m km m² m³ km² ha in ft yd µg mg g kg t lb oz m/s km/h mph Pa hPa mbar
K M G T kb KB mb MB gb GB tb TB""".split()
"""These are words of their own after a digit."""

_ABBREVIATIONS = """a.m. p.m. e.g. E.g. i.e. I.e. vs. co. Co. Corp. Inc. Ltd. Bros. Mr. Mrs. Ms. Messrs. Dr. Prof. Jr.
St. Mt. Rev. Gen. Gov. Rep. Sen. Adm. Ph.D. Jan. Feb. Mar. Apr. Jun. Jul. Aug. Sep. Sept. Oct. Nov. Dec. D.C. N.Y.
N.J. N.C. S.C. Calif. Fla. Ga. Ill. Mass. Mich. Pa. Va. Wash.""".split()
_OTHERS = """and/or w/o C++ 's 'S 'd 're 'll 'em 'cause '' :) :-) :( :-( ;) ;-) :D :P :/ ): (: =) <3 ^_^""".split()
_PRONOUNS = "i you he she it we they who what when where why how there that this these those".split()
_NEGATED = "ai are ca could did do does had has have is may might must need ought sha should was were wo would".split()
_OTHER_WORDS = "ill its hell shell shed were well whore".split()
"""Without its apostrophe, a contraction may spell one of these."""


def exceptions() -> Iterator[list[str]]:
    """Yield the words of each stretch of text that is an exception."""
    for word in (*_ABBREVIATIONS, *_OTHERS, *(f"{letter}." for letter in ascii_lowercase)):
        yield from ([word], [word.replace("'", "’")])
    for (first, second), apostrophe in product(_contractions(), ("'", "’", "")):
        second = second.replace("'", apostrophe)
        if first + second not in _OTHER_WORDS:
            yield from ([first, second], [first.title(), second])


def _contractions() -> Iterator[tuple[str, str]]:
    yield from product(_PRONOUNS, ("'ll", "'d"))
    yield from product("you we they who what where how there".split(), ("'re", "'ve"))
    yield from product("he she who what where how there that".split(), ["'s"])
    yield from product("i could might must should would".split(), ["'ve"])
    yield from product(_NEGATED, ["n't"])
    yield from (("i", "'m"), ("can", "not"), ("gon", "na"), ("got", "ta"))
