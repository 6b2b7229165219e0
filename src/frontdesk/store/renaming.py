"""Moving what is stored under an assistant's, a channel's or a workspace's name to another name.

The server may have run under the new name already, so whatever is there is kept, and joined with what moves.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Table, delete, exists, func, insert, literal, select, union, update

from frontdesk.core.events import Sender
from frontdesk.core.ids import new_id
from frontdesk.store import conversations, counters, facts, forgotten, knowledge, people, schema, websites
from frontdesk.store.conversations import Route
from frontdesk.store.knowledge import Namespace
from frontdesk.store.records import Scope
from frontdesk.store.transaction import Transaction

_c, _r, _a = schema.conversations.c, schema.records.c, schema.aliases.c
_sources = schema.knowledge_sources.c


def conversations_by_route(tx: Transaction) -> Counter[Route]:
    route = _c["workspace", "assistant", "channel"]
    return Counter({Route(*names): n for *names, n in tx.run(select(*route, func.count()).group_by(*route))})


def records_by_scope(tx: Transaction) -> Counter[Scope]:
    scope = _r["workspace", "assistant"]
    counts = select(*scope, func.count()).where(_r.deleted_at.is_(None)).group_by(*scope)
    return Counter({Scope(workspace, assistant): n for workspace, assistant, n in tx.run(counts)})


def other_workspaces(tx: Transaction) -> set[str]:
    """Those that have accounts or knowledge."""
    named = union(select(schema.accounts.c.workspace), select(_sources.workspace).where(_sources.live))
    return set(tx.run(named).scalars())


def rename_channel(tx: Transaction, old: str, new: str) -> None:
    _relabel_everywhere(tx, {"channel": old}, {"channel": new})
    _move_fact(tx, f"cursor:{old}", f"cursor:{new}")


def rename_assistant(tx: Transaction, workspaces: Collection[str], old: str, new: str) -> None:
    _relabel_everywhere(tx, {"assistant": old}, {"assistant": new})
    for workspace in workspaces:
        _move_scope(tx, Scope(workspace, old), Scope(workspace, new))
    _move_fact(tx, f"samples:{old}", f"samples:{new}")
    for job in tx.run(select(schema.jobs.c.id, schema.jobs.c.data)).all():
        if job.data.get("assistant") == old:
            renamed = update(schema.jobs).values(data=job.data | {"assistant": new})
            tx.run(renamed.where(schema.jobs.c.id == job.id))
    name = schema.counters.c.name
    for row in tx.run(select(schema.counters).where(name.contains(f":{old}", autoescape=True))).all():
        what, _, rest = row.name.partition(":")
        if what not in ("requests", "web_search") and f"{rest}:".startswith(f"{old}:"):
            counters.add(tx, f"{what}:{new}{rest.removeprefix(old)}", row.period, row.value)
            tx.run(delete(schema.counters).where(name == row.name, schema.counters.c.period == row.period))


def move_assistants(tx: Transaction, assistants: Collection[str], old: str, new: str) -> None:
    """To another workspace, with their customers. Someone whom another assistant also knows is then in both."""

    def customers(moving: bool) -> Any:
        return union(
            select(_c.person_id).where(_c.workspace == old, _c.assistant.in_(assistants) == moving),
            select(_r.owner).where(_r.workspace == old, _r.assistant.in_(assistants) == moving),
        )

    shared = set(tx.run(customers(True)).scalars()) & set(tx.run(customers(False)).scalars())
    for person_id in shared:
        _hand_over(tx, person_id, assistants, old, new)
    for person_id in set(tx.run(customers(True)).scalars()) & _known_in_both(tx, old, new):
        _merge_into(tx, person_id, new)
    theirs = select(_a.alias).where(_a.person_id.in_(customers(True)))
    accounts = schema.accounts.c
    members = ("account:" + accounts.id).in_(theirs) & (accounts.role == "member")
    for table, chosen in (
        (schema.accounts, members),
        (schema.aliases, _a.person_id.in_(customers(True))),
        (schema.people, schema.people.c.id.in_(customers(True))),
    ):
        tx.run(update(table).where(chosen).values(workspace=new))
    for assistant in assistants:
        _relabel_everywhere(tx, {"workspace": old, "assistant": assistant}, {"workspace": new})
        _move_scope(tx, Scope(old, assistant), Scope(new, assistant))
    forgotten.note_renaming(tx, old, new)


def move_the_rest(tx: Transaction, old: str, new: str) -> None:
    """Of a workspace whose assistants have all left: its accounts, audit trail, knowledge and other people."""
    for person_id in _known_in_both(tx, old, new):
        _merge_into(tx, person_id, new)
    for name in (
        tx.run(select(_sources.namespace).where(_sources.workspace == old).distinct()).scalars().all()
    ):
        move_knowledge(tx, Namespace(old, name), Namespace(new, name), copy=False)
    _relabel_everywhere(tx, {"workspace": old}, {"workspace": new})


def move_knowledge(tx: Transaction, old: Namespace, new: Namespace, *, copy: bool) -> None:
    """Where both have a source of one name, the new namespace's is the later."""
    taken = {source.name for source in knowledge.list_sources(tx, *new)}
    for site in websites.in_namespace(tx, old):
        if not websites.get(tx, moved := site._replace(workspace=new.workspace, namespace=new.name)):
            websites.put(tx, moved)
        if not copy:
            websites.remove(tx, site)
    passages = schema.knowledge_passages
    for source in knowledge.list_sources(tx, *old):
        if source.name in taken:
            if not copy:
                knowledge.retire(tx, old, source.name)
        elif copy:
            twin = source._replace(namespace=new.name, edition=new_id())
            knowledge.begin_edition(tx, new.workspace, twin)
            rest = passages.c[knowledge.PassageRow._fields]
            rows = select(literal(twin.edition), *rest).where(passages.c.edition == source.edition)
            tx.run(insert(passages).from_select(["edition", *rest.keys()], rows))
            knowledge.publish(tx, new, twin)
        else:
            place = {"workspace": new.workspace, "namespace": new.name}
            _relabel(tx, schema.knowledge_sources, {"edition": source.edition}, place)
    if knowledge.version(tx, old):
        knowledge.touch(tx, old)
        knowledge.touch(tx, new)


