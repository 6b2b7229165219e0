"""Replies as WhatsApp messages. Each is billed, so a reply is one message unless it is over the limit."""

from collections.abc import Sequence

from frontdesk.channels import (
    Choice,
    FilledTemplate,
    Outgoing,
    Part,
    Style,
    length,
    numbered,
    render_markdown,
    split_text,
)

_STYLE = Style(bold="*{}*", italic="_{}_", strike="~{}~", code="`{}`", in_text=True)
_TEXT_LIMIT = 4096
_BODY_LIMIT = 1024
_BUTTON_LIMIT = 20
_ROW_LIMIT = 24


def render(message: Outgoing) -> list[Part]:
    if message.template:
        return [{"type": "template", "template": _template(message.template)}]
    text, choices = render_markdown(message.markdown, _STYLE), message.choices
    if choices and 0 < length(text) <= _BODY_LIMIT and (action := _action(choices, message.choose)):
        type = "button" if "buttons" in action else "list"
        interactive = {"type": type, "body": {"text": text}, "action": action}
        return [{"type": "interactive", "interactive": interactive}]
    pieces = split_text(f"{text}\n\n{numbered(choices)}".strip(), _TEXT_LIMIT)
    # A preview would have Meta open private links.
    return [{"type": "text", "text": {"body": piece, "preview_url": False}} for piece in pieces]


def _action(choices: Sequence[Choice], choose: str) -> Part | None:
    """Buttons if the choices fit them, else a list if they fit that."""
    distinct_labels = len({choice.label for choice in choices}) == len(choices)
    if distinct_labels and _fit(choices, most=3, label=_BUTTON_LIMIT, id=256):
        return {"buttons": [{"type": "reply", "reply": {"id": c.id, "title": c.label}} for c in choices]}
    if _fit(choices, most=10, label=72, id=200):
        return {"button": _cut(choose, _BUTTON_LIMIT), "sections": [{"rows": list(map(_row, choices))}]}
    return None


def _fit(choices: Sequence[Choice], *, most: int, label: int, id: int) -> bool:
    return len({choice.id for choice in choices}) == len(choices) <= most and all(
        choice.label.strip() and length(choice.label) <= label and length(choice.id) <= id
        for choice in choices
    )


def _row(choice: Choice) -> Part:
    title = _cut(choice.label, _ROW_LIMIT)
    return {"id": choice.id, "title": title} | (
        {} if title == choice.label else {"description": choice.label}
    )


def _cut(text: str, limit: int) -> str:
    return text if length(text) <= limit else f"{split_text(text, limit - 1)[0]}…"


def _template(template: FilledTemplate) -> Part:
    parameters = [
        {"type": "text", "text": value} | ({} if blank.isdecimal() else {"parameter_name": blank})
        for blank, value in template.values.items()
    ]
    body = {"components": [{"type": "body", "parameters": parameters}]} if parameters else {}
    return {"name": template.name, "language": {"code": template.language}, **body}
