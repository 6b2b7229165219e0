"""Sources, their passages, and the passages' vectors. Large changes are made in short steps."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import and_, bindparam, delete, exists, func, insert, select, text, update

from frontdesk.core.clock import DAY
from frontdesk.core.ids import new_id
from frontdesk.store.schema import knowledge_namespaces as namespaces
from frontdesk.store.schema import knowledge_passages as passages
from frontdesk.store.schema import knowledge_sources as sources
from frontdesk.store.schema import knowledge_vectors as vectors
from frontdesk.store.transaction import Transaction

STEP = 1000


class Namespace(NamedTuple):
    workspace: str
    name: str


class StoredSource(NamedTuple):
    namespace: str
    name: str
    location: str | None
    """The file's full path, or the URL."""
    passages: int
    added_at: float
    fingerprint: str
    edition: str


class PassageRow(NamedTuple):
    position: int
    id: str
    source: str
    digest: str
    """Of the text that is embedded. Vectors are kept under it, so they outlive an edition."""
    body: str


_LIVE = and_(text("live"), sources.c.workspace == bindparam("space"))
_IN_NAMESPACE = and_(_LIVE, sources.c.namespace == bindparam("within"))
_SOURCES = select(*(sources.c[name] for name in StoredSource._fields)).order_by(
    sources.c.namespace, sources.c.name
)
_ANY_SOURCE = select(sources.c.edition).where(_IN_NAMESPACE).limit(1)
_VERSION = select(namespaces.c.version).where(
    namespaces.c.workspace == bindparam("space"), namespaces.c.namespace == bindparam("within")
)
_NEW_VERSION = text(
    "INSERT INTO knowledge_namespaces (workspace, namespace, version) VALUES (:space, :within, :version) "
    "ON CONFLICT (workspace, namespace) DO UPDATE SET version = excluded.version"
)
_PUT_VECTOR = text(
    "INSERT INTO knowledge_vectors (digest, model, vector) SELECT :digest, :model, :vector "
    "WHERE EXISTS (SELECT 1 FROM knowledge_passages WHERE digest = :digest) ON CONFLICT DO NOTHING"
)
_BODIES = select(passages.c.id, passages.c.body).where(
    passages.c.id.in_(bindparam("ids", expanding=True)),
    exists().where(sources.c.edition == passages.c.edition, text("live")),
)
_PAGE = (
    select(passages.c.position, passages.c.digest, passages.c.body, vectors.c.vector)
    .outerjoin(vectors, and_(vectors.c.digest == passages.c.digest, vectors.c.model == bindparam("model")))
    .where(passages.c.edition == bindparam("edition"), passages.c.position > bindparam("after"))
    .order_by(passages.c.position)
    .limit(STEP)
)
_UNEMBEDDED = _PAGE.where(vectors.c.digest.is_(None))


class Stored(NamedTuple):
    position: int
    digest: str
    body: str
    vector: bytes | None


def _scope(namespace: Namespace) -> dict[str, str]:
    return {"space": namespace.workspace, "within": namespace.name}


def version(tx: Transaction, namespace: Namespace) -> str | None:
    """Changes whenever what a search could find does. None if nothing was ever added."""
    return tx.run(_VERSION, **_scope(namespace)).scalar()


def has_sources(tx: Transaction, namespace: Namespace) -> bool:
    return tx.run(_ANY_SOURCE, **_scope(namespace)).first() is not None


def has_vectors(tx: Transaction, namespace: Namespace, model: str) -> bool:
    embedded = exists().where(vectors.c.digest == passages.c.digest, vectors.c.model == model)
    query = _ANY_SOURCE.where(exists().where(passages.c.edition == sources.c.edition, embedded))
    return tx.run(query, **_scope(namespace)).first() is not None


def touch(tx: Transaction, namespace: Namespace) -> None:
    tx.run(_NEW_VERSION, **_scope(namespace), version=new_id())


def list_sources(tx: Transaction, workspace: str, namespace: str | None) -> list[StoredSource]:
    query = _SOURCES.where(_LIVE if namespace is None else _IN_NAMESPACE)
    return [StoredSource(*row) for row in tx.run(query, space=workspace, within=namespace)]


