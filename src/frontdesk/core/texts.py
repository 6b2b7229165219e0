"""Fixed texts, phrase lists and example sentences, per language."""

import re
import string
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from frontdesk.core.hazards import FoundHazards, HazardCheck
from frontdesk.core.phrases import Negation, Phrases, ends_of, words

if TYPE_CHECKING:
    from frontdesk.core.classifier import Classifier

Text = str | Mapping[str, str]
"""The key of a fixed text, a text per language, or the words themselves."""

Catalog = Mapping[str, Mapping[str, Any]]
"""For each language, a table of texts (strings) and of phrases or examples (lists). Nested tables give dotted keys."""

_Lists = tuple[tuple[str, tuple[str, ...]], ...]
"""Lists by name, in a form that can be the key of a cache."""

_GUIDED_EXAMPLES = re.compile(r"(|menu_|span_|form\.\w+\.)examples\.")
_MARKUP = re.compile(r"[\\`*_\[\]<&~|]|^[#>+=-]|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )", re.MULTILINE)


class Markdown(str):
    """Text whose markup is meant."""

    __slots__ = ()


def escape(value: object) -> Markdown:
    """`value` as Markdown that shows it as it is."""
    return value if isinstance(value, Markdown) else Markdown(_MARKUP.sub(r"\\\g<0>", str(value)))


def humanize(name: str) -> str:
    """The name of a field or a choice, as a label: "Team size"."""
    spaced = name.replace("_", " ")
    return spaced[:1].upper() + spaced[1:]


class _Formatter(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        return escape(format(value, format_spec) if format_spec else value)


def load_catalog(folder: Path) -> Catalog:
    """Read a folder of TOML files named after their languages.

    Long lists of examples go in its folder `examples`, in files such as `en.toml` or `en.danger.toml`.
    """
    catalog = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in sorted(folder.glob("*.toml"))}
    for path in sorted(folder.glob("examples/*.toml")):
        table = catalog.setdefault(path.name.partition(".")[0], {})
        for key, examples in flatten(tomllib.loads(path.read_text("utf-8"))):
            if not isinstance(examples, list):
                raise TypeError(f"{path}: {key} should be a list of sentences")
            table[key] = [*table.get(key, ()), *examples]
    return catalog


@lru_cache(256)
def _trained(
    examples: _Lists, negators: tuple[str, ...], groups: _Lists, default: str | None
) -> "Classifier":
    """Assistants with the same examples share a classifier, so a process trains each once."""
    from frontdesk.core.classifier import Classifier  # NumPy is slow to import.

    return Classifier(dict(examples), negators=negators, groups=dict(groups), default=default)


@cache
def runtime_catalog() -> Catalog:
    return load_catalog(Path(__file__).with_name("locales"))


def flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


