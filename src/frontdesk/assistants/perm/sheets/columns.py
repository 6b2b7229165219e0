"""Which field a column holds, and which choice a cell spells. Only listed spellings match; nothing is guessed."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pydantic.alias_generators import to_camel

from ..rules.facts import Facts, Method, Request, Step

Words = frozenset[str]

# "(mm/dd/yyyy)", "(Y/N)" and the like say how to fill a column in, not what it is.
_HINT = re.compile(r"(?i)[(\[](?:[mdy/.\- ]+|y(?:es)? ?/ ?no?|\$|usd|optional|required)[)\]]")
_JOINS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)")
_AFTER_DIGITS = re.compile(r"(?i)(?<=\d)(?!(?:st|nd|rd)\b)(?=[a-z])")

STEPS = "additional_recruitment_methods"
LISTS = (STEPS, "rfi_entries", "rfe_entries")
DECISION = "decision_date"
"""DOL's date of certification or denial; the status column says which."""

_NUMBERS = [str(number) for number in range(1, 21)]
# Word by word, these would be "priority" and "PWD".
_WHOLE_HEADINGS = {"prioritydate": "eta9089_filing_date", "prevailingwage": "pwd_wage_amount"}
_STEP_WORDS = frozenset({"additional", "addl", "add", "l", "recruitment", "step", "method"})
_STEP_PARTS = {"": "date", "start": "start_date", "end": "end_date", "type": "method"}
_REQUEST_PARTS = {
    "received": "received_date",
    "due": "response_due_date",
    "deadline": "response_due_date",
    "filing": "response_submitted_date",
    "responded": "response_submitted_date",
}


@cache
def vocabulary() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))


@lru_cache(maxsize=4096)
def words(text: str) -> Words:
    """The words that give `text` its meaning, each in one spelling."""
    text = _JOINS.sub(" ", _HINT.sub(" ", unicodedata.normalize("NFKC", text)))
    text = " ".join(re.findall(r"[^\W_]+", re.sub(r"#(?! ?\d)", " number ", text).casefold()))
    text = re.sub(r" to(?: date)?$", " end", _AFTER_DIGITS.sub(" ", text))
    for word, others in vocabulary()["words"].items():
        text = re.sub(rf"\b(?:{others})\b", word, text)
    return frozenset(text.split()) - frozenset(vocabulary()["filler"].split())


def squeezed(text: str) -> str:
    """For a heading with nothing between its words, such as EMPLOYERNAME."""
    return re.sub(r"[\W_]+", "", text).casefold()


def spellings(table: Mapping[str, str]) -> dict[Words, str]:
    """Each name in a table of the vocabulary, by the words of each way to write it."""
    return {
        words(text): name for name, others in table.items() for text in (name, *others.split("|")) if text
    }


@cache
def choices(kind: str) -> dict[Words, str]:
    return spellings(vocabulary()["choices"][kind])


def choice(kind: str, text: str) -> str | None:
    """The name of the choice that `text` spells, if it spells one."""
    return choices(kind).get(words(text[:100]))


class Target(NamedTuple):
    """A field or, in a field that is a list, a part of one entry."""

    field: str
    entry: str = ""
    """The entry's method or number."""
    part: str = ""

    def __str__(self) -> str:
        return ".".join(filter(None, (to_camel(self.field), self.entry, to_camel(self.part))))


def _targets() -> Iterator[Target]:
    yield from map(Target, (*Facts.model_fields, DECISION))
    for method in get_args(Method):
        yield from (Target(STEPS, method, part) for part in ("date", "start_date", "end_date"))
    for field in LISTS:
        parts = Step.model_fields if field == STEPS else Request.model_fields
        yield from (Target(field, number, part) for number in _NUMBERS for part in parts)


FIELDS = {str(target): target for target in _targets()}
"""Everything that a column can be mapped to, by name."""

_SQUEEZED = {squeezed(name): target for name, target in FIELDS.items() if target.field != DECISION}


@cache
def _known(layout: str) -> dict[Words, str]:
    tables = (dict.fromkeys(Facts.model_fields, ""), vocabulary()["fields"], vocabulary().get(layout, {}))
    return {said: name for table in tables for said, name in spellings(table).items()}


def match_headings(headings: Sequence[str]) -> list[Target | None]:
    # In a firm's own sheet, "Received date" is more likely the day that the case came in.
    names = set(map(squeezed, headings))
    if {"casestatus", "decisiondate"} <= names or "casereceiveddate" in names:
        layout = "disclosure"
    elif "pwdwageexpirationdate" in names:
        layout = "wage_disclosure"
    else:
        layout = (
            "disclosure" if "received_date" in map(str.casefold, headings) and "casenumber" in names else ""
        )
    targets = [_match(heading, layout) if 0 < len(heading) < 100 else None for heading in headings]
    # Beside "Stage", a column called "Status" holds the progress.
    statuses = [index for index, target in enumerate(targets) if target == Target("case_status")]
    if len(statuses) == 2 and Target("progress_status") not in targets:
        targets[min(statuses, key=lambda index: squeezed(headings[index]) != "status")] = Target(
            "progress_status"
        )
    # A firm's client may be either party. It is the employer if no other column is.
    if Target("employer_name") not in targets and (client := {"client", "clientname"} & names):
        targets[[squeezed(heading) for heading in headings].index(min(client))] = Target("employer_name")
    return targets


def _match(heading: str, layout: str) -> Target | None:
    if field := _WHOLE_HEADINGS.get(squeezed(heading)):
        return Target(field)
    # "Newspaper date" is not the newspaper's name, nor "Status date" the status.
    dated = squeezed(heading).endswith("date") or squeezed(heading).startswith("date")
    if (field := _known(layout).get(words(heading))) and (field.endswith("date") or not dated):
        return Target(field)
    return _SQUEEZED.get(squeezed(heading)) or _entry(words(heading), dated)


def _entry(said: Words, dated: bool) -> Target | None:
    """Headings such as "Job fair from", "Additional step 2 end" and "RFI due"."""
    number = min(said.intersection(_NUMBERS), default="")
    rest = said - {number}
    if request := min(rest & {"rfi", "rfe"}, default=""):
        part = _REQUEST_PARTS.get(" ".join(rest - {request, "response"}))
        return Target(f"{request}_entries", number or "1", part) if part else None
    if number and rest & _STEP_WORDS:
        part = _STEP_PARTS.get(" ".join(rest - _STEP_WORDS))
        return Target(STEPS, number, "method" if part == "date" and not dated else part) if part else None
    edges = said & {"start", "end"}
    method, part = choices("method").get(said - edges), _STEP_PARTS.get(" ".join(edges))
    return Target(STEPS, method, part) if method and part else None
