"""What an assistant has spent on models today, and the shares of it that a person, an address and visitors may have."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from frontdesk.core.clock import DAY
from frontdesk.core.draft import Alert
from frontdesk.engine.services import problems
from frontdesk.engine.setup.deployment import Deployment, Line
from frontdesk.llm.prompts import NoAnswer, Usage
from frontdesk.store import counters, traces
from frontdesk.store.conversations import Conversation
from frontdesk.store.database import Store
from frontdesk.store.traces import Trace
from frontdesk.store.transaction import Transaction, quick

AT_ONCE_FROM_AN_ADDRESS = 32
_WHOLE, _ANONYMOUS, _ADDRESS, _PERSON = "", "anonymous", "address", "person"
_PROBLEMS = {
    _WHOLE: ("Today's model budget is spent", "Customers"),
    _ANONYMOUS: ("Anonymous visitors have spent their share of today's model budget", "They"),
    _ADDRESS: ("One network address has spent its share of today's model budget", "Its visitors"),
}

_places: WeakValueDictionary[tuple[Deployment, str], asyncio.Semaphore] = WeakValueDictionary()


def count_usage(trace: Trace, usage: Usage) -> None:
    trace.add("model", **vars(usage))
    trace.tokens += usage.input_tokens + usage.output_tokens
    trace.cost += usage.cost or 0


def is_spent(tx: Transaction, deployment: Deployment) -> bool:
    return _reaches(deployment, _spent(tx, deployment), 1)


def allows_a_model(tx: Transaction, line: Line, conversation: Conversation) -> bool:
    """Whether the budget has something left for this conversation. Staff are told if many are left without."""
    deployment = line.deployment
    if (spent := _what_is_spent(tx, line, conversation)) is None:
        problems.worked(deployment, "budget", _WHOLE, tx.now)
        if conversation.network is not None:
            problems.worked(deployment, "budget", _ANONYMOUS, tx.now)
    elif spent != _PERSON:
        title, who = _PROBLEMS[spent]
        alert = Alert(
            title, f"{who} are answered in guided mode until midnight UTC, or until daily_budget is raised."
        )
        problems.report(tx, deployment, "budget", spent, alert, ends_at=(tx.now // DAY + 1) * DAY)
    return spent is None


@asynccontextmanager
async def place_at_the_model(store: Store, line: Line, conversation: Conversation) -> AsyncIterator[None]:
    """A turn is charged when it ends, so a crowd that wrote all at once would pass any share.

    An address's turns therefore go a few at a time. Raises `NoAnswer` if the wait is too long, or the share is
    spent by the end of it.
    """
    if not (network := conversation.network):
        yield
        return
    places = _places.setdefault((line.deployment, network), asyncio.Semaphore(AT_ONCE_FROM_AN_ADDRESS))
    waits = places.locked()
    try:
        async with asyncio.timeout(line.deployment.config.model_timeout_seconds):
            await places.acquire()
    except TimeoutError:
        raise NoAnswer from None
    try:
        # As a write, it waits behind the commit that charges the turn before.
        if waits and await store.write(_what_is_spent, line, conversation) is not None:
            raise NoAnswer
        yield
    finally:
        places.release()


def charge(tx: Transaction, deployment: Deployment, conversation: Conversation, trace: Trace) -> None:
    """Store a trace and what it cost, whether or not its turn was any use."""
    traces.add(tx, trace)
    _report_models(tx, deployment, trace)
    for group in (None, *_groups(deployment, conversation)):
        for counter, amount in zip(_counters(tx, deployment, group), (trace.cost, trace.tokens), strict=True):
            if amount:
                counters.tally(tx, *counter, amount)


@quick
def _what_is_spent(tx: Transaction, line: Line, conversation: Conversation) -> str | None:
    """The whole budget, or else the widest share of it that this conversation draws on and that has nothing left."""
    deployment = line.deployment
    if _reaches(deployment, total := _spent(tx, deployment), 1):
        return _WHOLE
    if not line.is_limited:
        return None
    # Nobody has spent more than everyone together, so early in the day a share costs no query.
    for group, share in _groups(deployment, conversation).items():
        if _reaches(deployment, total, share) and _reaches(deployment, _spent(tx, deployment, group), share):
            return _ANONYMOUS if group == _ANONYMOUS else _ADDRESS
    share = deployment.config.daily_budget.person_share
    if _reaches(deployment, total, share) and _reaches(
        deployment, traces.spent_today(tx, conversation), share
    ):
        return _PERSON
    return None


def _groups(deployment: Deployment, conversation: Conversation) -> dict[str, float]:
    """Those whom an anonymous visitor is counted with, and the share of each group."""
    if (network := conversation.network) is None:
        return {}
    budget = deployment.config.daily_budget
    return {_ANONYMOUS: budget.anonymous_share} | ({network: budget.address_share} if network else {})


def _reaches(deployment: Deployment, spent: tuple[float, float], share: float) -> bool:
    budget, (dollars, tokens) = deployment.config.daily_budget, spent
    return dollars >= budget.dollars * share or tokens >= budget.tokens * share


def _spent(tx: Transaction, deployment: Deployment, group: str | None = None) -> tuple[float, float]:
    dollars, tokens = (counters.get_tallied(tx, *counter) for counter in _counters(tx, deployment, group))
    return dollars, tokens


def _counters(tx: Transaction, deployment: Deployment, group: str | None) -> Iterator[tuple[str, str]]:
    """Names and periods. A group's goes under the day's first minute, so that it is pruned once the day is over."""
    day = counters.day(tx.now)
    for unit in ("dollars", "tokens"):
        name = f"{unit}:{deployment.name}"
        yield (f"{name}:{group}", counters.minute(tx.now // DAY * DAY)) if group else (name, day)


def _report_models(tx: Transaction, deployment: Deployment, trace: Trace) -> None:
    """Each model goes by its last answer in the turn."""
    failures = {step["model"]: step["failure"] for step in trace.steps if step["step"] == "model"}
    for model, failure in failures.items():
        if failure is None:
            problems.worked(deployment, "model", model, tx.now)
            continue
        covered = None in failures.values()
        instead = "by the next model" if covered else "in guided mode"
        alert = Alert(
            f"The model {model} is failing", f"It gave: {failure}. Customers are answered {instead}."
        )
        problems.report(tx, deployment, "model", model, alert, patience=problems.PATIENCE if covered else 0)
