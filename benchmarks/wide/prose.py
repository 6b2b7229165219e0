"""Made-up text, the same on every run."""

import itertools
import random

_SYLLABLES = [first + second for first in "bdgklmnprst" for second in "aeiou"]
WORDS = ["".join(each) for each in itertools.product(_SYLLABLES, repeat=3)][::3]
"""The commonest first. As in real text, that one is in most messages, and most words are in very few."""
random.Random(1).shuffle(WORDS)
_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))

_PARTS = ("filter", "pump", "door seal", "battery", "heating element", "drum", "fan", "valve", "hose", "belt")
_RULES = (
    "The {part} of the {model} must be replaced every {number} months.",
    "A new {part} for the {model} costs ${number}, and fitting is included.",
    "Do not open the {part} of the {model} until it has cooled for {number} minutes.",
    "Owners may return a faulty {model} {part} within {number} days of delivery.",
    "If the {model} shows error {number}, clean the {part} and start it again.",
)


def chatter(dice):
    return " ".join(dice.choices(WORDS, cum_weights=_WEIGHTS, k=dice.randint(3, 25)))


def name(dice):
    return dice.choice(WORDS).title()


def rule(dice):
    """A sentence of an appliance's manual."""
    return dice.choice(_RULES).format(part=dice.choice(_PARTS), model=name(dice), number=dice.randint(2, 99))


def french_rule(dice):
    return f"Il faut remplacer le filtre du {name(dice)} tous les {dice.randint(2, 99)} mois, et le nettoyer souvent."


def sections(dice, count):
    """Each is a heading, and about a passage of text."""
    return [(f"{name(dice)} care", " ".join(rule(dice) for _ in range(4))) for _ in range(count)]


def manual(dice, count):
    return "# Manual\n\n" + "".join(f"## {heading}\n\n{text}\n\n" for heading, text in sections(dice, count))


def question(dice):
    return f"How often must the {dice.choice(_PARTS)} of the {name(dice)} be replaced?"
