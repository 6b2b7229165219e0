"""What `turns` must reach. Each ratio is taken within a round, and a target is judged by the median."""

from statistics import median

from benchmarks.measures import print_table, spread
from benchmarks.stacks import AT_BUDGET, LARGE, LONG, OURS, OWN_CODE, PEERS


def print_targets(results, conversations):
    rows = [*_speed(results), *_costs(results), *_calls(conversations), *_growth(results)]
    print_table(
        ["Measure", "Frontdesk", "Beside", "Must reach", ""],
        [[*cells, "Met" if met else "**Missed**"] for *cells, met in rows],
    )


def _values(results, stack, name):
    return [getattr(result, name) for result in results[stack]]


def _ratios(ours, theirs):
    return [one / other for one, other in zip(ours, theirs, strict=True)]


def _best_peer(results, peers, name, best):
    measured = {peer.name: _values(results, peer, name) for peer in peers if peer in results}
    return best(measured.items(), key=lambda item: median(item[1]), default=(None, None))


def _speed(results):
    peer, theirs = _best_peer(results, PEERS, "turns_a_second", max)
    if OURS in results and peer:
        ours = _values(results, OURS, "turns_a_second")
        ratios = _ratios(ours, theirs)
        yield (
            "Turns a second, instant model",
            f"{spread(ours, 0)}: {spread(ratios, 1)} times",
            f"{peer} {spread(theirs, 0)}",
            "2 times the fastest peer",
            median(ratios) >= 2,
        )


def _costs(results):
    for measure, stack, name, digits, most in (
        ("Own CPU a turn, in-process model, ms", OWN_CODE, "cpu_ms", 2, 1.2),
        ("Webhook to delivered reply, idle, ms", OURS, "idle_ms", 1, 15),
        ("Peak memory, MB", OURS, "memory_mb", 0, 200),
    ):
        if stack in results:
            ours = _values(results, stack, name)
            peer, theirs = _best_peer(results, PEERS * (stack == OURS), name, min)
            beside = f"{peer} {spread(theirs, digits)}" if peer else ""
            yield measure, spread(ours, digits), beside, most, median(ours) <= most


def _calls(conversations):
    for measure, name in (
        ("a lead turn", "Sarah"),
        ("a knowledge answer that passes locally", "PERM, quoting"),
    ):
        if name in conversations:
            calls = [len(turn.requests) for turn in conversations[name]]
            yield f"Model calls for {measure}", spread(calls, 0), "", 1, max(calls) == 1


def _growth(results):
    for measure, stack in (
        ("in a 5,000-message conversation", LONG),
        ("with a million messages stored", LARGE),
    ):
        if stack in results and AT_BUDGET in results:
            ours, small = _values(results, stack, "cpu_ms"), _values(results, AT_BUDGET, "cpu_ms")
            ratios = _ratios(ours, small)
            yield (
                f"Own CPU a turn {measure}, ms",
                f"{spread(ours, 2)}: {spread(ratios, 2)} times",
                f"At the history budget in a small store, {spread(small, 2)}",
                "1.5 times",
                median(ratios) <= 1.5,
            )
