"""Finds links, emails, phone numbers and reference numbers, and tells whether another text holds them."""

import html
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["link", "email", "phone", "reference"]

EMERGENCY_NUMBERS = ("911", "112")
"""Advice to call one of these is never held back."""

_QUOTES = ('"', "“")
_MARKUP = re.compile(r"[*\\`\u00ad\u200b-\u200d\u2060\ufe0f\u20e3]")
_DASH = re.compile("[\u2010-\u2013\u2212]")
_DIGIT_WORDS = {
    word: str(digit)
    for words in (
        "zero one two three four five six seven eight nine",
        "cero uno dos tres cuatro cinco seis siete ocho nueve",
        "nol satu dua tiga empat lima enam tujuh delapan sembilan",
        "kosong",
    )
    for digit, word in enumerate(words.split())
}
_DIGIT_WORD = "|".join(_DIGIT_WORDS)
_SPELLED_DIGITS = re.compile(rf"(?i)\b(?:{_DIGIT_WORD})(?:[ ,-]+(?:{_DIGIT_WORD})\b){{3,}}")
_SPELLED_DOT = re.compile(
    r"(?i) ?[\[(](?:dot|\.)[\])] ?| (?:dot|punto|titik) (?=(?:com?|org|net|gov|id|example)\b)"
)
_SPELLED_AT = re.compile(r"(?i) ?[\[(]at[\])] ?| arroba ")
_SPELLED = frozenset({*_DIGIT_WORDS, "dot", "punto", "titik", "arroba"})
_SIGN = re.compile(r"[\d@]|\.\w|[.t][\])]|://|[A-Z]{3}|\]\(| [\"“]")

