"""What a passage gives as the answer to one question, when that was asked and when it was not."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from frontdesk.core.forms import Form, Question
from frontdesk.core.meanings import ANSWER, MOST_READ, SURE, Clause, choice_scores, meant
from frontdesk.core.names import find_names, rest_of_address, town_in
from frontdesk.core.phrases import words
from frontdesk.core.spans import (
    Span,
    blanked,
    find_dates,
    find_emails,
    find_numbers,
    find_phones,
    find_phrases,
)
from frontdesk.core.turn import Turn
from frontdesk.engine.turn.guided import choices
from frontdesk.engine.turn.guided.choices import SURE_UNASKED, Reading
from frontdesk.engine.turn.guided.listening import OPENINGS, Passage, is_statement

_ON_TOPIC = 0.5
_FAINT = 0.1
_SUSPECT = 0.4
"""Free text that is this likely to be an aside or a request is stored only once the person says so."""
_STARRED = re.compile(r"\*[^*]+")
"""In chats, "*Rina" corrects a typing slip."""
_DIGITS_IN_A_PHONE = 10
"""With fewer, a number that nobody asked for could be a price."""


def is_number(question: Question) -> bool:
    listed = question.fixed_choices
    return question.type in (int, float, Decimal) or bool(
        listed and all(type(each) is int for each in listed)
    )


def is_span(question: Question) -> bool:
    return is_number(question) or question.type is date or question.holds in ("phone", "email")


def takes_any_words(question: Question) -> bool:
    return not (is_span(question) or question.fixed_choices)


def one_of(found: Sequence[Span[Any]]) -> Reading:
    """Sure if the sure spans agree."""
    sure = list(dict.fromkeys(each.value for each in found if each.sure))
    return Reading(sure or list(dict.fromkeys(each.value for each in found)), len(sure) == 1)


def asked(
    turn: Turn, form: Form, question: Question, passage: Passage, taken: Sequence[Clause] = ()
) -> Reading:
    """`taken` are the clauses that have answered other questions."""
    free = [each for each in passage.clauses if each not in taken or _may_share(question, each)]
    said = [each for each in free if _may_answer(turn, question, each)]
    if question.ask.parse:
        reading = _parsed(turn, question, passage.text_of(said))
    elif question.type is bool:
        reading = choices.yes_or_no(
            turn, question, [each for each in said if not _denies_another(turn, question, each)]
        )
    elif is_span(question):
        reading = _asked_span(turn, form, question, passage, said)
    elif question.fixed_choices:
        reading = choices.chosen(turn, question, said, asked=True)
    elif question.holds == "name":
        reading = _asked_name(turn, form, passage, said)
    elif question.ask.own_words:
        reading = _account(turn, question, passage, taken)
    else:
        found = _found(turn, question, said)
        reading = found if found.sure else _free_text(turn, question, passage, said, bool(taken))
    if reading.sure and question.ask.doubt and question.ask.doubt(turn, passage.text_of(said)):
        return Reading(held=passage.text_of(said))
    own = [
        each
        for each in said
        if max(choice_scores(turn, question, each.text).values(), default=0) >= SURE_UNASKED
    ]
    return replace(
        reading, clauses=[each for each in said if each in own or each.topic in (None, question.name)]
    )


def _may_share(question: Question, clause: Clause) -> bool:
    """A clause that gave a phone number may give a name too, or be the free text that was asked for."""
    return takes_any_words(question) and clause.topic == (None if question.holds == "name" else question.name)


def _may_answer(turn: Turn, question: Question, clause: Clause) -> bool:
    if (
        clause.asks and clause.meaning not in OPENINGS
    ):  # "Maybe Friday?" is an answer, and "is it gluten free?" is not.
        bare = clause.text.strip("¿?")
        tentative = len(bare.split()) <= 4 and not turn.texts.is_question(bare)
        tentative = tentative and (clause.meaning != "question" or question.type is date)
        return tentative and not takes_any_words(question)
    if is_statement(clause) or (is_span(question) and turn.texts.contains(clause.text, "words.correction")):
        return True
    # A choice is an answer, whatever else its words can mean: "Cancel", "Later".
    return (
        bool(question.fixed_choices)
        and clause.meaning != "aside"
        and bool(choices.named(turn, question, clause.text))
    )


def _parsed(turn: Turn, question: Question, text: str) -> Reading:
    try:
        return Reading([question.ask.parse(turn, text)], True) if text and question.ask.parse else Reading()
    except ValueError:
        return Reading()


def _found(turn: Turn, question: Question, said: Sequence[Clause]) -> Reading:
    """By the question's own `find`."""
    find = question.ask.find
    found = [(each, value) for each in said if find and (value := find(turn, each.text)) is not None]
    values = list(dict.fromkeys(value for _, value in found))
    return Reading(values, len(values) == 1, [each for each, _ in found])


