"""Checks on single answers."""

import re

import phonenumbers

from frontdesk import Turn, without_secrets

_IMMIGRATION = re.compile(
    r"undocumented|indocumentad|i[mn]migra[ntc]|migratori|green card|\bdaca\b|asylum|(?:not? an? (?:us )?|non-?)citizen"
    r"|(?:sin|no t\w+) (?:papeles|documentos)|(?:no|n'?t have|without) papers|here illegally|(?:soy|somos) ilegal",
    re.IGNORECASE,
)
_REMOVED = "[removed]"
_US_NUMBER = re.compile(r"\([2-9]\d\d\) \d{3}-\d{4}", re.ASCII)
_DEPTH = re.compile(r"""(\d*\.?\d+)\s*([^\W\d]+|['’"”]|)""")
_PART = re.compile(r"\b(?:half|quarter|medi[oa]|cuarto)\b")
_INCHES_IN = {
    **dict.fromkeys(("", '"', "”", "in", "ins", "inch", "inches", "pulg", "pulgada", "pulgadas"), 1.0),
    **dict.fromkeys(("'", "’", "ft", "foot", "feet", "pie", "pies"), 12.0),
    **dict.fromkeys(("cm", "centimeters", "centimetros", "centímetros"), 1 / 2.54),
    **dict.fromkeys(("m", "meter", "meters", "metro", "metros"), 100 / 2.54),
}


def without_private_details(text: str) -> str:
    """We never ask for these. If someone gives them anyway, they stay out of the report."""
    clauses = re.split(r"((?<=[.,;!?])\s+|\n| and | y )", without_secrets(text.strip()))
    return "".join(_REMOVED if _IMMIGRATION.search(clause) else clause for clause in clauses)


def line(text: str) -> str:
    return " ".join(without_private_details(text).split())


def name(text: str) -> str:
    if not any(map(str.isalpha, text.replace(_REMOVED, ""))) or text[0].isdigit():
        raise ValueError("that is not a name")
    return text


def address(text: str) -> str:
    if len(text.replace(_REMOVED, "").split()) < 2:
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


def inches(turn: Turn, text: str) -> float:
    """One number, in inches unless it has another unit. "3 steps" and "2 and a half feet" are refused."""
    text = text[:200].lower()
    depths = _DEPTH.findall(text)
    if len(depths) != 1 or depths[0][1] not in _INCHES_IN or _PART.search(text):
        raise ValueError("give one depth")
    number, unit = depths[0]
    return round(float(number) * _INCHES_IN[unit], 1)
