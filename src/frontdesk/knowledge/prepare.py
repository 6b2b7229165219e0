"""From a source's bytes to the rows that the store keeps."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import PurePosixPath

from pydantic import TypeAdapter

from frontdesk.knowledge.document import Document, Unreadable
from frontdesk.knowledge.passage import Passage
from frontdesk.knowledge.words import language_of, language_of_passage
from frontdesk.store.knowledge import Namespace, PassageRow

# Raise it when sources are converted or cut differently, so that adding them again reads them again.
_FORMAT = 2

PASSAGE = TypeAdapter(Passage)


@dataclass(frozen=True)
class Details:
    """What the caller knows of a source. What the source says of itself comes first."""

    title: str = ""
    label: str = ""
    url: str | None = None
    as_of: date | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)


def fingerprint(data: bytes, details: Details) -> str:
    return _hash(_FORMAT, hashlib.sha256(data).hexdigest(), details)


def prepare(
    namespace: Namespace, name: str, data: bytes, suffix: str, details: Details, today: date | None
) -> tuple[list[PassageRow], str]:
    """The rows, and a warning if part of the source was left out. `today` dates a page from the web."""
    from frontdesk.knowledge.chunk import chunk  # only a process that adds sources pays for these imports
    from frontdesk.knowledge.convert import convert

    documents = convert(data, suffix)
    file = PurePosixPath(name)
    stem = file.stem if file.suffix.lower() == suffix and not details.url else name
    usual_language = ""
    rows: list[PassageRow] = []
    seen: Counter[str] = Counter()
    sample = _sample(documents)
    left_out = "; ".join(note for document in documents for note in document.left_out)
    documents.reverse()
    while documents:
        document = documents.pop()  # so that a large file is not in memory twice
        for passage in chunk(_completed(document, details), name, stem):
            if not (language := _language_code(passage.metadata.get("language", ""))):
                usual_language = usual_language or language_of(sample)
                language = language_of_passage(passage.indexed_text, usual_language)
            content = _hash(namespace, name, passage.source, passage.label, passage.own_id, passage.text)
            seen[content] += 1
            metadata = {**passage.metadata, "language": language}
            as_of = passage.as_of or details.as_of or today
            passage = replace(passage, id=_hash(content, seen[content]), metadata=metadata, as_of=as_of)
            try:
                body = PASSAGE.dump_json(passage, exclude_defaults=True).decode()
            except ValueError:
                raise Unreadable(f"{passage.label!a} holds a character that is not valid Unicode") from None
            digest = _hash(namespace, passage.indexed_text)
            rows.append(PassageRow(len(rows), passage.id, passage.source.replace("\0", ""), digest, body))
    if not rows:
        raise Unreadable(f"it has no text ({left_out})" if left_out else "it has no text")
    return rows, left_out


def _completed(document: Document, details: Details) -> Document:
    return replace(
        document,
        title=document.title or details.title,
        label=document.label or details.label,
        url=document.url or details.url,
        metadata={**details.metadata, **document.metadata},
    )


def _language_code(written: str) -> str:
    """ "es-MX" is "es". A name such as "Spanish" is no code, and the language is detected instead."""
    match = re.fullmatch(r"([a-z]{2})(?:[-_]\w+)?", written.lower())
    return match[1] if match else ""


def _sample(documents: Sequence[Document]) -> str:
    texts = [block.text for document in documents for block in document.blocks]
    return " ".join(text[:300] for text in texts[:: len(texts) // 20 + 1])


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