def _denies_another(turn: Turn, question: Question, clause: Clause) -> bool:
    """The "no" of "no flood insurance" does not say whether there is home insurance."""
    return (
        clause.topic not in (None, question.name)
        and turn.texts.phrases("words.negator").begin(clause.text)
        and not choices.chosen(turn, question, [clause], asked=True).sure
    )


def _spans(turn: Turn, question: Question, passage: Passage, said: Sequence[Clause]) -> list[Span[Any]]:
    """The phone numbers, emails, dates or numbers in those clauses, less the ones that are turned down."""
    if not said:
        return []
    others = [Span(each.start, each.end, None) for each in passage.clauses if each not in said]
    text = blanked(passage.text[:MOST_READ], [*passage.addresses, *others])
    # Each side of a "no wait" is read alone, or the two would be taken for one date, or the second for denied.
    found, start = [], 0
    for correction in passage.corrections(turn):
        found += _spans_in(turn, question, " " * start + text[start : correction.start])
        start = correction.end
    return found + _spans_in(turn, question, " " * start + text[start:])


def _spans_in(turn: Turn, question: Question, text: str) -> list[Span[Any]]:
    if not text.strip():
        return []
    if question.holds == "phone":
        return meant(turn, text, find_phones(text, question.ask.region))
    if question.holds == "email":
        return meant(turn, text, find_emails(text))
    if question.type is date:
        return meant(turn, text, find_dates(turn, text, question.ask.dates))
    return meant(turn, text, find_numbers(turn, blanked(text, find_emails(text))))


def _asked_span(
    turn: Turn, form: Form, question: Question, passage: Passage, said: Sequence[Clause]
) -> Reading:
    found = _spans(turn, question, passage, said)
    for other in form.questions().values() if is_number(question) else ():
        # Of "20 people on March 3, and 2 kilos", only the first number is this question's.
        if other != question and is_span(other) and len(found) > 1:
            theirs = (
                _spans(turn, other, passage, said)
                if other.type is date
                else _unasked_spans(turn, form, other, passage, said)
            )
            found = [each for each in found if not any(map(each.overlaps, theirs))] or found
    if question.type is int:
        found = [replace(each, value=int(each.value)) for each in found if each.value.is_integer()]
    if is_number(question):
        found = [each for each in found if _is_labelled(turn, question, passage.text, each)] or found
    if (
        question.type is int
        and len(found) == 1
        and turn.texts.contains(passage.text_of(said), "numbers.and_me")
    ):
        found = [replace(found[0], value=found[0].value + 1, sure=False), replace(found[0], sure=False)]
    conclusions = find_phrases(
        turn, passage.text[:MOST_READ], "words.in_the_end"
    )  # "15 adults and 5 kids, so 20"
    found = [each for each in found if conclusions and each.start >= conclusions[-1].end] or found
    return one_of(passage.last_word(turn, found))


