"""Taking identity numbers, card numbers and passwords out of text, while leaving what a responder needs."""

import re

REMOVED = "[removed]"

_GAP = r"(?:\ ?[-.‐-―]\ ?|[^\S\n]{1,2})"
_STATES = (
    "A[KLRSZ]|C[AOT]|D[CE]|FL|G[AU]|HI|I[ALN]|K[SY]|LA|M[ADEINOPST]|N[CDEHJMVY]|O[HKR]|P[AR]|RI|S[CD]|T[NX]|UT|V[AIT]"
    "|W[AIVY]"
)
"""All but Idaho, which is also how an identity number is introduced."""
_WAY_TO_REACH = (
    r"\b(?:call|text|phone|cell|mobile|tel|wa|whatsapp|hp|telp|ll[aá]m\w+|tel[eé]fono|celular|m[oó]vil"
    r"|zip|postal)\b"
)
_PHONE_OR_ZIP = rf"(?:1{_GAP})?\d{{3}}{_GAP}\d{{3}}{_GAP}\d{{4}}|\d{{5}}-\d{{4}}"
_SOCIAL_SECURITY = rf"\d{{3}}{_GAP}\d{{2}}{_GAP}\d{{4}}"
_CARD = rf"\d{{12,19}}|\d{{4}}(?:{_GAP}\d{{4,6}}){{2,3}}"

_BY_SHAPE = re.compile(
    rf"""
    (?P<innocent>
        # A phone number with its country's code.
        \+\d(?:[\ .-]?\d){{6}} (?:(?!\ (?:{_SOCIAL_SECURITY}|{_CARD}))[\ .-]?\d){{0,8}}\b
        # A coordinate, and a round sum.
      | \b\d{{1,3}}\.\d{{5,}} | \b\d{{5}}0000\b
        # Nine digits that are a ZIP+4 code, a phone number or a price.
      | (?:\b(?:{_STATES}),?|{_WAY_TO_REACH}(?:(?!ssn|social)\D){{0,12}}|[$€£]|\brp\.?)\ ?\d{{9}}\b
    )
    | (?<!\d)(?<!\d-) (?:{_SOCIAL_SECURITY}|(?P<long>{_CARD})) (?!\d)
      # A Social Security or routing number with no gaps, an alien number, and an IBAN.
    | \b\d{{9}}\b | \bA-?\d{{8,9}}\b
    | (?-i:\b[A-Z]{{2}}\d{{2}}(?:\ ?[A-Z]{{4}})?(?:\ ?\d[A-Z\d]{{3}}){{3,7}}(?:\ ?\d{{1,3}})?\b)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BY_NAME = re.compile(
    rf"""
      # An identity or account number.
      \b(?: ssn?|social\ security|(?:my|seguro)\ social|itin|passport|pasaporte|passeport|paspor|licen[sc]e|licencia
          | nik|ktp|npwp|account|acct|routing|cuenta|compte|rekening|card|tarjeta|carte|kartu )\b
      (?:(?!{_WAY_TO_REACH})[^\d.+(\[\n]|(?<=no)\.){{0,30}}?
      \b(?!(?:{_PHONE_OR_ZIP})(?![\d-])) [a-z]{{0,2}}\d(?:\d{{5,18}}|(?:{_GAP}?\d){{7,18}})\b
      # A PIN, unless responders may need it to get in.
    | (?<!gate\ )(?<!door\ )(?<!lock\ )(?<!box\ ) \b(?:pin|nip|cvv2?|cvc|otp|(?:verification|one.time)\ code)\b
      (?:\ (?:number|code|is|es|est|saya)\b|[\ :=\#]){{0,8}} \d{{3,8}}\b(?![.-]\d)
      # A password, if it follows a colon or has a digit in it.
    | \b(?:password|contraseña|mot\ de\ passe|kata\ sandi) (?:\ (?:is|es|est|saya))?
      (?:\ ?[:=]\ ?|\ (?=[^\s\d]{{0,64}}\d)) \S+
    """,
    re.IGNORECASE | re.VERBOSE,
)


def without_secrets(text: str) -> str:
    """Social Security, card and account numbers, PINs and passwords become "[removed]".

    Phone numbers, ZIP codes, house numbers and coordinates stay.
    """
    return _BY_NAME.sub(REMOVED, _BY_SHAPE.sub(_unless_innocent, text))


def _unless_innocent(found: re.Match[str]) -> str:
    return found[0] if found["innocent"] or (found["long"] and _is_phone(found["long"])) else REMOVED


def _is_phone(number: str) -> bool:
    """A long one begins with 0, or with its country's code."""
    import phonenumbers

    digits = re.sub(r"\D", "", number)
    if digits.startswith("0"):
        return len(digits) <= 14
    try:
        return len(digits) <= 14 and phonenumbers.is_valid_number(phonenumbers.parse(f"+{digits}"))
    except phonenumbers.NumberParseException:
        return False