def begin_edition(tx: Transaction, workspace: str, source: StoredSource) -> None:
    tx.run(insert(sources), **source._asdict(), workspace=workspace, live=False)


def add_passages(tx: Transaction, edition: str, rows: Sequence[PassageRow]) -> None:
    tx.run_many(insert(passages), [{**row._asdict(), "edition": edition} for row in rows])


def publish(tx: Transaction, namespace: Namespace, source: StoredSource) -> None:
    retire(tx, namespace, source.name)
    tx.run(update(sources).where(sources.c.edition == source.edition).values(live=True))


def retire(tx: Transaction, namespace: Namespace, name: str) -> None:
    touch(tx, namespace)  # This comes first, so that its row lock orders concurrent writers.
    retired = update(sources).where(_IN_NAMESPACE, sources.c.name == name).values(live=False, added_at=0)
    tx.run(retired, **_scope(namespace))


def remove_records(tx: Transaction, namespace: Namespace, source: str) -> int:
    """Delete the JSON Lines records that name `source`, from whichever files brought them."""
    editions = select(sources.c.edition).where(_IN_NAMESPACE)
    named = and_(passages.c.source == source, passages.c.edition.in_(editions))
    returned = delete(passages).where(named).returning(passages.c.edition, passages.c.digest)
    gone = tx.run(returned, **_scope(namespace)).all()
    if gone:
        touch(tx, namespace)
        left = select(func.count()).where(passages.c.edition == sources.c.edition).scalar_subquery()
        changed = sources.c.edition.in_({row.edition for row in gone})
        tx.run(update(sources).where(changed).values(passages=left, fingerprint=""))
    for start in range(0, len(gone), STEP):
        _drop_unused_vectors(tx, [row.digest for row in gone[start : start + STEP]])
    return len(gone)


def sweep(tx: Transaction) -> bool:
    """Delete some of a retired edition, or of one that a crash left unfinished. False when none is left."""
    dead = select(sources.c.edition).where(~sources.c.live, sources.c.added_at < tx.now - DAY).limit(1)
    if (edition := tx.run(dead).scalar()) is None:
        return False
    some = select(passages.c.position).where(passages.c.edition == edition).limit(STEP).correlate(None)
    deleted = delete(passages).where(passages.c.edition == edition, passages.c.position.in_(some))
    if digests := tx.run(deleted.returning(passages.c.digest)).scalars().all():
        _drop_unused_vectors(tx, digests)
    else:
        tx.run(delete(sources).where(sources.c.edition == edition))
    return True


def _drop_unused_vectors(tx: Transaction, digests: Sequence[str]) -> None:
    unused = ~exists().where(passages.c.digest == vectors.c.digest)
    tx.run(delete(vectors).where(vectors.c.digest.in_(digests), unused))


def put_vectors(tx: Transaction, model: str, by_digest: dict[str, bytes]) -> None:
    """Except those whose passages were removed while they were being embedded."""
    rows = [{"digest": digest, "model": model, "vector": vector} for digest, vector in by_digest.items()]
    tx.run_many(_PUT_VECTOR, rows)


def page(tx: Transaction, edition: str, model: str, after: int, *, unembedded: bool = False) -> list[Stored]:
    query = _UNEMBEDDED if unembedded else _PAGE
    return [Stored(*row) for row in tx.run(query, edition=edition, model=model, after=after)]


def bodies(tx: Transaction, ids: Sequence[str]) -> dict[str, str]:
    """Those of the passages that are still live."""
    steps = (ids[start : start + STEP] for start in range(0, len(ids), STEP))
    return {row.id: row.body for step in steps for row in tx.run(_BODIES, ids=step)}


def body(tx: Transaction, namespace: Namespace, id: str) -> str | None:
    editions = select(sources.c.edition).where(_IN_NAMESPACE)
    query = select(passages.c.body).where(passages.c.id == id, passages.c.edition.in_(editions))
    return tx.run(query, **_scope(namespace)).scalar()
