"""Reading the answer to one question."""

import re

from frontdesk import Turn, words

LONGEST_NAME = 80
_MOST_WORDS_IN_A_NAME = 5
_DIGITS_AND_LETTERS = re.compile(r"(?<=\d)(?=[^\W\d])")
_TEENS_AND_TENS = re.compile(r"(?<=[a-z]) (?=belas|puluh)", re.IGNORECASE)
_RANGE = re.compile(r"\b(\d+)\s*(?:-|–|sampai|sampe|atau|to|or)\s*\d+\b")
_CLAUSE_END = re.compile(r"[,!;\n]|(?<=\w{4})\.(?:\s|$)")
_SPELLED = range(21)


def line(text: str) -> str:
    if not any(map(str.isalpha, text)):
        raise ValueError("there are no words in that")
    return " ".join(text.split())


def name(turn: Turn, text: str) -> str:
    """ "Rina" from "aku Rina kak, dari Bandung". In chats, "*Rina" corrects a typo."""
    if correction := re.search(r"\s\*(\w[^*]*)$", text):
        text = correction[1]
    for clause in _CLAUSE_END.split(text[:300]):
        found = _trimmed(turn, clause.split())
        if (whole := " ".join(found)) and not turn.texts.says(whole, "words.padding"):
            too_long = len(found) > _MOST_WORDS_IN_A_NAME or len(whole) > LONGEST_NAME
            if too_long or not all(_could_be_a_name(turn, word) for word in found):
                break
            return whole.title() if whole.islower() else whole
    raise ValueError("that is not a name")


def introduced_name(turn: Turn, text: str) -> str | None:
    """A name that nobody asked for counts only if it cannot be anything else: "halo kak, saya Wulan"."""
    for clause in _CLAUSE_END.split(text[:300]):
        found, texts = _trimmed(turn, clause.split()), turn.texts
        named = texts.contains(clause, "answers.my_name_is")
        if named or (texts.contains(clause, "answers.i_am") and len(found) == 1 and found[0].istitle()):
            try:
                return name(turn, clause)
            except ValueError:
                return None
    return None


def team_size(turn: Turn, text: str) -> int:
    """One number of people. "3 tahun" is none, and of a range the lower end counts."""
    texts = turn.texts
    typed = _RANGE.sub(r"\1", _DIGITS_AND_LETTERS.sub(" ", text[:300]))
    if re.search(r"\d[.,]\d|(?<!\w)-\d", typed):
        raise ValueError("that is not a number of people")
    tokens = words(_TEENS_AND_TENS.sub("", typed))
    counts = {
        count
        for token, following in zip(tokens, [*tokens[1:], ""], strict=False)
        if (count := _number(turn, token)) is not None
        and not turn.texts.contains(following, "answers.not_people")
    }
    if len(counts) > 1:
        raise ValueError("give one number")
    if texts.mentions(typed, "answers.me_and"):
        if texts.contains(typed, "answers.total") and counts:
            return counts.pop()
        companions = sum(turn.texts.contains(token, "answers.companion") for token in tokens)
        if others := counts.pop() if counts else companions:
            return 1 + others
    elif counts:
        return counts.pop()
    elif texts.mentions(typed, "answers.alone"):
        return 1
    elif texts.contains(typed, "answers.none"):
        return 0
    raise ValueError("give one number")


def _number(turn: Turn, token: str) -> int | None:
    if token.isdecimal():
        return int(token)
    return next((count for count in _SPELLED if turn.texts.contains(token, f"answers.number.{count}")), None)


def _trimmed(turn: Turn, tokens: list[str]) -> list[str]:
    """Without the words before a name, and from the first word that cannot be part of one."""
    tokens = [bare for token in tokens if (bare := re.sub(r"^\W+|[^\w.]+$", "", token))]
    # The longest lead-in, not word by word: "I am" is one, and the "I" of the Balinese "I Made" is not.
    lead_in = turn.texts.phrases("answers.before_name")
    left = (
        words(lead_in.removed_from(" ".join(words(" ".join(tokens[:at]))))) for at in range(len(tokens) + 1)
    )
    tokens = tokens[max(at for at, rest in enumerate(left) if not rest) :]
    end = next(
        (at for at, token in enumerate(tokens) if turn.texts.contains(token, "answers.after_name")),
        len(tokens),
    )
    return [token.rstrip(".") if at == end - 1 else token for at, token in enumerate(tokens[:end])]


def _could_be_a_name(turn: Turn, word: str) -> bool:
    return not (re.search(r"[\d@/=]", word) or turn.texts.contains(word, "answers.not_a_name"))
