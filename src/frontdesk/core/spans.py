"""Finding numbers, dates, phone numbers and emails in what people type, as their language writes them.

The libraries are imported when they are first needed, since each takes a tenth of a second.
"""

import re
import unicodedata
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from jellyfish import damerau_levenshtein_distance

from frontdesk.core.phrases import words

if TYPE_CHECKING:
    from frontdesk.core.turn import Turn

T = TypeVar("T", covariant=True)

_NUMBER_OR_WORD = re.compile(
    r"\d/\d\b|(?<![\w.])\.\d+|(?:(?<![\w-])-)?\d+(?:[.,]\d+|[ \xa0\u202f]\d{3}\b)*|[^\W\d_]+"
)
_COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_ORDINAL = re.compile(r"\b\d+(?:st|nd|rd|th)\b|(?<=[a-z]{3})2\b(?![.,]\d)", re.IGNORECASE)
"""Also the 2 that doubles an Indonesian word: "kira2"."""
_MOST_DIGITS = 20
_LONGEST_SPELLING = 5
_MOST_COUNTED = 1000
_CLOCK_TIME = re.compile(r"\b\d{1,2}(?::\d\d)? ?[ap]\.?m\b|\b\d{1,2}:\d\d\b", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d")
_DAY_OF_MONTH = re.compile(r"(?:(\w+) )?\b(\d{1,2})(st|nd|rd|th|er)?\b")
_PHONE = re.compile(r"(?<![\w@])\+?\(?\d(?:[-. ()]{0,2}\d){6,19}(?![\w@])")
_SPOKEN_EMAIL = re.compile(
    r"(?<!\S)([\w.+-]+)(?: at | ?@ ?| arroba )(\w+)(?: dot |\.| punto | titik )([a-z]{2,4})\b"
)
_EMAIL = re.compile(r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+")


@dataclass(frozen=True)
class Span(Generic[T]):
    """A value, and where in a text it was found."""

    start: int
    end: int
    value: T
    sure: bool = True
    """False if the words could well mean something else."""

    def overlaps(self, other: "Span[Any]") -> bool:
        return self.start < other.end and other.start < self.end


def blanked(text: str, spans: Iterable[Span[Any]], filler: str = " ") -> str:
    """`text` without the spans. Everything else stays where it was."""
    for span in spans:
        text = text[: span.start] + filler * (span.end - span.start) + text[span.end :]
    return text


def find_phrases(turn: "Turn", text: str, key: str) -> list[Span[str]]:
    """Where `text` has phrases from a list."""
    letters = (unicodedata.normalize("NFKD", each)[0].lower()[0] if each.isalnum() else " " for each in text)
    return [Span(*match.span(), match[0]) for match in turn.texts.phrases(key).find("".join(letters))]


def find_emails(text: str) -> list[Span[str]]:
    """Also as people say them: "tom at example dot org"."""
    found = [Span(*match.span(), match[0]) for match in _EMAIL.finditer(text)]
    return found or [
        Span(*each.span(), f"{each[1]}@{each[2]}.{each[3]}") for each in _SPOKEN_EMAIL.finditer(text)
    ]


def find_phones(text: str, region: str | None = None) -> list[Span[str]]:
    """As they were typed. Without a country, any run of 7 to 20 digits could be one."""
    if region is None:
        return [Span(*match.span(), match[0]) for match in _PHONE.finditer(text)]
    import phonenumbers

    return [
        Span(match.start, match.end, match.raw_string)
        for match in phonenumbers.PhoneNumberMatcher(text, region, phonenumbers.Leniency.POSSIBLE)
        if phonenumbers.is_possible_number_with_reason(match.number)
        == phonenumbers.ValidationResult.IS_POSSIBLE
    ]


def find_numbers(turn: "Turn", text: str) -> list[Span[float]]:
    """In digits or in words: "500.000", "2,5", "5 juta", "dos y medio". One with two readings comes twice."""
    halves = find_phrases(turn, text, "numbers.half")
    tokens = list(
        _NUMBER_OR_WORD.finditer(blanked(_ORDINAL.sub(lambda match: " " * len(match[0]), text), halves))
    )
    found: list[Span[float]] = []
    scale, at = 1.0, 0
    while at < len(tokens):
        readings, scale_here, end = _number_at(turn, tokens, at)
        if readings:
            start, stop, spelled = tokens[at].start(), tokens[end - 1].end(), tokens[at][0].isalpha()
            gap = text[found[-1].end : start].strip() if found else None
            if half := next(
                (each for each in halves if not text[each.end : start].strip() and each.end <= start), None
            ):
                halves.remove(half)  # "Medio millón"
                start, readings = half.start, [readings[0] / 2]
            elif half := next((each for each in halves if start < each.start < stop), None):
                halves.remove(half)  # "Dua setengah juta"
                readings = [readings[0] + scale_here / 2]
            elif gap is not None and (
                (not gap and scale > max(readings[0], 1))  # "2 juta 500 ribu"
                or (
                    spelled
                    and turn.texts.says(gap, "words.and")
                    and found[-1].value % 100 == 0
                    and readings[0] < 100
                )
            ):
                larger = found.pop()
                start, readings = larger.start, [larger.value + readings[0]]
            # A lone "un" or "one" is more often "a" than a count.
            sure = len(readings) == 1 and not (readings == [1] and spelled and len(tokens) > 3)
            found += [Span(start, stop, float(each), sure) for each in readings]
            scale = scale_here
        at = max(end, at + 1)
    for half in halves:
        before = found[-1] if found and found[-1].end <= half.start else None
        if before and len(words(text[before.end : half.start])) <= 1:  # "2 pies y medio"
            found[-1] = Span(before.start, before.end, before.value + scale / 2)
        else:  # "Half a kilo", or "kilo y medio".
            found.append(
                Span(half.start, half.end, 1.5 if turn.texts.says(half.value, "numbers.and_half") else 0.5)
            )
    return found


def _number_at(turn: "Turn", tokens: Sequence[re.Match[str]], at: int) -> tuple[list[float], float, int]:
    """The readings of the number that begins here, the scale word that it ends in, and the token after it."""
    spellings, scales = (ChainMap(*each) for each in zip(*map(_number_words, _languages(turn)), strict=True))
    said = ["".join(words(token[0])) for token in tokens[at : at + _LONGEST_SPELLING + 1]]
    readings, length = _readings(tokens[at][0], turn.language), 1
    if not readings:
        length = next((n for n in range(_LONGEST_SPELLING, 0, -1) if " ".join(said[:n]) in spellings), 0)
        length = min(length, len(said))
        readings = [spellings[" ".join(said[:length])]] if length else []
    for value, key in turn.texts.labelled("numbers.other_spellings").items() if not readings else ():
        if turn.texts.says(said[0], key):
            return [float(value)], float(value) if float(value) in scales.values() else 1, at + 1
    following = said[length] if length < len(said) else ""
    scale = scales.get(following) or (12 if turn.texts.says(following, "numbers.dozen") else 0)
    if scale and (readings or len(following) > 2):
        return [each * scale for each in readings[:1] or [1]], scale, at + length + 1
    return readings, 1, at + length


def _readings(digits: str, language: str) -> list[float]:
    """By the language's own marks, or else by the other convention, which many of its speakers use too."""
    from babel.numbers import NumberFormatError, get_decimal_symbol, parse_decimal

    if not digits[-1].isdecimal() or len(digits) > _MOST_DIGITS:
        return []
    if "/" in digits:
        return [int(digits[0]) / int(digits[2])] if digits[0] < digits[2] else []
    digits, point = "".join(digits.split()), get_decimal_symbol(_locale(language))
    readings = []
    for convention in ("en", "de") if point == "." else ("de", "en"):
        with suppress(NumberFormatError):
            readings.append(float(parse_decimal(digits, convention, strict=True)))
    # "1,500" is one and a half in Madrid, and fifteen hundred in Mexico City.
    return readings if point in digits and _COULD_BE_THOUSANDS.fullmatch(digits) else readings[:1]


@cache
def _number_words(language: str) -> tuple[dict[str, float], dict[str, float]]:
    """How a language spells the numbers up to 1,000, and its words for thousand, million and billion."""
    from babel.numbers import format_compact_decimal
    from unicode_rbnf import RbnfEngine

    spellings: dict[str, float] = {}
    if language in RbnfEngine.get_supported_languages():
        engine = RbnfEngine.for_language(language)
        for number in range(1000, -1, -1):
            for spelling in engine.format_number(number).text_by_ruleset.values():
                spellings[" ".join(words(spelling.replace("\xad", "")))] = number
    scales: dict[str, float] = {"k": 1000}
    lengths: tuple[Literal["long", "short"], ...] = ("long", "short")
    for scale in (10**3, 10**6, 10**9):
        for count, length in ((count, length) for count in (1, 2) for length in lengths):
            written = format_compact_decimal(count * scale, format_type=length, locale=_locale(language))
            # Not single letters: "2 m" is more often metres.
            if len(word := "".join(words(written.removeprefix(str(count))))) > 1 and word.isalpha():
                scales.setdefault(word, scale)
    return {word: value for word, value in spellings.items() if word not in scales}, scales


def find_dates(turn: "Turn", text: str, towards: Literal["past", "future"] = "future") -> list[Span[date]]:
    """`towards` is which way to read a weekday, or a date without a year."""
    for days, key in turn.texts.labelled("dates.counted_from").items():
        for phrase in find_phrases(turn, text, key):  # "Two weeks from Friday"
            start = next(iter(_plain_dates(turn, " " * phrase.end + text[phrase.end :], towards)), None)
            if start and len(words(text[phrase.end : start.start])) <= 1:
                numbers = find_numbers(turn, text[: phrase.start])
                count = next((each for each in numbers if not text[each.end : phrase.start].strip()), None)
                day = start.value + timedelta(
                    int(days) * min(abs(count.value) if count else 1, _MOST_COUNTED)
                )
                # "A few days after" gives no count.
                sure = start.sure and (count is not None or not phrase.value.split()[0].endswith("s"))
                found = Span((count or phrase).start, start.end, day, sure)
                others = _plain_dates(turn, blanked(text, [found]), towards)
                return sorted([found, *others], key=lambda span: span.start)
    return _plain_dates(turn, text, towards)


def _plain_dates(turn: "Turn", text: str, towards: str) -> list[Span[date]]:
    import dateparser
    from dateparser.search import search_dates

    today = turn.now.date()
    settings: Any = {"RELATIVE_BASE": datetime.combine(today, time()), "PREFER_DATES_FROM": towards}
    found: list[Span[date]] = []
    # Everyday words that the library lacks are listed under what it would understand: `days."2 days ago"`.
    everyday = [
        (span, meaning)
        for meaning, key in turn.texts.labelled("days").items()
        for span in find_phrases(turn, text, key)
    ]
    for span, meaning in sorted(everyday, key=lambda each: each[0].start - each[0].end):
        if text[span.start : span.end].strip() and (
            day := dateparser.parse(meaning, languages=["en"], settings=settings)
        ):
            found.append(Span(span.start, span.end, day.date()))
            text = blanked(text, [span])
    text = blanked(text, find_phrases(turn, text, "dates.time_of_day"))
    text = _CLOCK_TIME.sub(lambda match: " " * len(match[0]), text)
    for number in find_numbers(turn, text):  # "Hace dos días"
        if number.sure and text[number.start].isalpha() and number.value in range(32):
            digits = f"{number.value:g}".ljust(number.end - number.start)
            text = text[: number.start] + digits + text[number.end :]

    for language in map(_locale, _languages(turn)):
        order = {"DATE_ORDER": "DMY"} if _day_comes_first(language) and not _YEAR_FIRST.search(text) else {}
        for said, day in search_dates(text, languages=[language], settings=settings | order) or ():
            match = re.search(r"\W*".join(map(re.escape, said.split())), text)
            if match and _names_a_day(said, language):
                found.append(Span(*match.span(), day.date(), not turn.texts.contains(said, "dates.vague")))
                text = blanked(text, found[-1:])
        if found:
            break
    numbered = list(_days_of_the_month(turn, text, towards))
    if len(found) == len(numbered) == 1 and found[0].value.weekday() == numbered[0].value.weekday():
        found = []  # "Sabtu, tanggal 20" is that Saturday, and not the next one.
    return sorted(found or numbered or _misspelt_weekdays(turn, text, towards), key=lambda span: span.start)


def _day_comes_first(language: str) -> bool:
    from babel.dates import get_date_format

    return get_date_format("short", language).pattern.startswith("d")


def _misspelt_weekdays(turn: "Turn", text: str, towards: str) -> Iterator[Span[date]]:
    from babel.dates import get_day_names

    step = timedelta(1 if towards == "future" else -1)
    for day in (turn.now.date() + step * n for n in range(1, 8)):
        name = "".join(words(get_day_names(locale=_locale(turn.language))[day.weekday()]))
        for match in re.finditer(r"[\w'’]{5,12}", text):
            typed = "".join(words(match[0]))
            if damerau_levenshtein_distance(typed, name) <= 1 and (
                typed == name or typed not in turn.texts.vocabulary
            ):
                yield Span(*match.span(), day)


def _names_a_day(said: str, language: str) -> bool:
    """The library also takes a bare month, such as "may", or a bare number."""
    from babel.dates import get_month_names

    months = {
        word
        for names in (
            get_month_names("wide", locale=language),
            get_month_names("abbreviated", locale=language),
        )
        for name in names.values()
        for word in words(name)
    }
    tokens = words(said)
    numbers = [each for each in tokens if each[0].isdecimal()]
    if months.intersection(tokens):
        return bool(numbers)
    if len(numbers) > 1 and re.search(r"\d[-/]\d|\d\.\d+\.\d", said):
        return True
    return any(len(each) > 2 and each not in ("the", "just") for each in tokens if each not in numbers)


def _days_of_the_month(turn: "Turn", text: str, towards: str) -> Iterator[Span[date]]:
    """ "The 20th", "el 20" or "tanggal 20": the nearest such day."""
    step = timedelta(1 if towards == "future" else -1)
    for match in _DAY_OF_MONTH.finditer(text):
        if match[3] or turn.texts.says(match[1] or "", "dates.before_day_of_month"):
            days = (turn.now.date() + step * n for n in range(62))
            if day := next((each for each in days if each.day == int(match[2])), None):
                yield Span(match.start(2), match.end(), day)


def written_date(turn: "Turn", day: date) -> str:
    """As people write it: "Saturday, March 13, 2027"."""
    from babel.dates import format_date, get_date_format

    locale = _locale(turn.language)
    return format_date(day, get_date_format("full", locale).pattern.replace("dd", "d"), locale)


def written_number(turn: "Turn", number: float) -> str:
    """With the language's own marks. Four digits may be a year, so they are not grouped."""
    from babel.numbers import format_decimal

    locale = _locale(turn.language)
    return format_decimal(number, "#,##0.######", locale, group_separator=abs(number) >= 10_000)


def _languages(turn: "Turn") -> tuple[str, ...]:
    """The conversation's comes first. A word or two in another does not switch it, but must still be read."""
    return tuple(dict.fromkeys([turn.language, *turn.texts.languages]))


@cache
def _locale(language: str) -> str:
    """English, for a language that the libraries do not know."""
    from babel.localedata import exists

    return language if exists(language) else "en"