def _is_labelled(turn: Turn, question: Question, text: str, number: Span[Any]) -> bool:
    """Whether the question's label stands beside a number: "20 guests", "the budget is 500"."""
    before = re.split(r"[\d,.\n]", text[: number.start])[-1].split()[-2:]
    ahead = len(before) == 1 or turn.texts.contains(" ".join(before[1:]), "words.is")
    after = re.split(r"[,.\n]", text[number.end :])[0].split()[:1]
    return choices.speaks_of(turn, question, " ".join([*(before if ahead else before[1:]), *after]))


def _names(turn: Turn, said: Sequence[Clause], *, asked: bool) -> Reading:
    introduced = [each for each in said if turn.texts.contains(each.text, "words.introduction")]
    # A hazard's words are never offered as a name, but "my name is" leaves no doubt.
    corrections = [
        at for at, each in enumerate(said) if each.meaning == "change" or _STARRED.fullmatch(each.text)
    ]
    said = said[corrections[-1] :] if corrections else introduced or said
    found = [
        (each, span)
        for each in (said if introduced or not turn.hazards else ())
        for span in find_names(turn, each.text, asked=asked and not each.topic)
        if span.sure or not each.topic
    ]
    reading = one_of([span for _, span in found])
    if len(found) == 2 and all(span.sure and " " not in each.text for each, span in found):
        # Two messages of one word each are a first and a last name.
        reading = Reading([" ".join(span.value for _, span in found)], True)
    return replace(reading, clauses=[each for each, _ in found])


def _asked_name(turn: Turn, form: Form, passage: Passage, said: Sequence[Clause]) -> Reading:
    reading = _names(turn, said, asked=True)
    if not (reading.values or turn.hazards):
        # "The owner is Sam Patel" gives the name. "I'm her son Mark Cole" and "a tree hit Fern Hall" may not.
        reading = one_of(
            [
                replace(span, sure=not takes_any_words(form.questions()[each.topic]))
                for each in passage.statements()
                if each.topic
                for span in find_names(turn, each.text)
                if span.sure and span.value in each.text and " " in span.value
            ]
        )
    if (
        any(each.asks and " " in each.text for each in passage.clauses)
        and passage.text_of(reading.clauses).islower()
    ):
        # Beside a question, words with no capital and no "my name is" are more often part of it.
        introduced = turn.texts.contains(passage.text, "words.introduction")
        reading = replace(reading, sure=reading.sure and introduced)
    if reading.values or turn.hazards:
        return reading
    return Reading(held=passage.text_of([each for each in said if each.tells and not each.topic]) or None)


def _reads_like_one(
    turn: Turn, question: Question, said: Sequence[Clause], least: float = SURE
) -> list[Clause]:
    return [
        each
        for each in said
        if choice_scores(turn, question, each.text).get(ANSWER, 0)
        >= (least / 2 if each.topic == question.name and least <= SURE else least)
    ]


def _is_suspect(turn: Turn, question: Question, passage: Passage, said: Sequence[Clause]) -> bool:
    # If the question's examples do not know it, and it has no new word either, it is likely to be mere talk.
    scores = [choice_scores(turn, question, each.text).get(ANSWER) for each in said]
    if all(each is not None and each < _FAINT for each in scores) and turn.texts.vocabulary.issuperset(
        words(passage.text_of(said))
    ):
        return True

    def unrelated(clause: Clause) -> float:
        return sum(
            clause.scores.get(meaning, 0)
            for meaning in ("aside", "skip", "question", "no", "goodbye", "change")
        )

    return passage.doubtful or passage.apologises or all(unrelated(each) >= _SUSPECT for each in said)


