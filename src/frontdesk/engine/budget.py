"""What an assistant has spent on models today."""

from frontdesk.core.clock import DAY
from frontdesk.core.draft import Alert
from frontdesk.engine import problems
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


def allows_a_model(tx: Transaction, deployment: Deployment) -> bool:
    """Staff are told when it does not."""
    if not is_spent(tx, deployment):
        problems.worked(deployment, "budget", "", tx.now)
        return True
    alert = Alert(
        "Today's model budget is spent",
        "Customers are answered in guided mode until midnight UTC, or until daily_budget is raised.",
    )
    problems.report(tx, deployment, "budget", "", alert, ends_at=(tx.now // DAY + 1) * DAY)
    return False


def charge(tx: Transaction, deployment: Deployment, trace: Trace) -> None:
    """Store a trace and what it cost, whether or not its turn was any use."""
    traces.add(tx, trace)
    _report_models(tx, deployment, trace)
    for unit, amount in (("dollars", trace.cost), ("tokens", trace.tokens)):
        if amount:
            counters.tally(tx, f"{unit}:{deployment.name}", activity.day(tx.now), amount)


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
