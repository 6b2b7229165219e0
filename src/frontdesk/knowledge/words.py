"""The words that a search matches on: folded, stemmed in their language, without function words."""

import functools
import re
import threading
import unicodedata
from collections.abc import Callable

import Stemmer

# Chinese and Japanese are written without spaces, so each character counts as a word.
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u30ff\u4e00-\u9fff]|[^\W\d_\u3040-\u30ff\u4e00-\u9fff]+")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")

_FUNCTION_WORDS = {
    "en": """a about above after again against all also am an and any are aren as at be because been before
        being below between both but by can could couldn d did didn do does doesn doing don down during each
        few for from further had has hasn have haven having he hello her here hers hi him his how i if in into
        is isn it its itself just ll m many me might more most much my no nor not now of off on once only or
        other our ours out over own please re s same she should shouldn so some such t tell than thanks that
        the their theirs them themselves then there these they this those through to too under until up us ve
        very was wasn we were weren what when where which while who whom why will with won would wouldn you
        your yours""",
    "es": """a al algo algun alguna ante aqui asi como con cual cuales cuando cuanta cuantas cuanto cuantos de
        del desde donde e el ella ellas ellos en entre era es esa esas ese eso esos esta estan estar estas
        este esto estos estoy favor fue gracias ha han hasta hay he hola la las le les lo los mas me mi mis
        muy ni no nos nuestra nuestro o para pero por porque puede pueden puedo que quien se ser si sin sobre
        son soy su sus tambien te tengo tiene tienen tu tus un una unas uno unos usted ustedes y ya yo""",
    "id": """ada adalah agar aja akan aku anda apa apakah atau bagaimana bagi bahwa berapa bisa boleh brp bu
        dalam dan dapat dari deh dengan dgn di dia dimana dong ga gak gimana halo hanya ingin ini itu jadi
        jika juga kah kak kalau kalo kami kamu kan kapan karena ke kenapa kita kok lagi mana mau mengapa
        mereka mohon nggak nih nya oleh pada pak para saja sangat saya sebagai siapa sih sudah tanya telah
        tentang tersebut tidak tolong untuk utk ya yaitu yang yg""",
}
FUNCTION_WORDS = {language: frozenset(listed.split()) for language, listed in _FUNCTION_WORDS.items()}
ALL_FUNCTION_WORDS = frozenset().union(*FUNCTION_WORDS.values())
_LIKE_SPANISH = ("ca", "fr", "it", "pt", "ro")
"""These have many of its function words."""


def split(text: str) -> list[str]:
    folded = (
        text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    )
    return _WORD.findall(folded)


def terms(text: str, language: str) -> list[str]:
    skipped = FUNCTION_WORDS.get(language, frozenset())
    stem = _stemmer(language, threading.get_ident())
    return stem([word for word in split(text) if word not in skipped])


@functools.cache
def _stemmer(language: str, thread: int) -> Callable[[list[str]], list[str]]:
    """One for each thread, since a stemmer has state."""
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer.Stemmer(language).stemWords
    except KeyError:
        return list
    return stem


def _evident_language(text: str) -> str | None:
    """English, Spanish or Indonesian, if the text's function words leave no doubt."""
    found = split(text)
    counts = sorted((len(listed.intersection(found)), name) for name, listed in FUNCTION_WORDS.items())
    (second, _), (first, language) = counts[-2:]
    share = sum(word in FUNCTION_WORDS[language] for word in found) / max(len(found), 1)
    return language if first >= 2 * second + 2 and share >= 0.2 else None


def language_of(text: str) -> str:
    """The language of a whole document."""
    if (evident := _evident_language(text)) and evident != "es":
        return evident
    from frontdesk.core.detector import detector

    language = str(detector().classify(text)[0])
    if language in FUNCTION_WORDS:
        return language
    # Short texts are easily taken for a rare language, and Indonesian for Malay.
    if len(text) < 200 or _stemmer(language, threading.get_ident()) is list:
        return "id" if language == "ms" else evident or "en"
    return language


def language_of_passage(text: str, usual: str) -> str:
    """Its document's `usual` language, unless it is evidently in another."""
    evident = _evident_language(text)
    return usual if evident is None or (evident == "es" and usual in _LIKE_SPANISH) else evident