_FILE = r"(?:pdf|csv|xlsx?|docx?|jpe?g|png|heic|ics|txt|zip|json)\b"
_ADDRESS = re.compile(
    rf"""(?<![\w.+-])(?P<email>[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+)
    | (?<![\w@.-])(?P<link>(?:(?i:https?://|www\.)|(?<=\]\()/|(?:\d{{1,3}}\.){{3}}\d{{1,3}}(?=[:/]))[^\s<>)\]"]+
        | (?:[\w-]{{1,63}}\.){{0,4}}(?:[\w-]{{1,62}}[^\W\d]\d*|\d{{3,}}|[tx])
          \.(?!{_FILE})(?:[a-z]{{2,}}|(?i:com|gov|org|net))\b(?![.]\w)(?:[/?][^\s<>)\]"]*)?)
    | (?<![\w@])(?P<handle>@[A-Za-z][\w.]+\w)""",
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""(?<![^\W_])(?:
      (?P<vanity>(?:1-)?8\d\d-(?=[\d-]*[A-Z]{2})[A-Z\d-]{7,})
    | (?P<digits>(?:\+ ?)?\(?\d+(?:(?:\)[ -]?|\ ?\(|\ -\ |[ .,:/-])\d+)*)(?![^\W_]|[-/][A-Z\d])
    | (?P<code>[A-Za-z\d]+(?:[-/_][A-Za-z\d]+)*))""",
    re.VERBOSE,
)
_QUANTITY = r"""(?:\d{4}-\d\d-\d\d | \d\d?[/.-]\d\d?[/.-](?:\d{4}|\d\d) | \d\d?[:.]\d\d | (?:19|20)\d\d
    | [1-9]\d{0,2}(?:[.,]\d{3})+(?:[.,]\d\d?)? | \d{1,4}[.,]\d{1,3} | \d\d?)"""
_QUANTITIES = re.compile(
    rf"\(?{_QUANTITY}(?:(?:\ ?[-/(,]\ ?|\ ){_QUANTITY}){{0,2}} | \d{{1,4}}-\d{{0,2}}00", re.VERBOSE
)
_MEASURE = re.compile(
    r"(?:Rp|IDR|USD|EUR|MXN)\d.*|\d+(?:[a-z]*[-/x]\d+)*(?:[-/]?[a-z]+)+|\d+(?:x\d+)+"
    r"|\d+(?:[AP]M)?(?:-\d+)?(?:[AP]M|[KMG]B?|[VWL]|ML|WIB)"
)
_MONEY_BEFORE = re.compile(r"(?i)(?:[$€£§]|\b(?:rp|idr|usd|eur|mxn)\.?) ?$")
_UNIT_AFTER = re.compile(
    r"(?i) ?(?:[%€]|(?:dollars|d[oó]lares|pesos|euros|rupiah|ribu|rb|juta|usd|mxn|days|d[ií]as|hari|hours|horas|jam"
    r"|minutes|minutos|menit|people|personas|orang|pcs|units|unidades|gram\w*|d[ií]git\w*|characters)\b)"
)
_CALL = re.compile(
    r"(?i)\b(?:call|dial|text|ring|try|reach|line|phone|hotline"
    r"|tel|sms|ll[aá]m\w+|mar(?:c|qu)\w+|tel[eé]fono|l[ií]nea|hubungi|telepon"
    r"|telp|wa|whatsapp|appelez)\b[.:]?"
    r"(?: (?:us|on|at|to|al?|el|is|es|ke|di|kami|nomor|le|(?-i:[A-Z]+)):?){0,3} $"
)
_SHORT_LABEL = re.compile(r"(?i)(?:\b(?:ticket|order|case|is) #|\b(?:ext\.?|extension|extensión) ?)$")
_SURE_LABEL = re.compile(
    r"(?i)\b(?:(?:ticket|order|case|queue|confirmation|tracking|booking|account|claim) (?:number|code|id)|reference"
    r"|folio|n[uú]mero de (?:pedido|caso|turno|gu[ií]a|cuenta)|rekening"
    r"|nomor (?:antr[ei]an|tiket|pesanan|laporan|resi)(?:nya| kakak| anda)?)(?::| is| es(?: el)?| adalah)? $"
)
"""What follows is a reference, even if it is short or looks like a date or an amount."""
_NUMBERED = re.compile(
    r"(?i)\b(?:order|report|invoice|account|claim|pedido|reporte|factura|pesanan|laporan)(?: es el)? $"
)
_LABEL = re.compile(
    r"(?i)(?:#|\b(?:n[o°º]\.|number|id|ticket|(?<!that )case|pin|quote|your order|booking(?! ref| code)"
    r"|n[uú]mero|folio|referencia|caso|nomor"
    r"|tiket|resi|referensi|"
    r"(?P<code>reference|ref|confirmation|code|c[oó]digo|kode|coupon|cup[oó]n|voucher"
    r"|promo(?= $)|password|contraseña|sandi))(?:nya)?\b"
    r"(?:(?: \w+){0,4}(?::| is| es| adalah)| de \w+| \w+nya"
    r"| (?:promo|booking|pesanan|antrean|antrian)\b[\w ]{0,6})?[.:]? ?)(?-i:[A-Z]{2,4} )?[\"“]?$"
)


@dataclass(frozen=True)
class Identifier:
    kind: Kind
    written: str


def might_hold_identifiers(text: str, words: frozenset[str]) -> bool:
    """A quick look, which most replies fail. `words` are those of `text`, in lower case."""
    return bool(_SIGN.search(text)) or not words.isdisjoint(_SPELLED)


def plain(text: str) -> str:
    """Without the markup and spellings that would hide an address or a number."""
    text = _DASH.sub("-", _MARKUP.sub("", unicodedata.normalize("NFKC", html.unescape(text))))
    text = _SPELLED_AT.sub("@", _SPELLED_DOT.sub(".", text))
    return _SPELLED_DIGITS.sub(
        lambda run: "".join(_DIGIT_WORDS[word] for word in re.findall(r"\w+", run[0].lower())), text
    )


def find_identifiers(text: str) -> Iterator[Identifier]:
    text = plain(text)
    for found in _ADDRESS.finditer(text):
        kind: Kind = "email" if found["email"] else "link" if found["link"] else "reference"
        yield Identifier(kind, found[0].rstrip(".,;:!?'”_"))
    text = _ADDRESS.sub(" ", text)
    for found in _TOKEN.finditer(text):
        if not found[0].islower() or not found[0].isalpha() or text.endswith(_QUOTES, 0, found.start()):
            before, after = (
                text[max(found.start() - 50, 0) : found.start()],
                text[found.end() : found.end() + 12],
            )
            if number := _kind(found, before, after):
                yield Identifier(number, found[0])


def without_identifiers(text: str) -> str:
    for each in find_identifiers(text := plain(text)):
        text = text.replace(each.written, " ")
    return text


def _kind(found: re.Match[str], before: str, after: str) -> Kind | None:
    """None for an ordinary word, amount, date or time."""
    token, digits = found[0], sum(map(str.isdigit, found[0]))
    if found["vanity"]:
        return "phone"
    if not digits:
        stands_out = token.isupper() or (before.endswith(_QUOTES) and after.startswith(('"', "”")))
        if not stands_out or len(token) < 4:
            return None
        label = _LABEL.search(before)
        return "reference" if (label and label["code"]) or after == " at checkout" else None
    if _SHORT_LABEL.search(before) or re.fullmatch(r"x\d{2,}", token):
        return "reference"
    if _MONEY_BEFORE.search(before) or _UNIT_AFTER.match(after):
        return None
    if digits > 1 and _SURE_LABEL.search(before) and not _MEASURE.fullmatch(token):
        return "reference"
    if found["code"]:
        if _MEASURE.fullmatch(token) or re.search(r"\d[.,]$", before):
            return None
        is_code = digits > 2 or (len(token) > 5 and token.isupper()) or _LABEL.search(before)
        return "reference" if is_code else None
    is_quantity = _QUANTITIES.fullmatch(token)
    if digits > 2 and _CALL.search(before) and (not is_quantity or re.fullmatch(r"[\d. ]{9,}|\d+", token)):
        return "phone"
    if digits > 2 and _LABEL.search(before) and (not is_quantity or token.isdigit()):
        return "reference"
    if digits > 3 and not is_quantity and token.isdigit() and _NUMBERED.search(before):
        return "reference"
    if is_quantity or digits < (5 if token.isdigit() else 7):
        return None
    return "phone" if digits > 6 else "reference"


def is_given(identifier: Identifier, given: str) -> bool:
    """Whether `given`, a `plain` text, holds it in any format."""
    written = identifier.written
    if identifier.kind == "email":
        return any(written.lower() == (each["email"] or "").lower() for each in _ADDRESS.finditer(given))
    if identifier.kind == "link":
        return _has_link(_bare(written), given)
    if identifier.kind == "phone":
        return _has_phone(written, given)
    if written.startswith("@"):
        return bool(re.search(rf"(?i)(?:(?<!\w)@|/){re.escape(written[1:])}(?!\w)", given))
    return _has_characters(re.sub(r"[\W_]", "", written), given)


def _bare(link: str) -> str:
    return re.sub(r"^(https?://)?(www\.)?|[/.,;:!?'”_]+$", "", link.lower())


def _has_link(link: str, given: str) -> bool:
    """A site's front page is known from any of its pages or email addresses, but no other page is."""
    if link.startswith("/"):
        return link in given.lower()
    if (chat := re.fullmatch(r"wa\.me/(\d+)", link)) and _has_phone(f"+{chat[1]}", given):
        return True
    known = (
        _bare(each[0].rpartition("@")[2] if each["email"] else each[0]) for each in _ADDRESS.finditer(given)
    )
    return any(link in (each, re.split("[/?#]", each)[0], re.split("[?#]", each)[0]) for each in known)


def _has_phone(written: str, given: str) -> bool:
    """With or without its country code, or the 0 that stands for one."""
    import phonenumbers

    digits = re.sub(r"\D", "", phonenumbers.convert_alpha_characters_in_number(written))
    if digits in EMERGENCY_NUMBERS or _has_characters(re.sub(r"\W", "", written), given):
        return True
    national = {digits.lstrip("0")}
    if written.startswith("+") or len(digits) > 10:
        codes = (size for size in (1, 2, 3) if int(digits[:size]) in phonenumbers.COUNTRY_CODE_TO_REGION_CODE)
        national |= {digits[size:].lstrip("0") for size in codes}
    start = r"(?<!\d)(?:0|[1-9]\d{0,2})?"
    return any(len(each) > 6 and re.search(rf"{start}{_spaced(each)}(?!\d)", given) for each in national)


def _has_characters(characters: str, given: str) -> bool:
    start, end = (r"\d" if each.isdigit() else "[a-z]" for each in (characters[0], characters[-1]))
    return bool(re.search(rf"(?i)(?<!{start}){_spaced(characters)}(?!{end})", given))


def _spaced(characters: str) -> str:
    return r"[ ().,/_#-]{0,3}".join(map(re.escape, characters))
