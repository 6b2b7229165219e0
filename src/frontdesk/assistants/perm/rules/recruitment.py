"""When each recruitment step may end, and when it must be done to file before the window closes."""

from collections.abc import Iterator
from datetime import date

from .checks import JOB_ORDER_DAYS, NOTICE_DAYS, ad_authority, job_order_authority, job_order_end, notice_day
from .days import after, months_after, sunday_by
from .deadline import Basis, Deadline
from .facts import Facts
from .window import ADDITIONAL, NOTICE, QUIET_DAYS, STEPS_NEEDED, WAGE, first_step, spans


def step_dates(case: Facts) -> Iterator[Deadline]:
    """The dates that follow from one step alone."""
    if case.route == "basic" and (expires := case.pwd_expiration_date):
        steps = case.additional_recruitment_methods if case.professional else ()
        yield Deadline(
            "recruitment_begins_by",
            "Begin recruitment before the PWD expires",
            expires,
            WAGE,
            inputs={"pwd_expiration_date": expires},
            live=not first_step(case, steps),
        )
    if start := case.job_order_start_date:
        yield Deadline(
            "job_order_earliest_end",
            "Job order must run through",
            job_order_end(start),
            f"{job_order_authority(case)}; DOL FAQ, November 2006",
            "guidance",
            "earliest",
            {"job_order_start_date": start},
            live=not case.job_order_end_date,
        )
    if (start := case.notice_of_filing_start_date) and not case.is_union_notice:
        yield Deadline(
            "notice_earliest_end",
            "Notice of filing must stay up through",
            notice_day(case, start),
            "20 CFR 656.10(d)(1)(ii); DOL FAQ, August 2010",
            "guidance",
            "earliest",
            {"notice_of_filing_start_date": start},
            live=not case.notice_of_filing_end_date,
        )
    if layoff := case.layoff_date:
        yield Deadline(
            "layoff_period_ends",
            "Layoff counts for filings through",
            months_after(layoff, 6),
            "20 CFR 656.17(k)",
            kind="record",
            inputs={"layoff_date": layoff},
            note="To file on or before this day, first notify and consider the laid-off US workers.",
        )


def plan(case: Facts, closes: date) -> Iterator[Deadline]:
    """The last day for each step, counting back from the close of the window."""
    inputs = {"filing_window_closes": closes}
    end = after(closes, -QUIET_DAYS)

    def by(
        name: str, title: str, day: date, authority: str, done: object, basis: Basis = "regulation"
    ) -> Deadline:
        return Deadline(name, title, day, authority, basis, inputs=inputs, live=not done)

    posted = case.notice_of_filing_start_date
    if case.is_union_notice:
        yield by("notice_starts_by", "Give the notice of filing to the union", end, NOTICE, posted)
    else:
        start = notice_day(case, end, -NOTICE_DAYS)
        yield by("notice_starts_by", "Post the notice of filing", start, NOTICE, posted, "caution")
        yield by(
            "notice_ends_by",
            "End the notice of filing",
            end,
            NOTICE,
            case.notice_of_filing_end_date,
            "caution",
        )
    if case.route != "basic":
        return

    start, authority = after(end, 1 - JOB_ORDER_DAYS), job_order_authority(case)
    yield by("job_order_starts_by", "Start the job order", start, authority, case.job_order_start_date)
    yield by("job_order_ends_by", "End the job order", end, authority, case.job_order_end_date)

    second = end if case.is_rural_paper else sunday_by(end)
    first, authority = after(second, -1 if case.is_rural_paper else -7), ad_authority(case)
    # A journal ad may run on any day, but which of the two it is is not recorded.
    basis: Basis = "caution" if case.is_journal_ad else "regulation"
    yield by("first_ad_by", "Run the first newspaper ad", first, authority, case.sunday_ad_first_date, basis)
    yield by(
        "second_ad_by", "Run the second newspaper ad", second, authority, case.sunday_ad_second_date, basis
    )

    if case.professional:
        begun = len(spans(case.additional_recruitment_methods))
        yield by(
            "two_steps_start_by", "Start two additional steps", end, ADDITIONAL, begun >= STEPS_NEEDED - 1
        )
        last = after(closes, -1)
        yield by(
            "third_step_starts_by", "Start the third additional step", last, ADDITIONAL, begun >= STEPS_NEEDED
        )
