"""A message as the customer gets it: its link references become URLs, and its sources footnotes."""

from dataclasses import replace
from urllib.parse import quote

from frontdesk.channels import Outgoing
from frontdesk.core.clock import DAY
from frontdesk.core.messages import Message
from frontdesk.core.sources import Source
from frontdesk.core.texts import Texts, escape
from frontdesk.store import records
from frontdesk.store.transaction import Transaction

LIFETIME = DAY


def link_paths(tx: Transaction, conversation_id: str, message: Message) -> list[tuple[str, str]]:
    """Each link's label and path, with a new token. Showing a message again does not extend its links."""
    expires_at = (message.sent_at or tx.now) + LIFETIME
    return [
        (link.label, f"/r/{records.add_link(tx, link.record_id, conversation_id, expires_at)}")
        for link in message.links
    ]


def as_markdown(tx: Transaction, conversation_id: str, message: Message, site_url: str) -> str:
    """For a message that is leaving now, so its links last from now."""
    text = message.text if message.role == "assistant" else escape(message.text)
    paths = link_paths(tx, conversation_id, replace(message, sent_at=None)) if message.links else ()
    return "\n\n".join([text, *(f"{label}: <{site_url}{path}>" for label, path in paths)])


def outgoing(
    tx: Transaction, conversation_id: str, message: Message, texts: Texts, site_url: str
) -> Outgoing:
    markdown = as_markdown(tx, conversation_id, message, site_url)
    if message.sources:
        markdown += f"\n\n{footnotes(message, texts)}"
    choose = texts.render("choose", message.language or texts.languages[0])
    return Outgoing(markdown, message.choices, message.proactive, message.template, choose)


def caption(source: Source, texts: Texts, language: str) -> str:
    """Plain text: its label, whether it is from the web, and its date."""

    def fill(key: str, **values: object) -> str:
        return (texts.get(key, language) or "").format(**values)

    label = fill("cited.from_web", label=source.label) if source.kind == "web" else source.label
    return f"{label} ({fill('cited.as_of', date=source.as_of)})" if source.as_of else label


def address(source: Source) -> str | None:
    """Where it can be opened, if that is on the web."""
    url = source.url or ""
    return quote(url, safe="/:?#[]@!$&'()*+,;=%") if url.startswith(("http://", "https://")) else None


def footnotes(message: Message, texts: Texts) -> str:
    """A line of Markdown for each source, for channels that have only text."""
    language = message.language or texts.languages[0]
    return "\n".join(
        f"[{number}] {escape(caption(source, texts, language))}"
        + (f" <{url}>" if (url := address(source)) else "")
        for number, source in enumerate(message.sources, 1)
    )