def _known_in_both(tx: Transaction, old: str, new: str) -> set[str]:
    there = select(_a.alias).where(_a.workspace == new).correlate(None)
    return set(tx.run(select(_a.person_id).where(_a.workspace == old, _a.alias.in_(there))).scalars())


def _same_person_in(tx: Transaction, workspace: str, person_id: str) -> str:
    """Made if need be."""
    person = people.get(tx, person_id)
    aliases = tuple(tx.run(select(_a.alias).where(_a.person_id == person_id)).scalars())
    return people.identify(tx, workspace, Sender(aliases, "", person.name, person.phone, person.email))


def _merge_into(tx: Transaction, person_id: str, workspace: str) -> None:
    same = _same_person_in(tx, workspace, person_id)
    tx.run(delete(schema.aliases).where(_a.person_id == person_id))
    people.merge(tx, people.get(tx, person_id), into=same)


def _hand_over(tx: Transaction, person_id: str, assistants: Collection[str], old: str, new: str) -> None:
    """Give the part of someone's data that is moving to their counterpart in the new workspace."""
    same = _same_person_in(tx, new, person_id)
    for assistant in assistants:
        its = {"workspace": old, "assistant": assistant}
        _relabel(
            tx, schema.conversations, {**its, "person_id": person_id}, {"person_id": same, "workspace": new}
        )
        _relabel(tx, schema.records, {**its, "owner": person_id}, {"owner": same, "workspace": new})


def _move_scope(tx: Transaction, old: Scope, new: Scope) -> None:
    """Settings move. Indexes are dropped, and the next start builds them under the new name."""
    before, after = (f"{scope.workspace}/{scope.assistant}" for scope in (old, new))
    if settings := facts.get(tx, f"settings:{before}"):
        facts.put(tx, f"settings:{after}", settings | (facts.get(tx, f"settings:{after}") or {}))
    facts.remove(tx, f"settings:{before}")
    for scope in (before, after):
        tx.run(delete(schema.record_keys).where(_begins(schema.record_keys.c.index_name, f"{scope}/")))
        tx.run(delete(schema.facts).where(_begins(schema.facts.c.name, f"indexes:{scope}/")))


def _begins(column: ColumnElement[str], start: str) -> ColumnElement[bool]:
    return func.substr(column, 1, len(start)) == start  # SQLite's LIKE would ignore case.


def _move_fact(tx: Transaction, old: str, new: str) -> None:
    if (value := facts.get(tx, old)) is not None:
        facts.setdefault(tx, new, value)
    facts.remove(tx, old)


def _relabel_everywhere(tx: Transaction, old: Mapping[str, str], new: Mapping[str, str]) -> None:
    """In every table that has these columns, so that a new table is covered without being listed."""
    for table in schema.metadata.sorted_tables:
        if all(name in table.c for name in old):
            _relabel(tx, table, old, new)


def _relabel(tx: Transaction, table: Table, old: Mapping[str, str], new: Mapping[str, str]) -> None:
    chosen, other = [table.c[name] == value for name, value in old.items()], table.alias()

    def in_the_way(key: Collection[str]) -> list[ColumnElement[bool]]:
        return [other.c[name] == new.get(name, table.c[name]) for name in key]

    if table is schema.conversations and new.keys() & (key := {"person_id", "channel", "assistant"}):
        for pair in tx.run(select(_c.id, other.c.id).where(*chosen, *in_the_way(key))).all():
            moved, kept = (conversations.get(tx, id) for id in pair)
            assert moved and kept
            people.join_conversations(tx, moved, kept)
    elif new.keys() & (key := set(table.primary_key.columns.keys())):
        tx.run(delete(table).where(*chosen, exists().where(*in_the_way(key))))
    tx.run(update(table).where(*chosen).values(new))
