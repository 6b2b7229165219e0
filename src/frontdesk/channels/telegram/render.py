"""Replies as Telegram messages."""

from functools import partial
from html import escape

from frontdesk.channels import Outgoing, Part, Style, as_buttons, length, render_markdown, split_text

_HTML = Style(
    bold="<b>{}</b>",
    italic="<i>{}</i>",
    strike="<s>{}</s>",
    code="<code>{}</code>",
    escape=partial(escape, quote=False),
)
_TEXT_LIMIT = 4096
_LABEL_LIMIT = 40
"""Telegram takes longer ones, but a phone cuts them off."""


def render(message: Outgoing) -> list[Part]:
    listed, buttons = as_buttons(message.choices, most=30, label_length=_LABEL_LIMIT, id_bytes=64)
    html = render_markdown(message.markdown, _HTML) + _HTML.escape(listed)
    parts: list[Part]
    if length(html) <= _TEXT_LIMIT:
        parts = [{"text": html.strip(), "parse_mode": "HTML"}]
    else:  # A cut could part a tag from its end, which Telegram refuses, so a long reply goes as plain text.
        pieces = split_text(render_markdown(message.markdown) + listed, _TEXT_LIMIT)
        parts = [{"text": piece} for piece in pieces]
    if buttons:
        rows = [[{"text": each.label, "callback_data": each.id}] for each in buttons]
        parts[-1]["reply_markup"] = {"inline_keyboard": rows}
    # A preview would have Telegram open private links.
    return [part | {"link_preview_options": {"is_disabled": True}} for part in parts]
