import pytest

from shardsmith.core import wording


@pytest.mark.parametrize(
    ("function", "value", "text"),
    [
        (wording.size, 999, "999 B"),
        (wording.size, 999_500, "1 MB"),
        (wording.size, 21_340_000, "21.3 MB"),
        (wording.abbreviated, 1_250_000_000, "1.25B"),
        (wording.percent, 0, "0%"),
        (wording.percent, 1e-9, "<0.01%"),
        (wording.percent, 0.005, "0.50%"),
        (wording.duration, 59.6, "1 min 00 s"),
        (wording.duration, 7500, "2 h 05 min"),
        (wording.elapsed, 1.26, "1.3 s"),
        (wording.elapsed, 125, "2 min 05 s"),
        (wording.printable, "é\t\n\r\x1b\x9b\u202e\udcff", "é\t\n\\r\\x1b\\x9b\\u202e\\udcff"),
        (wording.one_line, "a\tb\n", "a\\tb\\n"),
    ],
)
def test_values_are_formatted(function, value, text):
    assert function(value) == text
