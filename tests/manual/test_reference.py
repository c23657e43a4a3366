"""The committed references are what the code gives."""

import runpy

import runs

FOLDER = runs.ROOT / "docs/reference"


def test_the_references_are_up_to_date():
    generator = runpy.run_path(str(FOLDER / "generate.py"))
    stale = [name for name, text in generator["pages"]().items() if (FOLDER / name).read_text() != text]
    assert not stale, f"The code has changed. Run `{generator['COMMAND']}`."
