"""What an assistant has spent on models today."""

from frontdesk.engine.deployment import Deployment
from frontdesk.llm.prompts import Usage
from frontdesk.store import activity, counters, traces
from frontdesk.store.traces import Trace
from frontdesk.store.transaction import Transaction


def count_usage(trace: Trace, usage: Usage) -> None:
    trace.add("model", **vars(usage))
    trace.tokens += usage.input_tokens + usage.output_tokens
    trace.cost += usage.cost or 0


def is_spent(tx: Transaction, deployment: Deployment) -> bool:
    limit, day = deployment.config.daily_budget, activity.day(tx.now)
    return (
        counters.get_tallied(tx, f"dollars:{deployment.name}", day) >= limit.dollars
        or counters.get_tallied(tx, f"tokens:{deployment.name}", day) >= limit.tokens
    )


def charge(tx: Transaction, deployment: Deployment, trace: Trace) -> None:
    """Store a trace and what it cost, whether or not its turn was any use."""
    traces.add(tx, trace)
    for unit, amount in (("dollars", trace.cost), ("tokens", trace.tokens)):
        if amount:
            counters.tally(tx, f"{unit}:{deployment.name}", activity.day(tx.now), amount)
