"""Which of an assistant's languages to answer in."""

import re
from functools import cached_property
from typing import Any

from frontdesk.core.errors import ConfigError
from frontdesk.core.phrases import words
from frontdesk.core.texts import Texts

_SAMPLE = 400
_SURE = 0.8
_NOT_WORDS = re.compile(r"\S*[@/\d]\S*")


class LanguageChooser:
    """A detector calls "Maria Lopez" Spanish and "fashion online" English. So it has the say only on a first
    message; to switch later, a message also needs the small words that only a speaker would use."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._languages = texts.languages

    def load(self) -> None:
        """Takes about a second, so call it off the event loop."""
        if len(self._languages) > 1:
            _detector(self._languages)

    def choose(self, text: str, current: str | None) -> str:
        """`current` is None until the person has written something."""
        kept = current if current in self._languages else self._languages[0]
        if len(self._languages) == 1 or not text:
            return kept
        text = text[:_SAMPLE]
        padding = self._texts.phrases("words.padding")
        for language in self._languages:
            if self._texts.phrases("words.language", language).make_up(text, padding=padding):
                return language
        prose = _NOT_WORDS.sub(" ", text)
        tokens = words(prose)
        evidence = {language: len(own.intersection(tokens)) for language, own in self._function_words.items()}
        chosen = self._first(text, prose, evidence) if current is None else self._later(prose, evidence, kept)
        return chosen or kept

    def _first(self, text: str, prose: str, evidence: dict[str, int]) -> str | None:
        for language in self._languages:
            # With its own padding only: "hi kak" is not English.
            hello, padding = (self._texts.phrases(key, language) for key in ("words.hello", "words.padding"))
            if hello.make_up(text, padding=padding):
                return language
        most = max(evidence.values())
        likely = [language for language, count in evidence.items() if count == most]
        if most and len(likely) == 1:
            return likely[0]
        if not most and (_is_name(prose) or text.lstrip()[:1].isdigit()):
            return None
        detected, confidence = _detector(self._languages).classify(prose)
        return detected if detected in likely and confidence > _SURE else None

    def _later(self, prose: str, evidence: dict[str, int], kept: str) -> str | None:
        texts, length = self._texts, len(words(prose))
        # People say "thank you" in any language's chat.
        if length < 2 or _is_name(prose) or texts.says(prose, "words.padding"):
            return None
        detected: str
        detected, confidence = _detector(self._languages).classify(prose)
        if not self._function_words[detected]:
            return detected if length > 4 and confidence > _SURE else None
        about_themselves = length > 2 and texts.phrases("words.first_person", detected).begin(prose)
        enough = 1 if about_themselves or (length > 5 and confidence > _SURE) else 2
        return detected if evidence[detected] >= max(enough, evidence[kept] + 1) else None

    @cached_property
    def _function_words(self) -> dict[str, set[str]]:
        return {
            language: set(self._texts.phrases("words.function", language).listed)
            for language in self._languages
        }


def _is_name(prose: str) -> bool:
    """Capitalised like "Maria de la Cruz" or "San Jacinto St"."""
    long_words = [word for word in prose.split() if len(word) > 3]
    return (
        len(prose.split()) > 1
        and not prose.isupper()
        and bool(long_words)
        and all(w[0].isupper() for w in long_words)
    )


def _detector(languages: tuple[str, ...]) -> Any:
    from frontdesk.core.detector import detector

    try:
        return detector(*languages)
    except ValueError as error:
        raise ConfigError(f"An assistant's languages must be ISO 639-1 codes. {error}") from None
