"""Reading and checking single answers."""

import re

import phonenumbers

from frontdesk import Turn, find_numbers, without_secrets, words
from frontdesk.assistants.damage.levels import OUTLET_INCHES, Water

_IMMIGRATION = re.compile(
    r"undocumented|indocumentad|i[mn]migra[ntc]|migratori|green card|\bdaca\b|asylum|(?:not? an? (?:us )?|non-?)citizen"
    r"|(?:sin|no t\w+) (?:papeles|documentos)|(?:no|n'?t have|without) papers|here illegally|(?:soy|somos) ilegal",
    re.IGNORECASE,
)
# "12 Asylum Ave" and "Immigrant Trail" say nothing about anyone's status.
_STREET = re.compile(
    r"\b\w+ (?:st|street|ave|avenue|rd|road|dr|drive|ln|lane|blvd|way|ct|cir|pl|hill|trail|trl|pkwy|creek|pass)\b"
    r"|\b(?:calle|avenida|camino) (?:del? )?\w+",
    re.IGNORECASE,
)
_NINE_DIGITS = re.compile(r"\b([0-9]{5})([0-9]{4})\b")
REMOVED = "[removed]"
_LIKELY = 0.6
_US_NUMBER = re.compile(r"\([2-9]\d\d\) \d{3}-\d{4}", re.ASCII)
_UNIT = re.compile(r"""[ -]*(?:and a half |y medio )?([^\W\d]+|''|['’"”]|)""")
_A_UNIT = re.compile(
    r"(?:\b(?:an?|one|un|1) |\b)(?=(?:foot|pie|metro) (?:and a half|y medio))|\ban? (?=foot|inch|meter)"
)
_INCHES_IN = {
    **dict.fromkeys(('"', "”", "''", "in", "ins", "inch", "inches", "pulg", "pulgada", "pulgadas"), 1.0),
    **dict.fromkeys(("'", "’", "ft", "foot", "feet", "pie", "pies"), 12.0),
    **dict.fromkeys(("cm", "centimeters", "centimetros", "centímetros"), 1 / 2.54),
    **dict.fromkeys(("m", "meter", "meters", "metro", "metros"), 100 / 2.54),
}


def without_private_details(text: str) -> str:
    """We never ask for these. If someone gives them anyway, they stay out of the report."""
    text = without_secrets(_NINE_DIGITS.sub(_as_a_zip, text.strip()))
    if not _IMMIGRATION.search(text):
        return text
    clauses = re.split(r"((?<=[.,;!?])\s+|\n| and | y )", text)
    return "".join(REMOVED if _IMMIGRATION.search(_STREET.sub("", each)) else each for each in clauses)


def _as_a_zip(digits: re.Match[str]) -> str:
    """A ZIP+4 with no hyphen looks like a Social Security number. After its own town or a street, it gets one."""
    if digits[0] in without_secrets(digits.string):
        return digits[0]
    import zipcodes

    before = " ".join(words(digits.string[max(digits.start() - 60, 0) : digits.start()]))
    places = zipcodes.matching(digits[1])
    towns = [town.lower() for place in places for town in (place["city"], *place["acceptable_cities"])]
    after_its_town = any(
        re.search(rf"{re.escape(town)}(?: (?!ssn?$|social$)\w+)?$", before) for town in towns
    )
    after_a_street = bool(places) and _STREET.fullmatch(" ".join(before.split()[-2:]))
    return f"{digits[1]}-{digits[2]}" if after_its_town or after_a_street else digits[0]


def line(text: str) -> str:
    return " ".join(without_private_details(text).split())


def name(text: str) -> str:
    if not any(map(str.isalpha, text.replace(REMOVED, ""))) or text[0].isdigit():
        raise ValueError("that is not a name")
    return text


def address(text: str) -> str:
    if len(text.replace(REMOVED, "").split()) < 2:
        raise ValueError("give a street with its city or ZIP, or directions")
    return text


def phone(text: str) -> str:
    if _US_NUMBER.fullmatch(
        text
    ):  # As stored. Parsing it again would take a third of the time to load a report.
        return text
    found = next(
        iter(phonenumbers.PhoneNumberMatcher(text[:200], "US", phonenumbers.Leniency.POSSIBLE)), None
    )
    if (
        not found
        or phonenumbers.is_possible_number_with_reason(found.number)
        != phonenumbers.ValidationResult.IS_POSSIBLE
    ):
        raise ValueError("that is not a phone number with its area code")
    formats = phonenumbers.PhoneNumberFormat
    return phonenumbers.format_number(
        found.number, formats.NATIONAL if found.number.country_code == 1 else formats.INTERNATIONAL
    )


