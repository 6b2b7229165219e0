"""Words that a field would accept, but that may not be meant for it. Guided mode asks before storing them."""

from frontdesk import Turn

_MOST_WORDS_IN_A_NAME = 7
_A_LONG_BREAK_SECONDS = 6 * 3600


def name(turn: Turn, text: str) -> bool:
    """Of a person or a county."""
    text = without_lead_in(turn, text)
    return (
        any(map(str.isdigit, text))
        or len(text.split()) > _MOST_WORDS_IN_A_NAME
        or turn.texts.contains(text, "doubt.sentence")
        or _is_an_aside(turn, text)
        or _has_a_caption(turn)
    )


def address(turn: Turn, text: str) -> bool:
    if turn.texts.says(text, "form.address.pin"):
        return False
    return not (any(map(str.isdigit, text)) or turn.texts.contains(text, "doubt.place")) or _is_an_aside(
        turn, text
    )


def account(turn: Turn, text: str) -> bool:
    if turn.hazards:
        return False
    return (
        not any(map(str.isalpha, text))
        or turn.texts.phrases("doubt.correction").begin(text)
        or _is_back(turn)
    )


def note(turn: Turn, text: str) -> bool:
    return _is_an_aside(turn, text) or _is_back(turn)


def without_lead_in(turn: Turn, text: str) -> str:
    """Ana, from "my name is Ana"."""
    said = text.split()
    counts = range(min(len(said) - 1, 4), 0, -1)
    lead_in = next((n for n in counts if turn.texts.says(" ".join(said[:n]), "form.name.lead_in")), 0)
    return " ".join(said[lead_in:])


def _is_an_aside(turn: Turn, text: str) -> bool:
    """A correction, a refusal, or a hazard whose advice has already gone out."""
    return (
        turn.texts.phrases("doubt.correction").begin(text)
        or turn.texts.contains(text, "doubt.refusal")
        or bool(turn.texts.hazards_in(text, turn.assistant.hazards))
    )


def _has_a_caption(turn: Turn) -> bool:
    """A voice note's transcript is none: it is what they said."""
    return any(
        message.text and not file.transcribed for message in turn.inputs for file in message.attachments
    )


def _is_back(turn: Turn) -> bool:
    """After a long break, people seldom remember the question."""
    return any(turn.now.timestamp() - each.created_at > _A_LONG_BREAK_SECONDS for each in turn.history[-1:])
