"""Fitting choices to a provider's buttons."""

from collections.abc import Iterable, Sequence

from frontdesk.channels.markup import length
from frontdesk.core.ids import digest
from frontdesk.core.messages import Choice

_SHORTENED = "sha256:"


def numbered(choices: Sequence[Choice]) -> str:
    """Choices as text, for when they do not fit the channel's buttons."""
    return "\n".join(f"{number}. {choice.label}" for number, choice in enumerate(choices, 1))


def as_buttons(
    choices: Sequence[Choice], *, most: int, label_length: int, id_bytes: int
) -> tuple[str, list[Choice]]:
    """Plain text to add to the message, and buttons within a provider's limits.

    Labels that do not fit are listed in the text, and the buttons show their numbers. An id that does not fit
    gets a stand-in of 39 bytes, which the inbox turns back when it is tapped.
    """
    fit = len(choices) <= most and all(0 < length(each.label.strip()) <= label_length for each in choices)
    buttons = [
        Choice(
            each.id if 0 < len(each.id.encode()) <= id_bytes else _stand_in(each.id),
            each.label.strip() if fit else str(number),
        )
        for number, each in enumerate(choices[:most], 1)
    ]
    return "" if fit else f"\n\n{numbered(choices)}", buttons


def is_stand_in(picked: str | None) -> bool:
    return picked is not None and picked.startswith(_SHORTENED)


def stood_for(picked: str | None, offered: Iterable[Choice]) -> str | None:
    """The whole id. If it is not found the stand-in stays, like any button that is out of date."""
    return next((each.id for each in offered if _stand_in(each.id) == picked), picked)


def _stand_in(id: str) -> str:
    return f"{_SHORTENED}{digest(id)[:32]}"
