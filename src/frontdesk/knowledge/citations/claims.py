"""Finds where a text says that something has been done, by the grammar in `claims.toml` or else by meaning."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from frontdesk.knowledge.citations.claim_meanings import (
    Deed,
    classifier,
    deed_meant,
    might_mean_deed,
    words_of,
)

_REACH = 100
"""How far from a verb its subject or a condition is looked for, in characters."""
_CLAUSE = re.compile(r"[,;:]\s|[—–]|\s-\s|\b(?:but|so|pero|así que|tapi|tetapi|jadi|mais)\b|(?=¿)")
_ASIDE = re.compile(
    r", [^,]{1,40}(?:, [^,]{1,40})?,(?= (?:is|are|has|have|was|está|quedó|ha|fue|sudah|telah) )"
)
_COMMON = frozenset({"the", "our", "you", "your", "its", "their", "for", "para"})
_CONDITION = re.compile(
    r"\W*(?:if|once|when|after|as soon as|si|cuando|en cuanto|una vez|kalau|kalo|jika|bila|setelah|begitu)\b"
)
_AND = re.compile(r"\b(?:and|y|dan|et) (?:also |también |juga )?(?:l[aeo]s? |te )?$")


@dataclass(frozen=True)
class Claim:
    deed: Deed
    verb: str
    """Or the whole clause, if it is a claim by its meaning."""
    own: bool
    """Whether the writer says that it did this itself."""


class _Language:
    def __init__(self, table: dict[str, Any]) -> None:
        self.deeds: dict[str, Deed] = {
            form.replace("_", " "): deed
            for deed, verbs in table["verbs"].items()
            for verb in verbs.split()
            for form in _forms(verb, table)
        }
        # The longest word of a phrase is usually the least common one.
        rarest = (max(sorted(words_of(form) - _COMMON), key=len) for form in self.deeds)
        self._verb_signs, self._signs = frozenset(rarest), frozenset(table["signs"].split())
        self._any_verb, self._harmless = re.compile(table["any_verb"]), frozenset(table["harmless"].split())
        self._own, self._done, self._state = (re.compile(table[name]) for name in ("own", "done", "state"))
        self.participle = re.compile(table["participle"])
        self._unless, self._general, self._delivery = (
            frozenset(table[name].split()) for name in ("unless", "general", "delivery")
        )

    def might_claim(self, text: str, words: frozenset[str]) -> bool:
        if not words.isdisjoint(self._verb_signs):
            return True
        return not words.isdisjoint(self._signs) and bool(self._any_verb.search(text))

    def verbs(self, text: str) -> Iterator[tuple[str, int]]:
        """Each verb, and where it starts."""
        words = list(re.finditer(r"[^\W\d_]+(?:-[^\W\d_]+)?", text))
        for at, word in enumerate(words):
            phrases = (text[word.start() : last.end()] for last in reversed(words[at : at + 3]))
            verb = next((each for each in phrases if each in self.deeds), None)
            if verb and verb not in self._harmless:
                yield verb, word.start()

    def denies(self, before: str) -> bool:
        return not self._unless.isdisjoint(re.findall(r"\w+", before.replace("n't", " not")))

    def claims(self, clause: str) -> Iterator[Claim]:
        yield from (listed := list(self._listed(clause)))
        if not listed:
            yield from self._unlisted(clause)

    def _unlisted(self, clause: str) -> Iterator[Claim]:
        for found in self._any_verb.finditer(clause):
            verb, own = found["own"] or found["other"], bool(found["own"])
            if not (verb in self._harmless or verb in self.deeds or self.denies(clause[: found.end()])):
                yield Claim("changed", verb, own)

    def _listed(self, clause: str) -> Iterator[Claim]:
        claim = None
        for verb, start in self.verbs(clause):
            before, after = clause[max(start - _REACH, 0) : start], clause[start : start + _REACH]
            own = _leads_to(self._own, clause, start)
            if self.denies(" ".join(before.split()[-4:]) if own else before):
                continue
            if claim and _AND.search(before):  # "I saved it and emailed you."
                own = claim.own
            elif not (own or self._is_state(verb, clause, start) or _leads_to(self._done, clause, start)):
                continue
            deed = self.deeds[verb]
            if deed == "told" and self._delivery & words_of(after if own else clause):
                deed = "outside"
            yield (claim := Claim(deed, verb, own))

    def _is_state(self, verb: str, clause: str, start: int) -> bool:
        rest = words_of(clause[start + len(verb) : start + _REACH])
        # "Your card is charged at pickup" is how things work. "Your card is charged" has happened.
        is_event = (
            self.deeds[verb] in ("told", "outside") and " " not in verb and self.participle.search(verb)
        )
        is_rule = (is_event and rest) or not self._general.isdisjoint(rest)
        return not is_rule and _leads_to(self._state, clause, start)


def might_hold_claims(text: str, words: frozenset[str]) -> bool:
    """A quick look, which most replies fail. `words` are those of `text`."""
    text = _simple(text)
    return might_mean_deed(text, words) or any(each.might_claim(text, words) for each in _languages())


def find_claims(sentence: str) -> Iterator[Claim]:
    """Questions, denials, conditions and promises claim nothing."""
    text = _simple(sentence)
    clauses, words = _CLAUSE.split(_ASIDE.sub("", text)), words_of(text)
    languages = [each for each in _languages() if each.might_claim(text, words)]
    is_conditional = False
    for clause in map(str.strip, clauses[:-1] if re.search(r"\?\W*$", text) else clauses):
        yield from (found := [claim for each in languages for claim in each.claims(clause)])
        is_conditional = is_conditional or bool(_CONDITION.match(clause))
        if not (found or is_conditional) and (deed := deed_meant(clause)):
            yield Claim(deed, clause.rstrip(".!"), own=False)


def deeds_named(text: str) -> set[Deed]:
    """Those that a text gives as done in so few words as a record's status or a tool's result does."""
    return {
        language.deeds[verb]
        for clause in re.split(r'[\n.,;"]', text.lower())
        for language in _languages()
        for verb, start in language.verbs(clause)
        if language.participle.search(verb) and not language.denies(clause[:start])
    }


def prepare() -> None:
    """Do what the first reply would otherwise wait for."""
    might_hold_claims("", frozenset())
    classifier()


def _simple(text: str) -> str:
    return text.lower().replace("’", "'").replace("*", "")


def _leads_to(pattern: re.Pattern[str], clause: str, start: int) -> bool:
    matches = (pattern.match(clause, at) for at in range(max(start - _REACH, 0), start + 1))
    return any(found and found.end() == start for found in matches)


def _forms(verb: str, table: dict[str, Any]) -> list[str]:
    if affixes := table.get("affixes"):
        befores, afters = (["", *affixes[side].split()] for side in ("before", "after"))
        return [f"{before}{verb}{after}" for before in befores for after in afters]
    endings = table.get("endings", {}).get(verb[-2:])
    return [verb[:-2] + ending for ending in endings.split()] if endings else [verb]


@cache
def _languages() -> list[_Language]:
    tables = tomllib.loads(files(__package__).joinpath("claims.toml").read_text("utf-8"))
    return [_Language(table) for table in tables.values()]
