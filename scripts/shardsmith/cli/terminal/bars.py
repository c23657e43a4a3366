"""Progress for a terminal: a bar per rule."""

import sys

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from shardsmith.cli.terminal.progress import RuleProgress
from shardsmith.core import wording


class Bars:
    def __init__(self, colour: bool) -> None:
        self._console = Console(file=sys.stderr, no_color=None if colour else True)
        self._live = Live(console=self._console, auto_refresh=False, redirect_stdout=False)
        self._live.start()
        self._console.show_cursor()  # or a run that is killed would leave the shell without one

    def show(self, rules: list[RuleProgress], now: float) -> None:
        figures = [Column(justify="right", no_wrap=True, min_width=width) for width in (5, 10)]
        columns = Column(no_wrap=True), Column(ratio=1), *figures, Column(no_wrap=True, min_width=23)
        table = Table.grid(*columns, padding=(0, 2), expand=True)
        table.width = min(self._console.width, 100)
        for rule in rules:
            is_under_way = rule.started is not None and not rule.is_over
            bar = ProgressBar(1, rule.share, pulse=is_under_way and not rule.share, complete_style="cyan")
            style = "dim" if rule.started is None else ""
            table.add_row(rule.name, bar, f"{rule.done:,}/{rule.jobs:,}", rule.speed(), rule.timing(now), style=style)
        self._live.update(table, refresh=True)

    def say(self, text: str) -> None:
        self._console.print(Text(wording.printable(text)), soft_wrap=True)

    def close(self) -> None:
        self._live.stop()
