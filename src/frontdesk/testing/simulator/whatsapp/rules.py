"""What WhatsApp refuses to send, and how the rest looks to the customer."""

import re
from collections.abc import Mapping

from frontdesk.testing.simulator.meta import at_most, one_of, require
from frontdesk.testing.simulator.service import Json, Rejected

Approved = Mapping[tuple[str, str], str]
"""Templates' bodies by name and language."""
_BLANK = re.compile(r"\{\{(\w+)\}\}")


def is_user_id(id: str) -> bool:
    return re.fullmatch(r"[A-Z]{2}\.[A-Za-z0-9]{1,128}", id) is not None


def recipient_of(body: Json) -> str:
    if "to" in body:
        # Stricter than Meta, which without the plus may deliver to another country's number.
        require(re.fullmatch(r"\+\d+", body["to"]), "Param to must be a phone number with its country code")
        return str(body["to"][1:])
    require(is_user_id(body["recipient"]), "Param recipient must be a business-scoped user id")
    return str(body["recipient"])


def as_shown(body: Json, approved: Approved) -> tuple[str, str, list[tuple[str, str]]]:
    """A message's form, text and choices."""
    one_of(body, "type", "text", "interactive", "template")
    at_most(512, body.get("biz_opaque_callback_data", ""), "biz_opaque_callback_data")
    content = body[body["type"]]
    if body["type"] == "text":
        return "text", _filled(4096, content["body"], "text[body]"), []
    if body["type"] == "template":
        return "template", _template(content, approved), []
    one_of(content, "type", "button", "list")
    choices = (_buttons if content["type"] == "button" else _rows)(content["action"])
    require(len({id for _, id in choices}) == len(choices), "Duplicate id")
    return content["type"], _filled(1024, content["body"]["text"], "body[text]"), choices


def _buttons(action: Json) -> list[tuple[str, str]]:
    replies = [button["reply"] for button in action["buttons"] if button["type"] == "reply"]
    require(1 <= len(replies) <= 3, "Invalid buttons count. Min allowed buttons: 1, Max allowed buttons: 3")
    require(len({each["title"] for each in replies}) == len(replies), "Duplicate button title")
    return [(_filled(20, each["title"], "title"), _filled(256, each["id"], "id")) for each in replies]


def _rows(action: Json) -> list[tuple[str, str]]:
    _filled(20, action["button"], "action[button]")
    rows = [row for section in action["sections"] for row in section["rows"]]
    require(1 <= len(rows) <= 10, "Total row count exceed max allowed count: 10")
    for row in rows:
        _filled(24, row["title"], "title")
        at_most(72, row.get("description", ""), "description")
    return [(row.get("description") or row["title"], _filled(200, row["id"], "id")) for row in rows]


def _template(template: Json, approved: Approved) -> str:
    if (text := approved.get((template["name"], template["language"]["code"]))) is None:
        raise Rejected(404, "Template name does not exist in the translation", 132001)
    given = [each for part in template.get("components", ()) for each in part["parameters"]]
    values = {each.get("parameter_name", str(at)): each["text"] for at, each in enumerate(given, 1)}
    if set(values) != set(_BLANK.findall(text)):
        raise Rejected(400, "Number of parameters does not match the expected number of params", 132000)
    if any(re.search(r"^$|[\n\t]| {5}", value) for value in values.values()):
        raise Rejected(400, "Param text cannot be empty or have new-line, tab or many spaces", 132012)
    return _BLANK.sub(lambda match: values[match[1]], text)


def _filled(limit: int, text: str, name: str) -> str:
    require(text.strip(), f"Param {name} must not be empty")
    at_most(limit, text, name)
    return text
