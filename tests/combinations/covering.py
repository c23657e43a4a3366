"""A greedy covering array: few rows of choices, in which every allowed pair of values meets."""

from itertools import combinations, product


class Space:
    """`factors` has the values of each factor, with the default first.

    A rule, which gives some values of some factors, forbids the rows that have one of those values in each of them.
    """

    def __init__(self, factors, rules):
        self.factors = factors
        self._rules = {name: [rule for rule in rules if name in rule] for name in factors}
        self._bound = {name: set().union(*own) for name, own in self._rules.items()}

    def fits(self, row, name, value):
        """Whether no rule forbids the value, beside those that the row has so far."""
        row = {**row, name: value}
        return not any(all(row.get(own) in values for own, values in rule.items()) for rule in self._rules[name])

    def completed(self, row, order):
        """The row with a value for each factor, or None. `order(row, name, values)` sorts the values to try."""
        choices = {
            name: [value for value in values if self.fits(row, name, value)]
            for name, values in self.factors.items()
            if name not in row
        }
        return self._search(row, choices, order)

    def _search(self, row, choices, order):
        if not choices:
            return row
        # Forced factors and those with many rules come first, so that a dead end shows early.
        name = min(choices, key=lambda own: (len(choices[own]) > 1, -len(self._rules[own])))
        for value in order(row, name, choices[name]):
            wider, bound = {**row, name: value}, self._bound[name]
            left = {
                other: [own for own in values if self.fits(wider, other, own)] if other in bound else values
                for other, values in choices.items()
                if other != name
            }
            if all(left.values()) and (found := self._search(wider, left, order)):
                return found
        return None

    def all_pairs(self):
        values = ([(name, value) for value in values] for name, values in self.factors.items())
        return [frozenset(pair) for one, other in combinations(values, 2) for pair in product(one, other)]

    def simplest(self, given):
        """A row with the given values and otherwise with defaults where they fit, or None if there is none."""
        if not all(self.fits(given, name, value) for name, value in given.items()):
            return None
        return self.completed(given, lambda row, name, values: values)

    def covering(self, chance):
        """Each row starts from a pair that is missing, and takes the values that add the most further pairs."""
        pairs = self.all_pairs()
        chance.shuffle(pairs)
        # The pairs of the largest factors need the most rows, so they come first.
        pairs.sort(key=lambda pair: -min(len(self.factors[name]) for name, _ in pair))
        missing, rows = set(pairs), []

        def by_gain(row, name, values):
            def gain(value):
                return sum(frozenset([(name, value), own]) in missing for own in row.items()) + chance.random()

            return sorted(values, key=gain, reverse=True)

        for pair in pairs:
            if pair in missing and self.simplest(start := dict(sorted(pair))):
                rows.append(self.completed(start, by_gain))
                missing -= pairs_of(rows[-1])
        return [{name: row[name] for name in self.factors} for row in rows]


def pairs_of(row):
    return set(map(frozenset, combinations(row.items(), 2)))
