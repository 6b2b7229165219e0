"""How a reply's sources are shown. The model writes none of this."""

from urllib.parse import quote

from frontdesk.core.messages import Message
from frontdesk.core.sources import Source
from frontdesk.core.texts import Texts, escape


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
