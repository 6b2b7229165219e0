"""Which questions go to the web, and which of their words may go with them."""

import re
from collections.abc import Callable

from frontdesk.knowledge.words import ALL_FUNCTION_WORDS, split

_RECENT = re.compile(
    r"""\b(?:current(?:ly)?|latest|recent(?:ly)?|news|today|tonight|tomorrow|nowadays|these\ days|right\ now|forecast
    |this\ (?:week|month|year)|new\ (?:rules?|laws?|fees?|forms?)|changed|updates?|backlog|bulletin|shutdown
    |processing\ times?|still\ (?:open|closed|in\ effect)
    |actual(?:es|mente)|ultim[oa]s\ \w+|recientes?|noticias|hoy|ahora\ mismo|esta\ semana|este\ (?:mes|ano)|pronostico
    |terbaru|terkini|saat\ ini|berita|(?:hari|minggu|bulan|tahun)\ ini)\b""",
    re.VERBOSE,
)
# Words of the news, which a knowledge base may well lack.
_NEWS = frozenset(
    split(
        """current currently latest recent recently news today tonight tomorrow week month year new change changed
        changes update updates announced proposed rule rules law fee fees price prices rate rates exchange tax
        backlog bulletin shutdown processing time times wait delay delays deadline extension status government
        federal state county forecast weather storm hurricane tornado flood warning curfew outage evacuation
        shelter shelters road roads open closed closure closures disaster declaration visa holiday holidays
        actual actuales ultimo ultima ultimos ultimas reciente noticias hoy semana mes ano cambio cambios precio
        plazo pronostico tormenta huracan inundacion refugio refugios carretera abierto cerrado desastre
        terbaru terkini berita hari minggu bulan tahun harga kurs pajak aturan perubahan libur cuaca"""
    )
)
_NEVER = re.compile(r"\S+@\S+|https?://\S+|\d+[/.-]\d+[/.-]\d+\S*")
_WORD = re.compile(r"[^\W_]+(?:[.-]\d\w*)*")


def asks_for_news(question: str, year: int) -> bool:
    """Whether a question is about something recent or changing."""
    words = split(question)
    return bool(_RECENT.search(" ".join(words))) or f"in {year}" in " ".join(words)


def public_query(query: str, *, is_public: Callable[[str], bool], said: str, identifying: str) -> str:
    """The words of `query` that cannot tell who is asking, or about whom.

    No list finds every name, so this keeps only what is known to be harmless: words of the news, those that
    `is_public` vouches for, and those that came from neither the person nor their records.

    Args:
        said: Everything that the person wrote, and all that the model was told of their records.
        identifying: Their name and records. A name in these stays out even if it is also a public word.
    """
    private = set(split(said)) | set(split(identifying))
    names = set(
        split(" ".join(word for word in _WORD.findall(identifying) if word.istitle() and word.isalpha()))
    )

    def may_leave(word: str) -> bool:
        parts = split(word)
        if not names.isdisjoint(parts) or ALL_FUNCTION_WORDS.issuperset(parts):
            return False
        if word.isdigit():  # a year, or the number of a form
            return len(word) == 4 and (word.startswith(("202", "203")) or is_public(word))
        unheard = word.isalpha() and private.isdisjoint(parts)
        return unheard or _NEWS.issuperset(parts) or is_public(word)

    return " ".join(filter(may_leave, _WORD.findall(_NEVER.sub(" ", query))))
