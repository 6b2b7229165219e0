"""What the Bot API demands of a message."""

import re
from html import unescape

from frontdesk.testing.simulator.service import Json, Rejected, length

_TAG = re.compile(r"<(/?)([^<>]*)>|<")
_TAGS = {"b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "a", "code", "pre", "blockquote"}


def require(condition: object, description: str) -> None:
    if not condition:
        raise Rejected(400, f"Bad Request: {description}")


def as_shown(body: Json) -> tuple[str, list[tuple[str, str]]]:
    """The text of a `sendMessage` with its markup taken out, and its buttons."""
    require(body.get("parse_mode") in (None, "HTML"), "only HTML is simulated")
    text = _without_tags(body["text"]) if "parse_mode" in body else body["text"]
    require(text.strip(), "message text is empty")
    require(length(text) <= 4096, "message is too long")
    rows = body.get("reply_markup", {}).get("inline_keyboard", [])
    buttons = [(button["text"], button["callback_data"]) for row in rows for button in row]
    require(len(buttons) <= 100 and all(len(row) <= 8 for row in rows), "reply markup is too long")
    require(all(label and 0 < len(data.encode()) <= 64 for label, data in buttons), "BUTTON_DATA_INVALID")
    return text.strip(), buttons


def _without_tags(html: str) -> str:
    opened: list[str] = []
    for tag in _TAG.finditer(html):
        name = (tag[2] or "").partition(" ")[0]
        require(name in _TAGS, f"can't parse entities: Unsupported start tag at offset {tag.start()}")
        if tag[1]:
            require(opened[-1:] == [name], f"can't parse entities: Unmatched end tag at offset {tag.start()}")
            opened.pop()
        else:
            opened.append(name)
    require(not opened, "can't parse entities: Can't find end tag")
    return unescape(_TAG.sub("", html))
