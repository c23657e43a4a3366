"""Prose of any amount, and near-copies of it."""

import re
from functools import cache
from pydoc_data.topics import topics
from random import Random

import runs


@cache
def vocabulary():
    return sorted(set(re.findall(r"\b[a-z]{4,9}\b", " ".join(topics.values()))))


GERMAN = (
    "Die Fähre legt um neun Uhr ab und kehrt vor der Dämmerung zurück, wenn der Nebel sie nicht im Hafen festhält. "
    "An Bord gibt es heißen Tee für alle Gäste, die den Wind auf dem offenen Deck nicht scheuen. Im Winter fährt "
    "das Schiff seltener, weil sich dann kaum jemand auf die Insel verirrt. Wer trotzdem kommt, findet leere Strände "
    "und ein einziges Gasthaus mit warmer Küche."
)


def prose(seed, sentences=12):
    """Passes all filters, and is like that of no other seed."""
    chance = Random(seed)

    def sentence():
        words = chance.choices(vocabulary(), k=12)
        return (
            f"{' '.join(words[:6]).capitalize()} {chance.choice(['of', 'and', 'with', 'the'])} {' '.join(words[6:])}."
        )

    return "\n".join(sentence() for _ in range(sentences))


def changed(text, places):
    words = text.split(" ")
    for place in places:
        words[place] = f"other{place}"
    return " ".join(words)


def as_records(texts):
    return [{"text": text} for text in texts]


def dropped(folder, reason, ok=True):
    return runs.command(folder, [runs.SHARDSMITH[0], "inspect", "results", "--dropped", reason], ok).text.splitlines()
