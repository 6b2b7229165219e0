"""Finding conversations by what was said in them, or by who said it. Case and accents do not matter.

PostgreSQL keeps a GIN index. SQLite has an FTS5 table, which we fill in batches: it rewrites pages for every insert.
"""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, or_, select, text

from frontdesk.store.database import Store
from frontdesk.store.schema import conversations, messages, people
from frontdesk.store.transaction import Transaction

MOST_MATCHES = 500
BATCH = 100
_MOST_WORDS = 12
_SHORTEST_PREFIX = 4

_SQLITE = text(
    "SELECT m.conversation_id, m.id FROM search_messages s CROSS JOIN messages m ON m.id = s.rowid "
    "CROSS JOIN conversations c ON c.id = m.conversation_id "
    "WHERE search_messages MATCH :words AND c.workspace = :workspace ORDER BY s.rowid DESC LIMIT :most"
)
_POSTGRESQL = text(
    "WITH found AS MATERIALIZED (SELECT id, conversation_id FROM messages "
    "WHERE search_words(text) @@ to_tsquery('simple', search_fold(:words)) AND id > :after ORDER BY id + 0 DESC) "
    "SELECT conversation_id, id FROM found "
    "WHERE (SELECT workspace FROM conversations c WHERE c.id = conversation_id) = :workspace LIMIT :most"
)
_INDEX = text(
    "INSERT INTO search_messages (rowid, text) SELECT id, text FROM messages "
    f"WHERE id > (SELECT through FROM search_progress) ORDER BY id LIMIT {5 * BATCH}"
)
_PROGRESS = text("UPDATE search_progress SET through = :through")


@dataclass(frozen=True)
class Hits:
    matches: dict[str, int | None]
    """Each conversation's latest matching message, or None if it is the person who matches."""
    complete: bool
    """False if there were over `MOST_MATCHES`, and older ones are left out."""


def index_more(tx: Transaction) -> bool:
    """Add the next messages to the index. False if there were none."""
    if not (tx.sqlite and (added := tx.run(_INDEX)).rowcount):
        return False
    tx.run(_PROGRESS, through=added.lastrowid)
    return True


async def catch_up(store: Store) -> None:
    """Call it before a search."""
    while await store.write(index_more):
        pass


def conversations_with(tx: Transaction, workspace: str, query: str) -> Hits:
    """Those with a message that has every word, the last perhaps unfinished, or whose person has them all."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", query[:200]))[:_MOST_WORDS]
    if not words:
        return Hits({}, True)
    named, said = _by_person(tx, workspace, words), _by_text(tx, workspace, words)
    return Hits({**dict.fromkeys(named), **dict(reversed(said))}, max(len(named), len(said)) < MOST_MATCHES)


def _by_text(tx: Transaction, workspace: str, words: list[str]) -> list[tuple[str, int]]:
    unfinished = len(words[-1]) >= _SHORTEST_PREFIX
    given = {"workspace": workspace, "most": MOST_MATCHES}
    if tx.sqlite:
        match = " ".join(f'"{word}"' for word in words) + "*" * unfinished
        return [(row[0], row[1]) for row in tx.run(_SQLITE, words=match, **given)]

    # GIN gives matches in no order. For a common word, the recent ones are enough, and far fewer to sort.
    tx.run(
        text(
            "SET LOCAL work_mem = '32MB'; SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_custom_plan"
        )
    )
    newest = tx.run(select(func.max(messages.c.id))).scalar() or 0
    whole = " & ".join(words)
    begun = whole + ":*" * unfinished  # This query is slower, so it is tried second.
    for query, recent in ((whole, 5_000), (begun, 100_000), (begun, newest)):
        rows = tx.run(_POSTGRESQL, words=query, after=newest - recent, **given).all()
        if len(rows) == MOST_MATCHES:
            break
    return [(row[0], row[1]) for row in rows]


def _by_person(tx: Transaction, workspace: str, words: list[str]) -> list[str]:
    p, number = people.c, "".join(words)
    if number.isdecimal():
        # People write a phone number with spaces, and often with a 0 in place of its country code.
        matching = [p.phone.contains(number.lstrip("0") or number)]
    else:
        matching = [or_(_has(tx, p.name, word), _has(tx, p.email, word)) for word in words]
    named = (
        tx.run(select(p.id).where(p.workspace == workspace, *matching).limit(MOST_MATCHES)).scalars().all()
    )
    return list(tx.run(select(conversations.c.id).where(conversations.c.person_id.in_(named))).scalars())


def _plain(letter: str) -> str:
    return unicodedata.normalize("NFD", letter.lower())[0]


_ACCENTED = defaultdict[str, str](str)
for _letter in filter(str.isalpha, map(chr, range(0xC0, 0x180))):
    _ACCENTED[_plain(_letter)] += _letter


def _has(tx: Transaction, column: ColumnElement[str], word: str) -> ColumnElement[bool]:
    """Each letter becomes the set of its spellings, which a glob and a regular expression write alike."""
    spellings = (
        typed + plain + plain.upper() + _ACCENTED.get(plain, "") for typed in word for plain in _plain(typed)
    )
    pattern = "".join(f"[{each}]" for each in spellings)
    if tx.sqlite:
        return column.bool_op("GLOB")(f"*{pattern}*")
    return column.regexp_match(pattern)
