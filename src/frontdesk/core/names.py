"""Finding the names of people and places: a person's name, and a street address in the United States.

No library finds either in a chat message. So the libraries propose, and the words that the example sentences use
tell a name from ordinary talk: "2 trees down in the drive" is made of such words, and "2 Larkspur Drive" is not.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from frontdesk.core.phrases import words
from frontdesk.core.spans import Span

if TYPE_CHECKING:
    from frontdesk.core.turn import Turn

_MOST_WORDS_IN_A_NAME = 6
_LONGEST_PHRASE = 4
_LONGEST_TOWN = 3
_NAME_TOKEN = re.compile(r"\S*\w[*_]?(?:(?<=\b\w)\.)?")
_ADDRESS_TOKEN = re.compile(r"#|\w+(?:[-'’]\w+)*")
_ZIP = re.compile(r"\d{5}(?:-?\d{4})?")
_HOUSE_NUMBER = re.compile(r"\d{1,6}[a-z]?")
_SENTENCE_END = re.compile(r"[!?;]|\.\s")


class _Token(NamedTuple):
    start: int
    end: int
    typed: str
    word: str
    """In lower case, without accents."""


def _tokens(pattern: re.Pattern[str], text: str) -> list[_Token]:
    return [
        _Token(*each.span(), each[0], "".join(words(each[0])) or each[0]) for each in pattern.finditer(text)
    ]


def _listed(turn: "Turn", tokens: Sequence[_Token], at: int, key: str) -> int:
    """How many tokens the longest phrase from a list covers, starting here."""
    said, phrases = " ".join(each.word for each in tokens[at : at + _LONGEST_PHRASE]), turn.texts.phrases(key)
    match = next(phrases.find(said), None)
    return len(match[0].split()) if match and match.start() == 0 else 0


def _is_small_word(turn: "Turn", token: _Token) -> bool:
    return any(turn.texts.says(token.word, key) for key in ("words.function", "words.negator", "words.and"))


def find_names(turn: "Turn", clause: str, *, asked: bool = True) -> list[Span[str]]:
    """The person's name in a clause, if it has one. Unless it was `asked` for, it takes more to be sure."""
    tokens = _tokens(_NAME_TOKEN, clause.replace("*", " ") if clause.count("*") == 1 else clause)
    lead_ins = [at + n for at in range(len(tokens)) if (n := _listed(turn, tokens, at, "words.introduction"))]
    start = max(lead_ins, default=0)
    while n := _listed(turn, tokens, start, "words.before_name"):
        start += n
    end = start
    while end < len(tokens) and _continues_a_name(turn, tokens, start, end):
        end += 1
    ordinary = turn.texts.vocabulary
    ends_cleanly = end == len(tokens) or _ends_a_name(turn, tokens, end) or tokens[end].word.isdecimal()
    if cut := _where_talk_resumes(turn, tokens[start:end]):
        # One ordinary word at the end may be a surname: "mary ann green".
        if start + cut == len(tokens) - 1 and tokens[start].typed.islower():
            return [_name(clause, tokens[start:stop], sure=False) for stop in (end, end - 1)]
        end, ends_cleanly = start + cut, True
    run = tokens[start:end]
    capitals = (
        len(run) > 1 and not clause.isupper() and run[0].typed[0].isupper() and run[-1].typed[0].isupper()
    )
    unusual = [each.word not in ordinary for each in run]
    talk = run and not (lead_ins or capitals or unusual[0]) and any(_capitalised(turn, tokens))
    if talk or not (run and ends_cleanly and (lead_ins or capitals or any(unusual) or len(tokens) == 1)):
        return [_name(clause, each, sure=asked) for each in _capitalised(turn, tokens)]
    if len(run) > _MOST_WORDS_IN_A_NAME:
        return []
    if lead_ins:
        sure = capitals or any(unusual) or len(run) == 1
    elif asked:
        sure = capitals or (unusual[0] and 2 * sum(unusual) >= len(run) + len(run) // 3)
    else:
        about_themselves = turn.texts.contains(clause[: run[0].start], "words.first_person")
        sure = (capitals and 2 * sum(unusual) > len(run)) or (
            unusual[0] and (capitals or (about_themselves and run[0].typed.istitle()))
        )
    # "Ted and Linda Ross" are two people.
    couple = (
        end + 1 < len(tokens) and _listed(turn, tokens, end, "words.and") and tokens[end + 1].typed.istitle()
    )
    if couple and not _is_small_word(turn, tokens[end + 1]):
        return [_name(clause, tokens[start:], sure=False)]
    return [_name(clause, run, sure=sure)]


def _where_talk_resumes(turn: "Turn", run: Sequence[_Token]) -> int:
    """At a lower-case word after capitalised ones, or at an ordinary word after two that are not. 0 if nowhere."""
    unusual = [each.word not in turn.texts.vocabulary for each in run]
    for at, token in enumerate(run):
        if at and token.typed.islower() and not turn.texts.says(token.word, "words.within_name"):
            after_capitals = at > 1 and run[at - 1].typed[0].isupper()
            if after_capitals or (not unusual[at] and sum(unusual[:at]) == at > 1):
                return at
    return 0


def _continues_a_name(turn: "Turn", tokens: Sequence[_Token], start: int, at: int) -> bool:
    token = tokens[at]
    if re.search(r"[\d@/=]", token.typed) or (at > start and _ends_a_name(turn, tokens, at)):
        return False
    # "Will" and "Di" are small words, but not in "Will Smith" or "Ana Di Maria".
    pair = tokens[at : at + 2] if at == start else tokens[at - 1 : at + 1]
    return (
        not _is_small_word(turn, token)
        or (len(pair) == 2 and all(each.typed.istitle() for each in pair))
        or (start < at < len(tokens) - 1 and turn.texts.says(token.word, "words.within_name"))
    )


def _ends_a_name(turn: "Turn", tokens: Sequence[_Token], at: int) -> bool:
    return any(_listed(turn, tokens, at, key) for key in ("words.after_name", "words.padding"))


def _capitalised(turn: "Turn", tokens: Sequence[_Token]) -> Iterator[Sequence[_Token]]:
    """Runs of capitalised words within a sentence: "it should be under Ida Cole"."""
    run: list[_Token] = []
    for token in (*tokens, None):
        if token and token.typed.istitle() and token.word.isalpha() and not _is_small_word(turn, token):
            run.append(token)
            continue
        # The first word of a sentence has a capital anyway.
        if (
            run
            and run != [tokens[0]]
            and len(run) <= _MOST_WORDS_IN_A_NAME
            and run[0].word not in turn.texts.vocabulary
        ):
            yield run
        run = []


def _name(clause: str, run: Sequence[_Token], *, sure: bool) -> Span[str]:
    typed = " ".join(each.typed for each in run)
    if typed.islower() or (typed.isupper() and len(run) > 1):
        import nameparser

        typed = str(nameparser.parse(typed).capitalized())
    return Span(run[0].start, run[-1].end, typed, sure)


def find_addresses(turn: "Turn", text: str, *, asked: bool = True) -> list[Span[str]]:
    """Each numbered street, with the unit, town, state and ZIP that follow it."""
    tokens = _tokens(_ADDRESS_TOKEN, text)
    found: list[Span[str]] = []
    for at, token in enumerate(tokens):
        if not _HOUSE_NUMBER.fullmatch(token.word) or (found and token.start < found[-1].end):
            continue
        street, typical = _street_after(turn, text, tokens, at)
        end, has_town = _locality(turn, text, tokens, street)
        unusual = street > at + 1 and tokens[at + 1].word not in turn.texts.vocabulary
        if (
            typical
            or (unusual and (has_town or (asked and len(token.word) > 2)))
            or (asked and has_town and street > at + 1)
        ):
            said = text[token.start : tokens[end - 1].end]
            found.append(Span(token.start, tokens[end - 1].end, " ".join(said.split())))
    return found


def _street_after(turn: "Turn", text: str, tokens: Sequence[_Token], number: int) -> tuple[int, bool]:
    """Where the street that follows a number ends, and whether it has a word such as "Lane" or "Calle"."""
    import pyap

    end = number + 1
    while end < min(len(tokens), number + 7) and not re.search(
        r"[,\n!?;%]", text[tokens[end - 1].end : tokens[end].start]
    ):
        end += 1
    phrase, ordinary = tokens[number + 1 : end], turn.texts.vocabulary
    if not phrase or turn.texts.says(phrase[0].word, "address.not_a_street"):
        return number + 1, False
    for at in range(number + 1, min(end, number + 3)):
        if n := _listed(turn, tokens, at, "address.before_street_name"):  # "Calle Pino", "FM 1960"
            name = at + n
            while name < end - 1 and turn.texts.says(tokens[name].word, "words.within_name"):
                name += 1
            if name < end and not _is_small_word(turn, tokens[name]):
                return name + 1, True
    # The shortest, since the library would take "Oak St Hartford CT" for a court.
    for stop in range(number + 3, end + 1):
        said = text[tokens[number].start : tokens[stop - 1].end]
        if any(each.match_start == 0 for each in pyap.parse_single_street(said, country="US")):
            named = tokens[number + 1 : stop - 1]
            talk = any(_is_small_word(turn, each) and not each.typed.istitle() for each in named)
            while stop < end and turn.texts.says(tokens[stop].word, "address.after_street_name"):
                stop += 1  # "Pecan Hollow" is a street already, and so is "Pecan Hollow Dr".
            plain = turn.texts.says(tokens[stop - 1].word, "address.after_street_name")
            if not talk and (
                plain or any(each.word not in ordinary or each.typed.istitle() for each in named)
            ):
                return stop, True
            break
    stop = number + 1
    while stop < end and tokens[stop].word.isalpha() and not _is_small_word(turn, tokens[stop]):
        if stop > number + 1 and _town_at(turn, tokens, stop):
            break
        stop += 1
    return stop, False


def _locality(turn: "Turn", text: str, tokens: Sequence[_Token], start: int) -> tuple[int, bool]:
    """Where the unit, town, state and ZIP that start here end, and whether there is a town or ZIP among them."""
    end, at, has_town = start, start, False
    while at < len(tokens):
        token, gap = tokens[at], text[tokens[at - 1].end : tokens[at].start] if at else ""
        if _ZIP.fullmatch(token.word):
            end, has_town = at + 1, True
        elif unit_end := _unit_end(turn, tokens, at):
            end = unit_end
        elif (town := _town_at(turn, tokens, at)) and (
            not has_town
            or ("," in gap and at + town == len(tokens) and text.count(",", tokens[start - 1].end) == 1)
        ):
            end, has_town = (
                at + town,
                True,
            )  # In "Bayou Vista, Hitchcock", the first town was part of the street.
        elif _is_state(turn, token) and (has_town or token.word not in turn.texts.vocabulary):
            end = at + 1
        elif at < end + 3 and _listed(turn, tokens, at, "address.joining"):
            at += 1
            continue
        elif (
            0 < at == end
            and not (has_town or _SENTENCE_END.search(gap))
            and _is_unusual(turn, token, gap, tokens[at + 1 :])
        ):
            end = at + 1
        else:
            break
        at = end
    return end, has_town


def _is_unusual(turn: "Turn", token: _Token, gap: str, rest: Sequence[_Token]) -> bool:
    """More of the street's name, or a town that is misspelt. Two such words after a comma may be a person."""
    return token.word.isalpha() and token.word not in turn.texts.vocabulary and not (gap.strip(" ") and rest)


def _town_at(turn: "Turn", tokens: Sequence[_Token], at: int) -> int:
    """How many tokens the town that starts here has. There are towns called House, Home and Power."""
    import zipcodes

    for length in range(_LONGEST_TOWN, 0, -1):
        name, after = tokens[at : at + length], tokens[at + length : at + length + 1]
        if len(name) < length or not all(each.word.isalpha() for each in name):
            continue
        unusual = [each.word not in turn.texts.vocabulary for each in name]
        placed = any(_ZIP.fullmatch(each.word) or _is_state(turn, each) for each in after)
        known = zipcodes.filter_by(city=" ".join(each.word for each in name).title())
        if known and (length > 1 or unusual[0] or placed):
            return length
        if placed and all(unusual) and not _is_state(turn, name[-1]):
            return length
    return 0


def _is_state(turn: "Turn", token: _Token) -> bool:
    """ "OK", "IN" and "ME" count only in capitals."""
    listed = turn.texts.says(token.word, "address.state")
    return listed and (token.typed.isupper() or token.word not in turn.texts.vocabulary)


def rest_of_address(turn: "Turn", clause: str) -> str | None:
    """The clause, if it is only what follows a street: "apt 4", or "it's in Baytown 77520"."""
    tokens, start = _tokens(_ADDRESS_TOKEN, clause), 0
    lead_ins = ("words.before_name", "address.joining", "address.before_part")
    while n := max(_listed(turn, tokens, start, key) for key in lead_ins):
        start += n
    tokens = tokens[start:]
    if _listed(turn, tokens, 0, "address.unit") and (n := _listed(turn, tokens, 1, "words.is")):
        return rest_of_address(turn, tokens[0].typed + clause[tokens[n].end :])  # "The apt is 8"
    end = _locality(turn, clause, tokens, 0)[0] if len(tokens) <= 8 else 0
    if not end or not all(turn.texts.says(each.word, "words.padding") for each in tokens[end:]):
        return None
    return clause[tokens[0].start : tokens[end - 1].end]


def with_house_number(address: str, number: str) -> str | None:
    """The address at another number. None unless `number` is one, and could not be a new ZIP."""
    old, _, street = address.partition(" ")
    numbers = all(_HOUSE_NUMBER.fullmatch(each.lower()) for each in (old, number))
    return f"{number} {street}" if numbers and not _ZIP.fullmatch(number) else None


def with_unit(turn: "Turn", address: str, unit: str) -> str | None:
    """The address with `unit` in place of its own. None unless that is a unit, and the address has one like it."""
    new = next(_units(turn, unit), None)
    if new is None or unit[new.start : new.end] != unit:
        return None
    in_building = turn.texts.says(new.value, "address.building")
    alike = [
        each
        for each in _units(turn, address)
        if turn.texts.says(each.value, "address.building") == in_building
    ]
    old = max(alike, key=lambda each: each.value == new.value, default=None)
    return address[: old.start] + unit + address[old.end :] if old else None


def _units(turn: "Turn", text: str) -> Iterator[Span[str]]:
    """Each "apt 4" or "#4", with its label as the value."""
    tokens = _tokens(_ADDRESS_TOKEN, text)
    for at, token in enumerate(tokens):
        if end := _unit_end(turn, tokens, at):
            yield Span(token.start, tokens[end - 1].end, token.word)


def _unit_end(turn: "Turn", tokens: Sequence[_Token], at: int) -> int:
    """Where the unit that starts here ends, or 0."""
    label = _listed(turn, tokens, at, "address.unit") or (tokens[at].word == "#")
    unit = next((each for each in tokens[at + label : at + label + 2] if each.word != "#"), None)
    if label and unit and (len(unit.word) == 1 or any(map(str.isdecimal, unit.word))):
        return tokens.index(unit) + 1
    return 0


def town_in(turn: "Turn", address: str) -> str | None:
    """An address from its town, or its ZIP, onwards."""
    tokens = _tokens(_ADDRESS_TOKEN, address)
    numbered = bool(tokens and _HOUSE_NUMBER.fullmatch(tokens[0].word) and len(tokens) > 1)
    for at in range(_street_after(turn, address, tokens, 0)[0] if numbered else 0, len(tokens)):
        if _ZIP.fullmatch(tokens[at].word) or _town_at(turn, tokens, at):
            return address[tokens[at].start :]
    return None