def pin(turn: Turn, clause: str) -> str | None:
    """The words that put a location pin in place of an address. Saving turns them into its coordinates."""
    return clause if turn.texts.says(clause, "form.address.pin") else None


def inches(turn: Turn, text: str) -> float:
    """One depth, in inches unless it has another unit. "3 steps" and "4 or 5 feet" are refused."""
    depths = _depths(turn, text)
    measured = [number * _INCHES_IN[unit] for number, unit in depths if unit in _INCHES_IN]
    if len(depths) == 2 and [_INCHES_IN.get(unit) for _, unit in depths] == [12, 1]:
        return sum(measured)  # "2 ft 6 in"
    if len(measured) == 1 and not any(
        turn.texts.says(unit, "words.or") or unit in ("", "to", "a") for _, unit in depths
    ):
        return round(measured[0], 1)
    if len(depths) == 1 and (not depths[0][1] or turn.texts.says(depths[0][1], "words.function")):
        return depths[0][0]
    raise ValueError("give one depth")


def _depths(turn: Turn, text: str) -> list[tuple[float, str]]:
    """Each number, with the word after it."""
    text = _A_UNIT.sub("1 ", text[:300].lower())
    units = ((span, _UNIT.match(text, span.end)) for span in find_numbers(turn, text))
    return [(span.value, unit[1]) for span, unit in units if unit and (span.sure or unit[1] in _INCHES_IN)]


def depth_inside(turn: Turn, clause: str) -> float | None:
    """A depth of water in the home, which "3 feet in the yard" and "a 3 foot hole" are not."""
    if not any(unit in _INCHES_IN for _, unit in _depths(turn, clause)):
        return None
    measures = turn.texts.classifier(turn.texts.labelled("form.water_depth_inches.examples"))
    try:
        return inches(turn, clause) if measures.scores(clause)["answer"] > _LIKELY else None
    except ValueError:
        return None


def water_height(turn: Turn, clause: str) -> Water | None:
    if not (depth := depth_inside(turn, clause)):
        return None
    return "at_outlets" if depth >= OUTLET_INCHES else "below_outlets"


def over_60(turn: Turn, clause: str) -> str | None:
    """A number from 60 to 110 beside a word for a person is an age: "my mom, shes 82"."""
    ages = [span for span in find_numbers(turn, clause) if 60 <= span.value <= 110]
    of_a_person = ages and turn.texts.contains(clause, "form.residents.beside_an_age")
    return "over_60" if of_a_person and not turn.texts.contains(clause, "form.residents.not_an_age") else None


def county(turn: Turn, text: str) -> str:
    """The one county that a text names."""
    found = [named] if (named := named_county(turn, text)) else list(_counties(turn, text))
    if len(found) != 1:
        raise ValueError("give one county")
    return found[0]


def named_county(turn: Turn, clause: str) -> str | None:
    """One that is called a county: "Harris County", or "condado de Harris"."""
    return next((name for name, called in _counties(turn, clause).items() if called), None)


def _spellings(name: str) -> set[str]:
    """As the list of counties has them: "St. Tammany", "McLennan", "DeWitt"."""
    return {
        name,
        re.sub(r"^(?:St|Saint) ", "St. ", name),
        re.sub(r"^(Mc|De)(\w)", lambda m: m[1] + m[2].upper(), name),
    }


def _counties(turn: Turn, text: str) -> dict[str, bool]:
    """The counties of the United States in a text, and whether it calls each one a county."""
    import zipcodes

    tokens, found, at = ["fort" if each == "ft" else each for each in words(text[:200])], {}, 0
    if len(tokens) > 8 and not turn.texts.contains(text, "form.county.word"):
        return {}
    while at < len(tokens):
        for length in (3, 2, 1):
            name = " ".join(tokens[at : at + length]).title()
            beside = [*tokens[max(at - 2, 0) : at], *tokens[at + length : at + length + 1]]
            called = turn.texts.contains(" ".join(beside), "form.county.word") and "road" not in tokens
            plausible = (
                called or not set(tokens[at : at + length]) <= turn.texts.vocabulary or len(tokens) == 1
            )
            denied = (
                at > 0 and turn.texts.says(tokens[at - 1], "words.instead_of") and at + length < len(tokens)
            )
            if (
                plausible
                and not denied
                and name != "Texas"
                and any(
                    zipcodes.filter_by(county=f"{spelt} {kind}")
                    for spelt in _spellings(name)
                    for kind in ("County", "Parish")
                )
            ):
                found[name] = called
                at += length - 1
                break
        at += 1
    return found
