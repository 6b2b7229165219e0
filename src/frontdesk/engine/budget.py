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
    limit, name = deployment.config.daily_budget, deployment.name
    dollars, tokens = counters.get_both(tx, f"dollars:{name}", f"tokens:{name}", activity.day(tx.now))
    return dollars >= limit.dollars or tokens >= limit.tokens


def charge(tx: Transaction, deployment: Deployment, trace: Trace) -> None:
    """Store a trace and what it cost, whether or not its turn was any use."""
    traces.add(tx, trace)
    for unit, amount in (("dollars", trace.cost), ("tokens", trace.tokens)):
        if amount:
            counters.tally(tx, f"{unit}:{deployment.name}", activity.day(tx.now), amount)