class Texts:
    """The runtime's catalog under the given ones. A later text replaces an earlier one; lists add up."""

    def __init__(self, languages: Sequence[str], *catalogs: Catalog) -> None:
        self.languages = tuple(languages)
        self._texts: dict[tuple[str, str], str] = {}
        self._lists: dict[tuple[str, str], list[str]] = {}
        self._phrases: dict[tuple[str, str | None], Phrases] = {}
        self._classifiers: dict[object, Classifier] = {}
        self._hazard_checks: dict[tuple[str, ...], HazardCheck] = {}
        for catalog in (runtime_catalog(), *catalogs):
            for language, table in catalog.items():
                for key, value in flatten(table):
                    if isinstance(value, str):
                        self._texts[language, key] = value
                    else:
                        self._lists.setdefault((language, key), []).extend(value)

    def keys(self) -> set[str]:
        return {key for _, key in (*self._texts, *self._lists)}

    def get(self, key: str, language: str) -> str | None:
        for candidate in (language, self.languages[0], "en"):
            if (text := self._texts.get((candidate, key))) is not None:
                return text
        return None

    def render(self, text: Text, language: str, /, **values: object) -> Markdown:
        """Fill in a text. The values stay text, whatever markup they hold."""
        if isinstance(text, Markdown):
            template: str = text
        elif isinstance(text, str):
            template = self.get(text, language) or text
        else:
            template = text.get(language) or text.get(self.languages[0]) or next(iter(text.values()))
        return Markdown(_Formatter().format(template, **values) if values else template)

    def phrases(self, key: str, language: str | None = None) -> Phrases:
        """A phrase list in one language, or in all of the assistant's."""
        if (key, language) not in self._phrases:
            languages = [language] if language else self.languages
            listed = [phrase for each in languages for phrase in self._lists.get((each, key), ())]
            self._phrases[key, language] = Phrases(listed)
        return self._phrases[key, language]

    def examples(self, key: str, language: str | None = None) -> tuple[str, ...]:
        """A list of example sentences in one language, or in all of the assistant's."""
        languages = [language] if language else self.languages
        return tuple(example for each in languages for example in self._lists.get((each, key), ()))

    def labelled(self, table: str) -> dict[str, str]:
        """The keys of the lists in a table such as `form.water.examples`, by their names within it."""
        keys = (key for language, key in self._lists if language in self.languages)
        return {key.removeprefix(f"{table}."): key for key in keys if key.startswith(f"{table}.")}

    def classifier(
        self,
        keys: Mapping[str, str | Sequence[str]],
        *,
        groups: str | None = None,
        default: str | None = None,
    ) -> "Classifier":
        """What was learnt from the examples under each label's key, or keys. The first call trains it.

        `groups` is a table of lists of words that stand in for each other.
        """
        wanted = tuple(
            (label, (each,) if isinstance(each, str) else tuple(each)) for label, each in keys.items()
        )
        if (wanted, groups, default) not in self._classifiers:
            examples = tuple((label, sum(map(self.examples, each), ())) for label, each in wanted)
            grouped = (
                tuple((name, self.examples(key)) for name, key in self.labelled(groups).items())
                if groups
                else ()
            )
            negators = self.phrases("words.negator").listed
            self._classifiers[wanted, groups, default] = _trained(examples, negators, grouped, default)
        return self._classifiers[wanted, groups, default]

    def compile(self, hazards: Iterable[str]) -> None:
        """Make ready the lists that any message is held against. Otherwise the first message does it."""
        self.hazards_in("", hazards)
        for _, key in self._lists:
            if key.startswith("words."):
                self.phrases(key)

    def says(self, text: str, key: str) -> bool:
        """Whether the whole of `text` is a phrase from the list, give or take a "please"."""
        return len(text) < 100 and self.phrases(key).make_up(text, padding=self.phrases("words.padding"))

    def contains(self, text: str, key: str) -> bool:
        """Whether `text` holds a phrase from the list, denied or not."""
        return self.phrases(key).occur_in(text)

    def mentions(self, text: str, key: str) -> bool:
        """Whether `text` holds a phrase from the list that it does not deny."""
        return any(self.negation.affirmed(self.phrases(key), ends_of(text)))

    def hazards_in(self, text: str, names: Iterable[str], language: str | None = None) -> dict[str, str]:
        """The hazards that `text` surely tells of, each with the language it does so in. `language` is tried first."""
        return dict(self.find_hazards(text, names, language).sure)

    def find_hazards(self, text: str, names: Iterable[str], language: str | None = None) -> FoundHazards:
        """The same, and the hazard that it possibly tells of."""
        if not (names := tuple(names)):
            return FoundHazards({}, {})
        if names not in self._hazard_checks:
            self._hazard_checks[names] = HazardCheck(self, names)
        return self._hazard_checks[names].find(text, language)

    def is_small_talk(self, text: str) -> bool:
        """Words that ask and answer nothing."""
        lists = ("words.hello", "words.filler", "words.language")
        return not any(map(str.isalnum, text)) or any(self.says(text, key) for key in lists)

    def is_question(self, text: str) -> bool:
        if "?" in text or "¿" in text or self.phrases("words.question").begin(text):
            return True
        # Indonesian puts the question word last, and chats leave out the mark: "harganya berapa kak".
        said = " ".join(words(text[-200:]))
        padding = self.phrases("words.padding")
        endings = self.phrases("words.question_ending").find(said)
        return any(not words(padding.removed_from(said[each.end() :])) for each in endings)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The ordinary words: those that guided mode's examples have in lower case. Other words may be names."""
        keys = {key for _, key in self._lists if _GUIDED_EXAMPLES.match(key)}
        used = (
            word
            for key in (*keys, "words.function", "words.common")
            for each in self.examples(key)
            for word in each.split()
        )
        return frozenset(words(" ".join(filter(str.islower, used))))

    @cached_property
    def negation(self) -> Negation:
        return Negation(self.phrases("words.negator"), self.phrases("words.bridge"))
