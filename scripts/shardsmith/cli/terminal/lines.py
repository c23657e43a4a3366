"""Progress for a log: a line when a rule ends, and now and then one for each that is under way."""

import sys

from shardsmith.cli.terminal.progress import RuleProgress
from shardsmith.core import wording
from shardsmith.core.wording import counted

_FIRST_GAP, _LONGEST_GAP = 5, 60


class Lines:
    def __init__(self, now: float) -> None:
        self._began, self._gap, self._due = now, _FIRST_GAP, now + _FIRST_GAP
        self._ended: set[tuple[str, int]] = set()

    def show(self, rules: list[RuleProgress], now: float) -> None:
        if is_due := now >= self._due:
            self._gap = min(2 * self._gap, _LONGEST_GAP)
            self._due = now + self._gap
        for rule in rules:
            if rule.started is None or (rule.name, rule.jobs) in self._ended:
                continue
            if rule.is_over:
                self._ended.add((rule.name, rule.jobs))
            elif not is_due:
                continue
            figures = [f"{rule.done:,} of {counted(rule.jobs, 'job')}", rule.speed(), rule.timing(now)]
            self.say(f"[{wording.duration(now - self._began)}] {rule.name}: {', '.join(filter(None, figures))}")

    def say(self, text: str) -> None:
        print(wording.printable(text), file=sys.stderr, flush=True)

    def close(self) -> None:
        pass
