"""Seeded damage to good data. For a longer search than the tests', set FUZZ_ROUNDS."""

import os

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
ODD_TEXTS = ["", " ", "\0", "\ud800", "-x", "../..", "~nobody", "%s{0}", "\x1b[2J", "a" * 5000]
ODD = [None, True, -1, 0, 10**30, 1.5, [], {}, [[]], [None], [{}], {"a": {}}, *ODD_TEXTS]


def mutated(dice, value):
    """JSON with one part, at any depth, left out or replaced by something odd."""
    if not (value and isinstance(value, dict | list)) or dice.random() < 0.1:
        return dice.choice(ODD)
    changed = value.copy()
    place = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if dice.random() < 0.15:
        del changed[place]
    else:
        changed[place] = mutated(dice, value[place])
    return changed


def damaged(dice, data):
    """Bytes with a stretch cut off, left out, repeated, zeroed or overwritten."""
    start = dice.randrange(len(data))
    length = dice.choice([1, 1, 4, 50])
    head, stretch, tail = data[:start], data[start : start + length], data[start + length :]
    others = b"", 2 * stretch, bytes(len(stretch)), dice.randbytes(len(stretch))
    return dice.choice([head, *(head + other + tail for other in others)])
