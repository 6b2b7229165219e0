"""Charts of the workspace's days, from the totals that the store keeps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate

from fastapi import APIRouter, Response

from frontdesk.store import counters
from frontdesk.store.counters import REPLY_SECONDS
from frontdesk.web.console.visit import Entry, Staff, Visit

PATH = "/console/overview"
PERIODS = ("7", "30", "90")
BANDS = (*(f"under {each} s" for each in REPLY_SECONDS), f"over {REPLY_SECONDS[-1]} s")

router = APIRouter()


@dataclass(frozen=True)
class Chart:
    title: str
    series: Mapping[str, Sequence[float]]
    """A value for each day. Several are stacked."""
    style: str = "{:,.0f}"

    @property
    def totals(self) -> list[float]:
        return [sum(values) for values in zip(*self.series.values(), strict=True)]

    @property
    def top(self) -> float:
        """A round number that no bar passes, and whose half is round too."""
        highest = max(self.totals) or 1
        unit = 10.0 ** math.floor(math.log10(highest))
        return next(step * unit for step in (2, 4, 6, 8, 10) if step * unit >= highest)


@dataclass(frozen=True)
class Quota:
    label: str
    used: int
    limit: int


def entries(visit: Visit) -> list[Entry]:
    return [Entry("Overview", PATH, "chart")] if visit.account.is_staff else []


@router.get(PATH)
async def overview(visit: Staff) -> Response:
    period = visit.query("days") if visit.query("days") in PERIODS else "30"
    today = datetime.fromtimestamp(visit.desk.clock.now(), UTC).date()
    days = [today - timedelta(ago) for ago in reversed(range(int(period)))]
    assistants = [name for name in visit.deployments if visit.query("assistant") in ("", name)]
    replies = {band: f"replies_{number}" for number, band in enumerate(BANDS)}
    counted = ("conversations", "handoffs", "dollars", *replies.values())
    names = [f"{what}:{assistant}" for what in counted for assistant in assistants]
    totals = await visit.desk.store.read(counters.since, names, days[0].isoformat())

    def daily(what: str) -> list[float]:
        return [
            sum(totals.get((f"{what}:{each}", day.isoformat()), 0) for each in assistants) for day in days
        ]

    begun = Chart("New conversations", {"": daily("conversations")})
    handoffs = Chart("Handoffs", {"": daily("handoffs")})
    speed = Chart("Replies, by time taken", {band: daily(what) for band, what in replies.items()})
    cost = Chart("Model cost", {"": daily("dollars")}, "${:,.2f}")
    figures = {each.title: each.style.format(sum(each.totals)) for each in (begun, handoffs)}
    figures |= {"Typical reply": _median_band(speed), cost.title: cost.style.format(sum(cost.totals))}
    return await visit.render(
        "overview.html",
        period=period,
        periods=PERIODS,
        days=days,
        figures=figures,
        charts=(begun, handoffs, speed, cost),
        quotas=await _quotas(visit, today),
    )


def _median_band(speed: Chart) -> str:
    reached = list(accumulate(map(sum, speed.series.values())))
    return next(
        (band for band, n in zip(BANDS, reached, strict=True) if n and 2 * n >= reached[-1]), "None yet"
    )


async def _quotas(visit: Visit, today: date) -> list[Quota]:
    limits, month = visit.desk.libraries.web.limits, f"{today:%Y-%m}"
    used = await visit.desk.store.read(counters.since, [f"web_search:{name}" for name in limits], month)
    return [
        Quota(f"{name}, {when}", int(used.get((f"web_search:{name}", period), 0)), limit)
        for name, each in limits.items()
        for when, period, limit in (("today", str(today), each.daily), ("this month", month, each.monthly))
    ]
