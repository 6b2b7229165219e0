"""Reading how many people answer chats."""

import re

from frontdesk import Turn, clauses, find_numbers, words

_RANGE = re.compile(r"\b(\d+)\s*(?:-|–|sampai|sampe|atau|to|or)\s*\d+\b")
_COLLECTIVE = re.compile(r"\bber(?=dua|tiga|empat|lima|enam|tujuh|delapan|sembilan|sepuluh)", re.IGNORECASE)
_PLUS = re.compile(r"(?<=[^\W\d])\s*[+&]\s*(?=\w)")
_ON_TOPIC = 0.8
_LARGE_TEAM = 30
"""Among words that are not about the team, a larger number is a year or a count of something else."""


def team_size(turn: Turn, text: str) -> int:
    """The one number of people that the text gives. The headcount is taken only if it gives no other."""
    on_chat: list[int] = []
    headcount: list[int] = []
    for clause in _statements(turn, _RANGE.sub(r"\1", _PLUS.sub(" plus ", text))):
        kind = _kind(turn, clause)
        if (count := _count(turn, clause, kind)) is not None:
            if turn.texts.contains(" ".join(words(clause)[:2]), "team.in_the_end"):
                on_chat.clear()
            (headcount if kind == "staff" else on_chat).append(count)
    # In "no admin, just me", the person is the answer.
    counts = set(filter(None, on_chat)) or set(on_chat) or set(headcount)
    if len(counts) != 1:
        raise ValueError("give one number")
    return counts.pop()


def mentioned(turn: Turn, clause: str) -> int | None:
    """The size of the team, from a clause that was not written in answer to the question."""
    if not any(each.scores.get("form.team_size", 0) >= _ON_TOPIC for each in clauses(turn, clause)):
        return None
    try:
        return team_size(turn, clause) if len(words(clause)) > 2 and _kind(turn, clause) != "staff" else None
    except ValueError:
        return None


def _statements(turn: Turn, text: str) -> list[str]:
    """The clauses, with a list such as "me, my wife and our son" kept together."""
    texts, found = turn.texts, list[str]()
    for clause in clauses(turn, text):
        in_a_list = found and texts.says(found[-1], "team.speaker") and texts.contains(text, "team.together")
        if found and (in_a_list or texts.phrases("team.together").begin(clause.text)):
            found[-1] += f" {clause.text}"
        else:
            found.append(clause.text)
    return found


def _kind(turn: Turn, clause: str) -> str:
    classifier = turn.texts.classifier(turn.texts.labelled("form.team_size.examples"), default="other")
    kind, score = next(iter(classifier.scores(clause).items()))
    return kind if score >= 0.5 else "other"


def says_none(turn: Turn, text: str) -> bool:
    return len(words(text)) <= 4 and _kind(turn, text) == "nobody"


def _count(turn: Turn, clause: str, kind: str) -> int | None:
    texts, numbers = turn.texts, _numbers_of_people(turn, clause)
    large = max(numbers, default=0) > _LARGE_TEAM and len(words(clause)) > 2
    if kind == "other" and (large or texts.contains(clause, "team.something_else")):
        return None
    if len(numbers) > 1:
        raise ValueError("give one number")
    said = words(clause)
    companion, together = (
        [texts.contains(word, f"team.{key}") for word in said] for key in ("companion", "together")
    )
    # In "istri saya", the speaker only says whose wife it is.
    speaker = [
        at
        for at, word in enumerate(said)
        if texts.contains(word, "team.speaker") and not (at and companion[at - 1])
    ]
    if numbers:
        besides = any(any(together[max(at - 1, 0) : at + 2]) for at in speaker)
        return numbers[0] + (besides and not texts.contains(clause, "team.total"))
    if any(together) and (people := sum(companion) + bool(speaker)) > 1:
        return people
    return 2 if texts.contains(clause, "team.pair") else {"alone": 1, "nobody": 0}.get(kind)


def _numbers_of_people(turn: Turn, clause: str) -> list[int]:
    """ "3 tahun" is none. In "5 before, now 3", the last one stands."""
    text, texts = _COLLECTIVE.sub("", clause), turn.texts
    numbers: list[int] = []
    for span in find_numbers(turn, text):
        before, after = words(text[: span.start])[-2:], words(text[span.end :])[:1]
        if texts.contains(" ".join(after), "team.not_people") or texts.contains(
            " ".join([*before[-1:], text[span.start : span.end]]), "team.no_one"
        ):
            continue
        if span.value % 1 or span.value < 0:
            raise ValueError("that is not a number of people")
        if texts.contains(" ".join(before), "team.in_the_end"):
            numbers.clear()
        numbers.append(int(span.value))
    return list(dict.fromkeys(numbers))