def _account(turn: Turn, question: Question, passage: Passage, taken: Sequence[Clause]) -> Reading:
    """It is kept whole, unless all of it has answered other questions."""
    text, telling = passage.text.strip(), [each for each in passage.clauses if each.tells and not each.asks]
    denials = [each for each in passage.clauses if turn.texts.contains(each.text, question.key("none"))]
    if denials and all(each in denials for each in telling):
        # "Good on food need diapers" says more than that nothing is needed.
        if all(
            turn.texts.phrases(question.key("none")).make_up(
                each.text, padding=turn.texts.phrases("words.padding")
            )
            for each in denials
        ):
            return Reading()
        return Reading(held=text)
    plain = _reads_like_one(turn, question, [each for each in passage.clauses if each.meaning != "aside"])
    if plain and (telling or not all(each.asks for each in plain)):
        return Reading([text], True)
    telling = [each for each in telling if each not in taken]
    if not telling:  # "Is the roof enough?" may be all that they have to say.
        maybe = any((each.asks and each.tells) or each.meaning in OPENINGS for each in passage.clauses)
        return Reading(held=text if maybe else None)
    # After "no", the rest gives the reason: "no, we have family helping".
    if passage.declines(turn) and not question.ask.required:
        return Reading()
    return (
        Reading(held=text)
        if _is_suspect(turn, question, passage, telling) and not turn.hazards
        else Reading([text], True)
    )


def _free_text(
    turn: Turn, question: Question, passage: Passage, said: Sequence[Clause], leftover: bool
) -> Reading:
    """With `leftover`, other parts of the passage have answered other questions."""
    # With a form open, "I want a lemon cake" is an answer, and no wish to start one.
    said = [each for each in said if each.tells or each.meaning == "order"]
    text = " ".join(passage.text_of(said).split())
    if not text or turn.hazards:
        return Reading()
    if (leftover or passage.apologises) and choice_scores(turn, question, text) and not question.holds:
        plain = _reads_like_one(turn, question, said)
        return Reading([passage.text_of(plain)], True) if plain else Reading(held=text)
    if question.holds == "address" and (town := rest_of_address(turn, text)):
        return Reading(held=town)  # The street may come next.
    suspect = (
        _is_suspect(turn, question, passage, said)
        if question.holds != "address"
        else passage.apologises or not town_in(turn, text)
    )
    return (
        Reading(held=text) if suspect and not _reads_like_one(turn, question, said) else Reading([text], True)
    )


def unasked(turn: Turn, form: Form, question: Question, passage: Passage, said: Sequence[Clause]) -> Reading:
    """It takes more to be sure of an answer that nobody asked for."""
    if question.holds == "name":
        return _unasked_name(turn, form, question, passage, said)
    if question.fixed_choices and not is_number(question):
        return _unasked_choice(turn, form, question, passage, said)
    if question.ask.find:
        return _found(turn, question, said)
    if is_span(question) and not question.ask.parse:
        found = _corrected(turn, question, passage, _unasked_spans(turn, form, question, passage, said))
        used = [each for each in said if any(each.start <= span.start < each.end for span in found)]
        return replace(one_of(found), clauses=used)
    if question.type is not str or question.holds:
        return Reading()
    told = _reads_like_one(
        turn, question, [each for each in said if _is_on_topic(form, question, each)], SURE_UNASKED
    )
    return Reading([passage.text_of(told)], True, told) if told else Reading()


def _corrected(turn: Turn, question: Question, passage: Passage, found: list[Span[Any]]) -> list[Span[Any]]:
    """In "for the 15th, no wait, 16th", the second needs no label: it takes the place of the first."""
    for correction in passage.corrections(turn) if found else ():
        following = [
            each
            for each in _spans(turn, question, passage, passage.clauses)
            if each.start >= correction.end and len(words(passage.text[correction.end : each.start])) <= 1
        ]
        before = [each for each in found if each.end <= correction.start]
        # A number could put right any other that stands nearer.
        nearest = before and not re.search(r"\d", passage.text[before[-1].end : correction.start])
        if following and nearest:
            found = following
    return found


def _unasked_name(
    turn: Turn, form: Form, question: Question, passage: Passage, said: Sequence[Clause]
) -> Reading:
    """A name that nobody asked for can only be the form's first."""
    first = next(each for each in form.questions().values() if each.holds == "name")
    if form.has(question.name) and not passage.apologises:
        said = [each for each in said if turn.texts.contains(each.text, "words.introduction")]
    reading = _names(turn, said, asked=False) if question == first else Reading()
    return (
        reading
        if reading.sure
        else Reading([each for each in reading.values if _could_be_a_name(turn, each, passage)])
    )


