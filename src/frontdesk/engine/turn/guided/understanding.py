"""What a passage gives to a form: the answer to the open question, answers to any other, and corrections."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from frontdesk.core.forms import Form, Question
from frontdesk.core.meanings import MOST_READ, Clause, meant
from frontdesk.core.names import rest_of_address, town_in, with_house_number, with_unit
from frontdesk.core.phrases import words
from frontdesk.core.spans import find_phones
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.guided import answers, choices
from frontdesk.engine.turn.guided.choices import Reading
from frontdesk.engine.turn.guided.listening import Passage, read


@dataclass
class Understood:
    answers: dict[str, Any] = field(default_factory=dict)
    """What is sure, by field. A list or an account is added to what the form has."""
    guesses: list[tuple[str, Any]] = field(default_factory=list)
    """Fields and values to offer, the likeliest first."""
    held: str | None = None
    """Free text that may answer the open question."""
    missed: bool = False
    """Whether words that seemed meant for the open question gave no answer at all."""
    used: list[Clause] = field(default_factory=list)
    named: Question | None = None
    """The field that the person spoke of by its label."""


def understand(
    turn: Turn, form: Form, passage: Passage, waiting: Question | None, *, correcting: bool = False
) -> Understood:
    """With `correcting`, the person was asked what to change. Otherwise only words such as "I meant" say so."""
    asked, said, intake = waiting if passage.in_reply else None, passage.statements(), turn.assistant.intake
    own = intake.pick_out(turn, form, said, asked.name if asked else None) if intake and said else None
    if own is not None:
        return Understood(dict(own), missed=asked is not None and not own, used=said if own else [])
    if fixed := swapped(turn, form, passage.text):
        return Understood(fixed, used=list(passage.clauses))
    for question in form.applicable() if correcting else ():
        if words(passage.text) == words(question.label(turn)):
            return Understood(named=question)
    return _Reader(turn, form, passage, waiting, correcting or passage.apologises).read()


def swapped(turn: Turn, form: Form, text: str) -> dict[str, str]:
    """The name, address or number that "it's 1402, not 1420" puts right."""
    tokens = re.findall(r"\w+", text[:MOST_READ])
    stored = {
        name: getattr(form, name) for name, each in form.questions().items() if each.holds and form.has(name)
    }
    for at in (
        at for at, token in enumerate(tokens) if stored and turn.texts.says(token, "words.instead_of")
    ):
        for length in range(min(3, at, len(tokens) - at - 1), 0, -1):
            right, wrong = tokens[at - length : at], tokens[at + 1 : at + 1 + length]
            alike = right[0].isdecimal() == wrong[0].isdecimal()
            if not alike or turn.texts.contains(" ".join(right + wrong), "words.function"):
                continue
            pattern = re.compile(r"\b" + r"\W+".join(wrong) + r"\b", re.IGNORECASE)
            for name, answer in stored.items():
                if pattern.search(answer):
                    return {name: pattern.sub(" ".join(right), answer, count=1)}
    return {}


class _Reader:
    def __init__(
        self, turn: Turn, form: Form, passage: Passage, waiting: Question | None, correcting: bool
    ) -> None:
        self.turn = turn
        self.form = form
        self.passage = passage
        self.asked = waiting if passage.in_reply else None
        self.unseen = None if passage.in_reply else waiting
        """The open question, if they wrote before they could have seen it."""
        self.correcting = correcting
        self.address = next((each for each in form.questions().values() if each.holds == "address"), None)
        self.result = Understood()

    def read(self) -> Understood:
        result, asked = self.result, self.asked
        self._read_street()
        if result.guesses:  # It is another address, so the rest may be about another place too.
            return result
        self._read_labelled()
        # A bare town could be a name, a county or a number, if one of those was asked for.
        if not asked or asked.fixed_choices or asked.ask.own_words or asked.holds in ("address", "phone"):
            self._read_rest_of_address()
        # Free text would take any words, so it gets those that no other question has taken.
        if asked and not answers.takes_any_words(asked):
            self._read_asked(asked)
        taken = list(result.used)
        for question in self.form.questions().values():
            if question != asked and question.name not in result.answers and not question.ask.attachment:
                self._read_unasked(question, taken)
        if asked and answers.takes_any_words(asked):
            self._read_asked(asked)
        self._read_rest_of_address()
        if self.correcting and not (result.answers or result.guesses or result.held):
            self._read_change()
        result.missed = bool(asked and not result.answers and any(each.tells for each in self._unused()))
        return result

    def _unused(self) -> list[Clause]:
        return [each for each in self.passage.statements() if each not in self.result.used]

    def _take(self, question: Question, reading: Reading) -> None:
        """Store what is sure. Nothing replaces an answer unless it was asked for, or is a correction."""
        name, result, asked = question.name, self.result, question == self.asked
        speaks_for_itself = (
            question.holds or question.ask.own_words or any(each.topic == name for each in reading.clauses)
        )
        if not reading.values or (question == self.unseen and not speaks_for_itself):
            return
        value, stored = (
            tuple(reading.values) if question.several else reading.values[0],
            getattr(self.form, name),
        )
        grows, empty = question.several or question.ask.own_words, not self.form.has(name)
        if reading.sure and (asked or grows or empty or self.correcting):
            result.answers[name] = value
        elif (
            asked
            or (question.holds and (empty or self.correcting))
            or (reading.sure and _differs(question, stored, value))
        ):
            result.guesses += [(name, each) for each in reading.values]
        if reading.sure:
            result.used += reading.clauses

    def _read_asked(self, question: Question) -> None:
        if question.name not in self.result.answers and not question.ask.attachment:
            reading = answers.asked(self.turn, self.form, question, self.passage, self.result.used)
            self.result.held = reading.held
            self._take(question, reading)

    def _read_unasked(self, question: Question, taken: Sequence[Clause]) -> None:
        """`taken` are the clauses that have answered the open question, or were labelled as another's."""
        asked, said = self.asked, self.passage.statements()
        if asked and not self.passage.addresses and len(words(self.passage.text)) <= 2 and not question.holds:
            # A word or two is meant for the open question: "Liberty" is a county, and no insurer.
            said = [] if taken or answers.takes_any_words(asked) else said
        if (
            asked
            and answers.takes_any_words(asked)
            and not (asked.holds or asked.ask.own_words or question.holds)
        ):
            # A date or a colour within free text is part of that text.
            said = [each for each in said if each.topic]
        if (
            asked
            and answers.is_span(asked)
            and answers.is_span(question)
            and len(said) == 1
            and question.holds
        ):
            said = [each for each in said if each not in taken]
        if asked and not asked.ask.own_words and question.fixed_choices:
            # In reply to something else, a clause must be about this question and no other.
            said = [each for each in said if answers.is_only_about(self.turn, question, each)]
        if answers.takes_any_words(question):
            said = [
                each for each in said if each not in (taken if question.ask.own_words else self.result.used)
            ]
            if asked and not answers.takes_any_words(asked) and self.form.has(question.name):
                said = [each for each in said if each.topic == question.name or question.holds]
        reading = answers.unasked(self.turn, self.form, question, self.passage, said) if said else Reading()
        if question.ask.own_words and question.ask.required and reading.sure:
            told = self._whole_sentences(reading.clauses)
            reading = Reading([self.passage.text_of(told)], True, told)
        if not (
            asked
            and reading.values
            and self.result.answers.get(asked.name) == reading.values[0]
            and answers.is_span(question)
        ):
            self._take(question, reading)

    def _whole_sentences(self, told: Sequence[Clause]) -> list[Clause]:
        """With the rest of their sentences, since half of "theirs is gone, mine lost shingles" misleads."""
        whole = list(told)
        for before, clause in pairwise(self.passage.clauses):
            goes_on = before in whole and not self.passage.text[before.end : clause.start].strip(", ")
            other = self.form.questions().get(clause.topic or "")
            free = clause.tells and not clause.asks and clause not in self.result.used
            if (
                goes_on
                and free
                and not find_phones(clause.text)
                and (other is None or other.fixed_choices or other.ask.required)
            ):
                whole.append(clause)
        return whole

    def _read_labelled(self) -> None:
        """In a correction, "the county is Harris" answers that question, whichever is open."""
        turn = self.turn
        for clause in (each for each in self.passage.clauses if not each.asks or each.meaning == "change"):
            named = [each for each in self.form.applicable() if choices.speaks_of(turn, each, clause.text)]
            if len(named) != 1:
                continue
            question = self.result.named = named[0]
            tokens = clause.text.replace(":", " : ").split()
            links = (
                at
                for at, token in enumerate(tokens[:6])
                if token == ":" or turn.texts.says(token, "words.is")
            )
            at = next((at for at in links if choices.speaks_of(turn, question, " ".join(tokens[:at]))), None)
            if (
                at is None
                or not self.correcting
                or question == self.asked
                or question.name in self.result.answers
            ):
                continue
            rest = read(turn, [" ".join(tokens[at + 1 :])], question, in_reply=True)
            if question == self.address and (
                moved := with_house_number(getattr(self.form, question.name) or "", rest.text)
            ):
                self._take(question, Reading([moved], True, [clause]))
                continue
            if (
                reading := answers.asked(turn, self.form, question, rest)
            ).sure and not question.ask.attachment:
                self._take(question, Reading(reading.values, True, [clause]))

    def _read_change(self) -> None:
        """ "Make that a small one" names a choice and not its question. A bare number is only offered."""
        turn, form, named = self.turn, self.form, self.result.named
        said = [each for each in self.passage.clauses if each.meaning == "change" or not each.asks]
        text = self.passage.text_of(said)
        answered = [each for each in form.applicable() if form.has(each.name) and named in (None, each)]
        for question in (each for each in answered if not (each.several or answers.is_number(each))):
            # Where a question has examples, they have had their say.
            by_name = not turn.texts.labelled(question.key("examples"))
            found = choices.named(turn, question, text) if by_name else []
            if others := [each for each in found if each != getattr(form, question.name)]:
                self._take(question, Reading(others, len(others) == 1, said))
        numbers = [each for each in answered if answers.is_number(each)]
        if len(numbers) == 1 and not self.result.answers:
            values = answers.asked(
                turn, form, numbers[0], read(turn, re.findall(r"\d[\d.,]*", text)[-1:])
            ).values
            self.result.guesses += [(numbers[0].name, each) for each in values]

    def _read_street(self) -> None:
        found = self.passage.last_word(self.turn, meant(self.turn, self.passage.text, self.passage.addresses))
        if self.address and found:
            stored, reading = getattr(self.form, self.address.name), answers.one_of(found)
            town = town_in(self.turn, stored) if stored and reading.sure else None
            if town and not town_in(self.turn, reading.values[0]):  # A corrected street is in the same town.
                reading = Reading([f"{reading.values[0]}, {town}"], True)
            self._take(self.address, reading)

    def _read_rest_of_address(self) -> None:
        """A town or a unit that comes after the street, in this message or a later one."""
        name = self.address.name if self.address else ""
        address: str = self.result.answers.get(name) or getattr(self.form, name, None) or ""
        for clause in self._unused() if address else ():
            rest = rest_of_address(self.turn, clause.text)
            if rest and (moved := with_unit(self.turn, address, rest)):
                if moved != address:
                    self._take_unit(name, moved, clause)
                continue
            if not rest or set(words(rest)) <= set(words(address)):
                continue
            old, new = town_in(self.turn, address), town_in(self.turn, rest)
            if old and new and any(map(str.isalpha, old)) == any(map(str.isalpha, new)):
                if not self.correcting:
                    continue
                address = address.removesuffix(old).rstrip(", ")
            self.result.answers[name] = address = f"{address}, {rest}"
            self.result.used.append(clause)
            self.result.held = None

    def _take_unit(self, name: str, address: str, clause: Clause) -> None:
        """Another unit replaces the first in a correction. Otherwise it may be a neighbour's, and is offered."""
        if self.correcting:
            self.result.answers[name] = address
        else:
            self.result.guesses.append((name, address))
        self.result.used.append(clause)


def _differs(question: Question, stored: object, value: object) -> bool:
    """Whether a value is worth offering in place of the stored one."""
    if question.ask.ranked:
        return question.fixed_choices.index(value) > question.fixed_choices.index(stored)
    if question.holds == "phone":
        return re.sub(r"\D", "", str(value))[-10:] != re.sub(r"\D", "", str(stored))[-10:]
    return not set(words(str(value))) <= set(words(str(stored)))
