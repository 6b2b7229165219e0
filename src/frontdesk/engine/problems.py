"""Telling staff that something is going wrong. A problem opens, alerts once, and says when it is over.

Whatever fails calls `report`, and whatever works calls `worked`. That touches no table, so it costs an ordinary
message nothing: `review` ends the problems of what has worked since.
"""

from collections.abc import Mapping
from dataclasses import replace

import structlog

from frontdesk.core.clock import MINUTE
from frontdesk.core.draft import Alert
from frontdesk.engine import alerts
from frontdesk.engine.deployment import Deployment
from frontdesk.store import conversations, problems
from frontdesk.store.database import Store
from frontdesk.store.problems import Kind, Problem, State
from frontdesk.store.transaction import Transaction

log = structlog.get_logger()

PATIENCE = 2 * MINUTE
"""How long something that often mends by itself may keep failing before staff are told."""
_STEADY_AFTER = 15 * MINUTE
"""A problem that came back within this time has to stay away for as long, so that it cannot flood staff."""


def report(
    tx: Transaction,
    deployment: Deployment,
    kind: Kind,
    subject: str,
    alert: Alert,
    *,
    patience: float = 0,
    ends_at: float | None = None,
) -> None:
    """Note a failure. The problem opens once it has been failing for `patience` seconds."""
    known = problems.get(tx, deployment.name, kind, subject)
    since = known.since if known and known.state != "over" else tx.now
    state: State = "suspected"
    if known and known.is_open:
        state = known.state
    elif tx.now - since >= patience:
        state = "reopened" if known and known.state == "over" else "open"
    about = subject if kind == "undelivered" else None
    problem = Problem(
        deployment.name, kind, subject, about, state, alert.title, alert.body, since, tx.now, ends_at
    )
    (problems.change if known else problems.add)(tx, problem)
    if problem.is_open and not (known and known.is_open):
        log.warning("problem_opened", assistant=deployment.name, kind=kind, subject=subject)
        _tell(tx, deployment, problem, alert)


def worked(deployment: Deployment, kind: Kind, subject: str, now: float) -> None:
    deployment.worked_at[kind, subject] = now


async def review(store: Store, deployments: Mapping[str, Deployment]) -> None:
    for problem in await store.read(problems.that_may_end):
        deployment = deployments.get(problem.assistant)
        if deployment and _has_ended(deployment, problem, store.clock.now()):
            await store.write(_end, deployment, problem)


def _has_ended(deployment: Deployment, problem: Problem, now: float) -> bool:
    if problem.conversation_id or (problem.ends_at and now >= problem.ends_at):
        return True
    worked_at = deployment.worked_at.get((problem.kind, problem.subject), 0)
    if problem.state == "suspected":
        return worked_at > problem.since
    steady = problem.state == "open" or now - problem.failed_at > _STEADY_AFTER
    return problem.is_open and steady and (worked_at > problem.failed_at or _is_gone(deployment, problem))


def _is_gone(deployment: Deployment, problem: Problem) -> bool:
    """What was taken out of the configuration will never work again."""
    named = {
        "model": deployment.model_names,
        "sending": deployment.channels,
        "receiving": deployment.channels,
    }
    return problem.subject not in named.get(problem.kind, [problem.subject])


def _end(tx: Transaction, deployment: Deployment, problem: Problem) -> None:
    if problems.get(tx, problem.assistant, problem.kind, problem.subject) != problem:
        return  # It has failed again, or another process has ended it.
    if problem.is_open and not problem.conversation_id:
        problems.change(tx, replace(problem, state="over", ends_at=tx.now + _STEADY_AFTER))
    else:
        problems.remove(tx, problem)
    if problem.is_open:
        log.info("problem_over", assistant=deployment.name, kind=problem.kind, subject=problem.subject)
        _tell(tx, deployment, problem, Alert(f"Resolved: {problem.title}", "This problem is over."))


def _tell(tx: Transaction, deployment: Deployment, problem: Problem, alert: Alert) -> None:
    conversation = conversations.get(tx, problem.conversation_id) if problem.conversation_id else None
    alerts.queue(tx, deployment, conversation, alert)