def _could_be_a_name(turn: Turn, text: str, passage: Passage) -> bool:
    return (" " in text or passage.apologises) and not turn.texts.vocabulary.issuperset(words(text))


def _unasked_choice(
    turn: Turn, form: Form, question: Question, passage: Passage, said: Sequence[Clause]
) -> Reading:
    if any(turn.texts.contains(each.text, question.key("ask_first")) for each in said):
        return Reading()
    # "We're at", cut from its address, is too little to go on.
    said = [
        each
        for each in said
        if any(len(word) > 2 and not turn.texts.says(word, "words.function") for word in words(each.text))
    ]
    found = _found(turn, question, said).clauses
    on_topic = [each for each in said if each in found or _is_on_topic(form, question, each)]
    if (reading := choices.chosen(turn, question, on_topic, asked=False)).sure:
        used = [each for each in on_topic if choices.chosen(turn, question, [each], asked=False).sure]
        return replace(reading, clauses=used)
    plain = [
        each
        for each in said
        if (not _accounts(form) or _is_plain(turn, form, question, each, 1))
        and choices.named(turn, question, each.text)
    ]
    values = choices.named(turn, question, passage.text_of(plain))
    return Reading(values, len(values) == 1 or question.several, plain)


def _unasked_spans(
    turn: Turn, form: Form, question: Question, passage: Passage, said: Sequence[Clause]
) -> list[Span[Any]]:
    if question.holds:
        found = _spans(turn, question, passage, said)
        return [
            each
            for each in found
            if "@" in each.value or sum(map(str.isdecimal, each.value)) >= _DIGITS_IN_A_PHONE
        ]
    found = []
    for clause in said:
        if is_number(question) and not choices.speaks_of(turn, question, clause.text):
            continue
        for span in _spans(turn, question, passage, [clause]):
            labelled = _is_labelled(turn, question, passage.text, span)
            if (
                labelled
                if is_number(question)
                else _is_plain_date(turn, form, question, clause, passage, span)
            ):
                found.append(span)
    return found


def _is_plain_date(
    turn: Turn, form: Form, question: Question, clause: Clause, passage: Passage, span: Span[date]
) -> bool:
    said = words(passage.text[span.start : span.end])
    if not any(len(word) > 3 and word.isalpha() for word in said):  # "The 2nd" may be a floor.
        return clause.meaning in OPENINGS or choices.speaks_of(turn, question, clause.text)
    # A day to come is the one that is wanted. A past one could be the day that they rang their insurer.
    to_come = question.ask.dates == "future" and span.value >= turn.now.date()
    return to_come or (span.value != turn.now.date() and _is_plain(turn, form, question, clause, len(said)))


def _accounts(form: Form) -> list[Question]:
    """The questions that ask what happened. Their answers can hold the answer to any other."""
    return [each for each in form.questions().values() if each.ask.own_words and each.ask.required]


def is_only_about(turn: Turn, question: Question, clause: Clause) -> bool:
    untaught = question.key() not in clause.scores
    return untaught or clause.scores[question.key()] >= SURE or _found(turn, question, [clause]).sure


def _is_on_topic(form: Form, question: Question, clause: Clause) -> bool:
    labels = {question.key(), *(each.key() for each in _accounts(form)), *OPENINGS}
    return question in _accounts(form) or sum(clause.scores.get(label, 0) for label in labels) >= _ON_TOPIC


def _is_plain(turn: Turn, form: Form, question: Question, clause: Clause, length: int) -> bool:
    """Whether a date or a choice of so many words can only be meant for this question: "a large one for Friday"."""
    return (
        clause.meaning in OPENINGS
        or any(clause.topic == each.name for each in _accounts(form))
        or (clause.topic is None and len(words(clause.text)) <= length + 2)
        or choices.speaks_of(turn, question, clause.text)
    )
