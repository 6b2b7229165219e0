"""Filling in one form: storing what was understood, saying it back, and asking the next thing."""

import asyncio
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any
from zlib import crc32

from pydantic_core import to_jsonable_python

from frontdesk.core.errors import ToolError
from frontdesk.core.forms import Form, Question
from frontdesk.core.intake import Intake
from frontdesk.core.meanings import Clause
from frontdesk.core.messages import Choice
from frontdesk.core.names import rest_of_address, town_in
from frontdesk.core.phrases import words
from frontdesk.core.state import Step
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.guided import buttons, menu
from frontdesk.engine.turn.guided.choices import speaks_of
from frontdesk.engine.turn.guided.listening import Heard, Passage
from frontdesk.engine.turn.guided.steps import Ended, unless_it_ends
from frontdesk.engine.turn.guided.understanding import understand

_QUOTED = 200
_MOST_GUESSES = 3


class Filling:
    """The methods that return a `Step` say and offer what comes next."""

    def __init__(self, turn: Turn, intake: Intake[Any], form: Form, step: Step) -> None:
        self.turn = turn
        self.intake = intake
        self.form = form
        self.step = step = step if step.form == form.id else Step("nothing")
        self.open = form.questions().get(step.name or "") if step.kind in ("field", "paused") else None
        """The question that was asked, for as long as it has no answer."""
        self.afresh = step.afresh
        self.misses = step.misses
        self.held: str | None = None
        self.guesses: list[tuple[str, Any]] = []
        self.noted: list[str] = []
        """The fields that were picked out of the person's words, and are still to be said back."""
        self.used: list[Clause] = []
        self.named: Question | None = None

    @property
    def waiting(self) -> Question | None:
        """The open question, unless a hazard has come between."""
        return self.open if self.step.kind == "field" else None

    def keep(self, written: Sequence[str]) -> None:
        """Keep messages with the form, in the person's own words."""
        if written:
            kept = tuple(dict.fromkeys([*self.form.in_their_words, *written]))
            self.form = self.turn.records.update(self.form, in_their_words=kept)

    async def hear(self) -> None:
        self.form = await unless_it_ends(self.turn, self.intake.hear(self.turn, self.form))

    async def take_attachments(self) -> None:
        self.form = await unless_it_ends(self.turn, self.intake.attach(self.turn, self.form))

    async def take(self, heard: Heard) -> None:
        """Store whatever the messages answer. If that is not the open question, say why it is asked again."""
        missed = False
        for passage in heard.passages:
            missed |= await self.take_words(passage)
        await self._take_button(heard.button or "")
        question = self.waiting
        if question is None or self.turn.hazards:
            return
        declines = heard.replies("skip", "no") or any(
            each.in_reply
            and (each.declines(self.turn) or self.turn.texts.contains(each.text, question.key("none")))
            for each in heard.passages
        )
        declined = declines and not (self.guesses or self.held or self.noted)
        if heard.button == buttons.SKIP or (declined and not heard.means("change", "remove")):
            await self._pass_over(question, emptied=declined)
        elif missed and not heard.button:
            await self._refuse(question)

    async def take_words(self, passage: Passage) -> bool:
        """True if they seemed meant for the open question, and gave it no answer."""
        turn, waiting = self.turn, self.waiting
        correcting = self.step.kind == "which_field" or (
            self.step.kind == "read_back" and passage.objects(turn)
        )
        found = await asyncio.to_thread(understand, turn, self.form, passage, waiting, correcting=correcting)
        if waiting and waiting.holds == "address" and (street := found.answers.get(waiting.name)):
            town = rest_of_address(turn, self.step.held or "")  # They gave the town first.
            found.answers[waiting.name] = (
                f"{street}, {town}" if town and not town_in(turn, street) else street
            )
        before = self.form
        saved = await self._store(found.answers)
        self.guesses += [(name, value) for name, value in found.guesses if self._fits(name, value)]
        self.held, self.named = found.held or self.held, found.named or self.named
        self.used += found.used
        for name in saved:
            question, value = self.form.questions()[name], getattr(self.form, name)
            as_typed = question == waiting and words(question.show(turn, found.answers[name])) == words(
                passage.text
            )
            if value != getattr(before, name) and not as_typed:
                self.noted.append(name)
        if waiting and waiting.name in saved:
            self._close()
        return found.missed or (waiting is not None and waiting.name in found.answers.keys() - saved)

    async def _take_button(self, button: str) -> None:
        kind, _, argument = button.partition(":")
        name, _, shown = argument.partition(":")
        question, values = self.form.questions().get(name), dict[str, object]()
        if button == buttons.REPLACE:
            self.afresh = True
        elif button == buttons.KEEP and self.open and self.step.held:
            values = {self.open.name: self.step.held}
        elif kind == buttons.GUESS and button in self.step.guesses:
            values = {name: self.step.guesses[button]}
        elif kind == buttons.ANSWER and question and question == self.open:
            offered = [
                each for each in (*question.fixed_choices, *question.ask.choices) if str(each) == shown
            ]
            values = {name: tuple(offered) if question.several else offered[0]} if offered else {}
        elif kind == buttons.REMOVE and question and question == self.open:
            await self.remove(question, last=shown == "last")
        saved = await self._store(values)
        if self.open and self.open.name in saved:
            self.afresh, self.misses = False, 0
            if not self.open.several:
                self._close()
        elif values and self.open and not saved:
            await self._refuse(self.open)

    async def remove(self, question: Question, *, last: bool) -> None:
        """Empty an optional field, or take the last file from it."""
        name = question.name
        left = getattr(self.form, name)[:-1] if last else type(self.form).model_fields[name].default
        await self._save({name: left, "skipped": self.form.skipped_with(name)})
        self.turn.say("guided.removed_last" if last else "guided.removed", label=question.label(self.turn))
        self.named = None
        if question == self.open:
            self._close()

    async def _pass_over(self, question: Question, *, emptied: bool) -> None:
        if question.ask.required and not self.form.has(question.name):
            await self._refuse(question, "guided.required")
            return
        if emptied and self.afresh and question.several and not question.ask.required:
            await self._save({question.name: ()})
        await self._skip([question])
        self._close()

    async def _refuse(self, question: Question, reason: str | None = None) -> None:
        """Nobody gets the same refusal three times: each miss brings another way on."""
        turn = self.turn
        self.misses += 1
        if self.misses == 1:
            if reason or not (self.held or any(name == question.name for name, _ in self.guesses)):
                default = (
                    "guided.pick" if question.fixed_choices or question.ask.attachment else "guided.invalid"
                )
                turn.say(reason or turn.texts.get(question.key("invalid"), turn.language) or default)
        elif self.misses == 2:
            turn.say("guided.another_way" if question.ask.required else "guided.may_skip")
        elif question.ask.required and not self.form.has(question.name):
            turn.say("guided.stuck")
            turn.hand_off("not_understood")
            raise Ended
        else:
            turn.say("guided.moving_on")
            await self._skip([question])
            self._close()

    def _close(self) -> None:
        self.guesses = [each for each in self.guesses if not self.open or each[0] != self.open.name]
        self.open, self.held, self.afresh, self.misses = None, None, False, 0

    def pause(self) -> Step:
        """Nothing is asked after a hazard. The open question waits for them to come back."""
        self.say_back()
        return Step("paused", self.form.id, self.open.name if self.open else None, afresh=self.afresh)

    def missed_correction(self, unused: Sequence[Clause]) -> str | None:
        """The button that asks about it. If the read-back came again as it was, a yes would file the mistake."""
        turn, named = self.turn, self.named
        left = [each for each in unused if not each.asks and (each.tells or each.meaning == "change")]
        if not left or self.guesses:
            return None
        if not self.noted:
            turn.say("guided.unchanged")
        if named and named.name not in self.noted and any(speaks_of(turn, named, each.text) for each in left):
            return f"{buttons.FIELD}:{named.name}"
        return None if self.noted else buttons.CHANGE

    async def obey(self, command: str | None) -> Step:
        turn, form = self.turn, self.form
        kind, _, argument = (command or "").partition(":")
        if command == buttons.CHANGE or kind == buttons.FIELDS:
            return self.ask_which_field(int(argument) if argument.isdecimal() else 0)
        if kind == buttons.FIELD and (question := form.questions().get(argument)):
            self._close()
            self.afresh = question.several
            return self._ask(question)
        if command == buttons.FINISH:
            if form.status != "pending" or not self.intake.completes_early:
                await self._skip([each for each in form.missing() if not each.ask.required])
            if missing := form.missing_required():
                turn.say("guided.still_needed", labels=", ".join(each.label(turn) for each in missing))
            return await self.go_on()
        if command == buttons.REVIEW and (self.open or self._next() or form.status != "pending"):
            self.noted = []
            turn.say(
                "guided.so_far" if form.answers(turn) else "guided.nothing_yet", answers=form.read_back(turn)
            )
        return self._ask(self.open) if self.open else await self.go_on()

    async def go_on(self) -> Step:
        turn, form = self.turn, self.form
        self._close()
        if question := self._next():
            return self._ask(question)
        if form.status != "pending" or self._replacements():
            return await self.rest()
        await self.intake.finish(turn, form)
        if turn.draft.consent:  # The read-back says it all back.
            return Step("read_back", form.id)
        return Step("menu", form.id)

    async def rest(self) -> Step:
        """End the reply without asking for a field."""
        turn, changed = self.turn, self.form.id in self.turn.records.changes
        noted = self.say_back()
        if guesses := self._offer_guesses(self._replacements()):
            turn.offer([buttons.button(turn, buttons.CARRY_ON, "guided.leave_it")])
            return Step("menu", self.form.id, guesses=guesses)
        if not noted:
            turn.say("guided.saved" if changed else "guided.menu")
        return await menu.offer(turn)

    def _next(self) -> Question | None:
        early = self.intake.completes_early
        if self.form.status == "pending":
            missing = self.form.missing_required() if early else self.form.missing()
        else:
            missing = self.form.missing() if early and self.intake.may_change(self.form) else []
        return next(iter(missing), None)

    def say_back(self) -> bool:
        names, self.noted = self.noted, []
        if text := self.intake.say_back(self.turn, self.form, names) if names else None:
            self.turn.say(text)
        return bool(text)

    def ask_which_field(self, start: int = 0) -> Step:
        self.say_back()
        self.turn.say("guided.which_field")
        self.turn.offer(buttons.for_fields(self.turn, self.form, start))
        return Step("which_field", self.form.id)

    def _ask(self, question: Question) -> Step:
        turn, form = self.turn, self.form
        self.say_back()
        own = [value for name, value in self.guesses if name == question.name][:_MOST_GUESSES]
        guesses = self._offer_guesses(
            [each for each in self._replacements() if each[0] != question.name]
            + [(question.name, value) for value in own if not question.fixed_choices]
        )
        held = self.held if self.held and not own and self._fits(question.name, self.held) else None
        if held:
            turn.say("guided.held", said=_quoted(held))
            turn.offer([buttons.button(turn, buttons.KEEP)])
        elif own and question.fixed_choices:
            turn.say("guided.did_you_mean", guess=question.show(turn, own[0]))
        adding = form.has(question.name) and not self.afresh
        if adding and question.ask.own_words:
            turn.say("guided.add_to", said=_quoted(getattr(form, question.name)))
        else:
            turn.say(
                "guided.more"
                if adding and question.several
                else self.intake.prompt(turn, form, question.name)
            )
        first = own if question.fixed_choices else ()
        turn.offer(buttons.for_question(turn, form, question, afresh=self.afresh, first=first))
        if self.misses > 1:
            turn.offer([buttons.button(turn, buttons.PERSON)])
        afresh = self.afresh and not question.ask.attachment
        return Step("field", form.id, question.name, self.held, afresh, guesses, self.misses)

    def _replacements(self) -> list[tuple[str, Any]]:
        """The guesses that would replace an answer."""
        return [(name, value) for name, value in self.guesses if self.form.has(name)][:_MOST_GUESSES]

    def _offer_guesses(self, guesses: Sequence[tuple[str, Any]]) -> dict[str, Any]:
        turn, offered = self.turn, {}
        for name in dict.fromkeys(name for name, _ in guesses):
            question = self.form.questions()[name]
            now = question.show(turn, getattr(self.form, name)) if self.form.has(name) else None
            turn.say("guided.instead" if now else "guided.unsure", label=question.label(turn), now=now)
        for name, value in guesses:
            # The id names its value, so that a button from an earlier reply cannot pick another.
            id = f"{buttons.GUESS}:{name}:{crc32(str(value).encode())}"
            offered[id] = to_jsonable_python(value)
            turn.offer([Choice(id, _quoted(self.form.questions()[name].show(turn, value)))])
        if any(self.form.questions()[name].holds == "address" and self.form.has(name) for name, _ in guesses):
            turn.offer([buttons.button(turn, buttons.START)] if self.intake.repeats else [])
        return offered

    def _fits(self, name: str, value: object) -> bool:
        try:
            self.form.changed(**{name: (value,) if self.form.questions()[name].several else value})
        except ValueError:
            return False
        return True

    async def _store(self, given: Mapping[str, Any]) -> list[str]:
        """Save the answers that the form takes, together if it can. Returns their names."""
        values: dict[str, Any] = {}
        for name, question in self.form.questions().items():
            applies = question.ask.when is None or question.ask.when(self.form.model_copy(update=values))
            if name in given and (applies or question == self.open):
                afresh = self.afresh and question == self.open
                values[name] = (
                    given[name] if afresh else question.added(getattr(self.form, name), given[name])
                )
        if not values or await self._try_to_save(values):
            return list(values)
        return [name for name in values if len(values) > 1 and await self._try_to_save({name: values[name]})]

    async def _try_to_save(self, values: Mapping[str, Any]) -> bool:
        try:
            with self.turn.undone_on_error():
                await self._save(values)
        except (ValueError, ToolError):
            return False
        return True

    async def _skip(self, questions: list[Question]) -> None:
        await self._save({"skipped": self.form.skipped_with(*(each.name for each in questions))})

    async def _save(self, values: Mapping[str, object]) -> None:
        self.form = await unless_it_ends(self.turn, self.intake.revise(self.turn, self.form, **values))


def _quoted(text: str) -> str:
    return shorten(text[: 2 * _QUOTED], _QUOTED, placeholder="…")
