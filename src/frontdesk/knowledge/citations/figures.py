"""Finds the numbers, dates, amounts, section references and links in a text, however they are spelled."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal

from frontdesk.knowledge.citations.vocabulary import Vocabulary, vocabularies

CURRENCIES = {
    "$": "usd",
    "us$": "usd",
    "usd": "usd",
    "rp": "idr",
    "idr": "idr",
    "€": "eur",
    "eur": "eur",
    "£": "gbp",
}
_CURRENCY = r"(?:\b(?:us\$|usd|rp|idr|eur)\.?|[$€£])"
_NUMBER = r"\d+(?:[.,]\d+)*"
_PARAGRAPHS = r"(?:\((?:\d{1,2}|[a-z]|[ivx]{2,5})\))"
_DAY = r"[0-3]?\d(?:st|nd|rd|th|er)?\b"


@dataclass(frozen=True)
class Figure:
    kind: Literal["number", "date", "section", "link"]
    readings: tuple[str, ...]
    """Its value in a standard spelling, likeliest first: 5/3/2027 is either of two dates."""
    written: str
    start: int
    end: int
    unit: str | None = None


def in_digits(text: str, vocabulary: Vocabulary) -> str:
    """`text` with spelled numbers as digits. A lone "one" stays, unless a unit follows it."""

    def convert(run: re.Match[str]) -> str:
        words, parts = re.split("[ -]", run[0]), []
        if run[0].lower() in vocabulary.ones:
            following = re.match(r"[ -](\w+)", run.string[run.end() : run.end() + 20])
            counted = following and (
                following[1].lower() in vocabulary.units or following[1] in vocabulary.scales
            )
            return "1" if counted and run[0].lower() in vocabulary.cardinals else run[0]
        while words:
            phrases = ((" ".join(words[:size]).lower(), size) for size in range(min(6, len(words)), 0, -1))
            value, size = next(
                ((vocabulary.cardinals[p], n) for p, n in phrases if p in vocabulary.cardinals), (None, 1)
            )
            parts.append(words[0] if value is None else str(value))
            del words[:size]
        return " ".join(parts)

    text = re.sub(r"(?i)\b(hundred|thousand) and (?=\w)", r"\1 ", text)
    return vocabulary.spelled.sub(convert, re.sub(r"(?i)\bpo?ur cent\b|\bpor ciento\b", "%", text))


def find(text: str, vocabulary: Vocabulary) -> Iterator[Figure]:
    """The figures of a folded text whose numbers are in digits."""
    for match in _pattern(vocabulary).finditer(text):
        found = {name: value.lower() for name, value in match.groupdict().items() if value}
        kind: Literal["number", "date", "section", "link"] = "number"
        unit = None
        if link := found.get("link"):
            kind, readings = "link", [re.sub(r"^(https?://)?(www\.)?|[/.,;:!?]+$", "", link)]
        elif section := found.get("section") or found.get("title"):
            kind, readings = "section", [re.sub(r"\s|(?<=[a-z])\.", "", section)]
        elif "numeric" in found or "month" in found or "month2" in found:
            kind, readings = "date", _dates(found, vocabulary)
        elif "hour" in found:
            readings, unit = _times(found), "time"
        elif phone := found.get("phone"):
            readings = [re.sub(r"\D", "", phone)[-9:]]
        else:
            readings, unit = (
                _amount(found, vocabulary),
                _unit(found, text[match.end() : match.end() + 40], vocabulary),
            )
        yield Figure(kind, tuple(readings), match[0].strip(), match.start(), match.end(), unit)


def is_among(figure: Figure, given: Sequence[Figure], text: str) -> bool:
    """Whether `text`, whose figures are `given`, holds `figure`."""
    if any(same(figure, other) for other in given):
        return True
    value = figure.readings[0]
    if figure.kind == "link":
        return any(other.kind == "link" and other.readings[0].startswith(f"{value}/") for other in given)
    if figure.kind == "section":
        return _has_paragraph(value, given, text)
    if figure.kind == "date":  # "July 16" in a text about 2007
        year, rest = value.split("-", 1)
        return any(f"-{rest}" in other.readings for other in given) and year in text
    dates = [other.readings[0].split("-") for other in given if other.kind == "date"]
    return figure.unit is None and any(value in (year, day) for year, _, day in dates)


def same(figure: Figure, other: Figure) -> bool:
    """Whether `other` states `figure`, perhaps more exactly."""
    if figure.kind != other.kind:
        bare = {figure.kind, other.kind} == {"number", "section"} and not figure.unit
        return bare and figure.written == other.written.split("(")[0]
    if figure.unit and other.unit and figure.unit != other.unit and "time" not in (figure.unit, other.unit):
        return False
    if figure.kind == "date":
        return any(
            all(
                part in ("", theirs) for part, theirs in zip(ours.split("-"), reading.split("-"), strict=True)
            )
            for ours in figure.readings
            for reading in other.readings
        )
    if figure.kind == "section":
        return f"{other.readings[0]}(".startswith(f"{figure.readings[0]}(")
    return figure.readings[0] in other.readings or other.readings[0] in figure.readings


def _has_paragraph(reference: str, given: Sequence[Figure], text: str) -> bool:
    """A passage labelled 656.17(e) holds 656.17(e)(1)(i) if paragraphs (1) and (i) follow in it."""
    rests = [
        reference.removeprefix(other.readings[0])
        for other in given
        if other.kind == "section" and reference.startswith(f"{other.readings[0]}(")
    ]
    if reference.startswith("("):
        rests.append(reference)
    printed = re.findall(_PARAGRAPHS, text.lower())
    for rest in rests:
        remaining = iter(printed)
        if all(part in remaining for part in re.findall(_PARAGRAPHS, rest)):
            return True
    return False


@cache
def _months() -> dict[str, int]:
    names = [(name, n) for each in vocabularies().values() for n, name in enumerate(each.months, 1)]
    return {name[:3]: n for name, n in names if name[:3] not in ("jui", "ago")} | dict(names) | {"sept": 9}


@cache
def _pattern(vocabulary: Vocabulary) -> re.Pattern[str]:
    month = rf"(?:{'|'.join(_months())})\b"
    scale = rf"(?:{'|'.join(vocabulary.scales)})\b"
    whole = "|".join(name for name in vocabulary.scales if len(name) > 2)
    return re.compile(
        rf"""(?<!\w)(?:
          (?P<link>https?://[^\s<>)\]"]+ | [\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+
              | (?:[a-z\d-]{{1,63}}\.){{1,5}}(?:gov|com|org|net|edu|io|id|co|info|app|me|ly)\b(?:/[^\s<>)\]"]*)?)
        | (?P<title>\d+\s(?:C\.?F\.?R|U\.?S\.?C)\b)
        | (?P<section>\d+(?:\.\d+)?{_PARAGRAPHS}+ | {_PARAGRAPHS}{{2,}} | (?<=paragraph\s){_PARAGRAPHS}
              | (?:(?<=§)|(?<=§\s)|(?<=CFR\s)|(?<=section\s))\d+\.\d+)
        | (?P<numeric>\d{{4}}-\d\d-\d\d(?!\d) | \d\d?/\d\d?/(?:\d{{4}}|\d\d)\b | \d\d?[.-]\d\d?[.-]\d{{4}}\b)T?
        | (?P<day>{_DAY})\s(?:of\s|de\s)?(?P<month>{month})(?:\.?,?\s(?:del?\s)?(?P<year>\d{{4}})\b)?
        | (?P<month2>{month})\.?\s(?=(?:del?\s)?\d{{4}}\b|{_DAY})
              (?P<day2>{_DAY})?(?:,?\s?(?:del?\s)?(?P<year2>\d{{4}})\b)?
        | (?P<phone>(?:\+?\d{{1,3}}[ -])?(?:\(\d{{3,4}}\)\s?|\d{{3,4}}[ -])\d{{3,4}}-\d{{3,4}}\b | \+?\d{{10,15}}\b)
        | (?P<hour>[0-2]?\d)(?=:[0-5]\d|(?:\.[0-5]\d)?\s?[ap]\.?\s?m\b)
              (?:[:.](?P<minute>\d\d)(?::\d\d)?)?(?:\s?(?P<half>[ap])\.?\s?m\b)?
        | (?P<currency>{_CURRENCY}\s?)?(?P<amount>(?:{_NUMBER}\s?{scale}\s?)+(?:\d{{1,3}}\b(?![.,]\d))?
              | {_NUMBER} | (?:{whole})\b)(?:(?:st|nd|rd|th)\b)?
        ) | (?P<joined>{_NUMBER})""",
        re.VERBOSE | re.IGNORECASE,
    )


def _dates(found: dict[str, str], vocabulary: Vocabulary) -> list[str]:
    """As year-month-day, with the parts that were not written left empty."""
    if numeric := found.get("numeric"):
        first, second, third = map(int, re.split(r"\D", numeric))
        if first > 31:
            return [f"{first}-{second}-{third}"]
        orders = [(first, second), (second, first)][:: 1 if vocabulary.language == "en" else -1]
        year = third if third > 99 else 2000 + third
        return [f"{year}-{month}-{day}" for month, day in orders if month <= 12] or [
            f"{year}-{first}-{second}"
        ]
    day = re.sub(r"^0|\D", "", found.get("day") or found.get("day2", ""))
    return [
        f"{found.get('year') or found.get('year2', '')}-{_months()[found.get('month') or found['month2']]}-{day}"
    ]


def _times(found: dict[str, str]) -> list[str]:
    """As a decimal, the way that "17.30" reads: on the 24-hour clock, then on the 12-hour one."""
    hour = int(found["hour"])
    if half := found.get("half"):
        hour = hour % 12 + (12 if half == "p" else 0)
    return [_spell(Decimal(f"{each}.{found.get('minute', 0)}")) for each in (hour, hour % 12 or 12)]


def _amount(found: dict[str, str], vocabulary: Vocabulary) -> list[str]:
    written = found.get("amount") or found["joined"]
    parts = re.findall(rf"(?=\w)({_NUMBER})?\s?([a-z]+)?", written)
    values = [_value(digits or "1") for digits, _ in parts]
    if None in values:  # a version or a clause number
        return [written]
    powers = [vocabulary.scales.get(scale, 0) for _, scale in parts]
    return [_spell(sum((v.scaleb(power) for v, power in zip(values, powers, strict=True) if v), Decimal()))]


def _value(digits: str) -> Decimal | None:
    """A group of three digits is a thousand, whichever mark is used: 1,500 and 1.500 are the same."""
    parts = re.fullmatch(r"([1-9]\d{0,2}(?:[.,]\d{3})+|\d+)(?:[.,](\d+))?", digits)
    return Decimal(f"{re.sub('[.,]', '', parts[1])}.{parts[2] or 0}") if parts else None


def _spell(value: Decimal) -> str:
    return f"{value:.8f}".rstrip("0").rstrip(".")


def _unit(found: dict[str, str], following: str, vocabulary: Vocabulary) -> str | None:
    if currency := found.get("currency"):
        return CURRENCIES[currency.rstrip(". \n\t")]
    if following.lstrip().startswith("%"):
        return "percent"
    words = re.match(r"(?:[ -][a-z]+){0,3}", following.lower())
    for word in re.findall("[a-z]+", words[0] if words else ""):  # "10 consecutive business days"
        if unit := vocabulary.units.get(word) or CURRENCIES.get(word):
            return unit
        if word in vocabulary.common:
            break
    return None
