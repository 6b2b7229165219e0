"""Dates that are out of order, or that break a rule by themselves."""

from collections.abc import Iterator
from datetime import date
from itertools import combinations

from .days import after, business_day, months_after, written
from .deadline import Problem
from .facts import Facts, label

NOTICE_DAYS = 10
JOB_ORDER_DAYS = 30

# In each sequence, no date may be later than one that follows it.
_SEQUENCES = (
    "pwd_filing_date pwd_determination_date pwd_review_request_date pwd_director_decision_date"
    " pwd_balca_request_date",
    "pwd_filing_date pwd_expiration_date",
    "job_order_start_date job_order_end_date",
    "notice_of_filing_start_date notice_of_filing_end_date",
    "pwd_determination_date eta9089_filing_date",
    "eta9089_filing_date eta9089_certification_date i140_filing_date i140_receipt_date i140_approval_date",
    "eta9089_filing_date eta9089_certification_date eta9089_expiration_date",
    "eta9089_filing_date audit_letter_date eta9089_audit_date audit_response_date",
    "audit_letter_date audit_response_due_date",
    "eta9089_filing_date eta9089_denial_date reconsideration_request_date reconsideration_denial_date",
    "eta9089_denial_date balca_request_date",
    "supervised_notice_date supervised_draft_ad_date",
    "supervised_report_request_date supervised_report_date",
    "eta9089_certification_date revocation_notice_received_date revocation_rebuttal_date",
    "i140_filing_date i140_denial_date",
)
_STEPS_TAKEN = (
    "eta9089_filing_date",
    "audit_response_date",
    "reconsideration_request_date",
    "i140_filing_date",
)
_PAIRS = tuple(dict.fromkeys(pair for names in _SEQUENCES for pair in combinations(names.split(), 2)))


def job_order_end(start: date) -> date:
    """The first day on which a job order has run for 30 days."""
    return after(start, JOB_ORDER_DAYS - 1)


def notice_day(case: Facts, day: date, count: int = NOTICE_DAYS) -> date:
    """The last business day of a posting that starts on `day`, at this employer."""
    return business_day(day, count, opened=case.employer_open_dates, closed=case.employer_closed_dates)


def order_problems(case: Facts) -> Iterator[Problem]:
    facts = vars(case)
    for first, second in _PAIRS:
        if (early := facts[first]) and (late := facts[second]) and late < early:
            yield _reversed(label(first), early, label(second), late, first, second)
    for step in case.additional_recruitment_methods:
        if step.start_date and step.end_date and step.end_date < step.start_date:
            name = label(step.method)
            yield _reversed(f"{name} start", step.start_date, f"{name} end", step.end_date, step.method)
    for name, entries in (("rfi", case.rfi_entries), ("rfe", case.rfe_entries)):
        for entry in entries:
            for what, day in (("due", entry.response_due_date), ("response", entry.response_submitted_date)):
                if entry.received_date and day and day < entry.received_date:
                    received, other = f"{label(name)} received date", f"{label(name)} {what} date"
                    yield _reversed(received, entry.received_date, other, day, f"{name}_entries")


def _reversed(first: str, early: date, second: str, late: date, *fields: str) -> Problem:
    return Problem(f"The {second} ({written(late)}) is before the {first} ({written(early)}).", fields)


def future_steps(case: Facts, today: date) -> Iterator[str]:
    """A planned date, entered as if the step were done, would end the step's deadline."""
    for name in _STEPS_TAKEN:
        if (day := getattr(case, name)) and day > today:
            yield f"The {label(name)} ({written(day)}) is in the future. Its deadline will count as met."


def wage_problems(case: Facts) -> Iterator[Problem]:
    issued, expires = case.pwd_determination_date, case.pwd_expiration_date
    if not (issued and expires):
        return
    fields = ("pwd_determination_date", "pwd_expiration_date")
    if expires <= issued:
        message = f"The PWD expiration date ({written(expires)}) is not after its determination date"
        yield Problem(f"{message} ({written(issued)}).", fields)
    elif not 89 <= (expires - issued).days <= 365 and expires != months_after(issued, 12):
        message = f"A PWD is valid for 90 days to 1 year, but this one runs from {written(issued)} to"
        yield Problem(f"{message} {written(expires)}. Check the determination.", fields, "20 CFR 656.40(c)")


def recruitment_problems(case: Facts) -> Iterator[Problem]:
    """Steps that do not count as they are recorded."""
    start, end = case.notice_of_filing_start_date, case.notice_of_filing_end_date
    if start and end and not case.is_union_notice and start <= end < (tenth := notice_day(case, start)):
        yield Problem(
            f"The notice of filing was posted for fewer than 10 business days: it had to stay up through "
            f"{written(tenth)}, and came down on {written(end)}.",
            ("notice_of_filing_start_date", "notice_of_filing_end_date"),
            "20 CFR 656.10(d)(1)(ii)",
        )
    if case.route != "basic":
        return
    start, end = case.job_order_start_date, case.job_order_end_date
    if start and end and start <= end < job_order_end(start):
        yield Problem(
            f"The job order ran for {(end - start).days + 1} of the required 30 days: it had to run through "
            f"{written(job_order_end(start))}.",
            ("job_order_start_date", "job_order_end_date"),
            job_order_authority(case),
        )
    if fault := _ad_fault(case):
        yield Problem(fault, ("sunday_ad_first_date", "sunday_ad_second_date"), ad_authority(case))


def job_order_authority(case: Facts) -> str:
    return "20 CFR 656.17(e)(1)(i)(A)" if case.professional else "20 CFR 656.17(e)(2)(i)"


def ad_authority(case: Facts) -> str:
    return "20 CFR 656.17(e)(1)(i)(B)" if case.professional else "20 CFR 656.17(e)(2)(ii)"


def _ad_fault(case: Facts) -> str | None:
    first, second = case.sunday_ad_first_date, case.sunday_ad_second_date
    if case.is_journal_ad and case.is_professional_occupation is False:
        return "A journal can replace a Sunday ad only for a professional job."
    if first and second and not case.is_journal_ad:
        if first == second:
            return f"Both newspaper ads ran on {written(first)}: they must run on two different days."
        if second < first:
            return f"The second ad ({written(second)}) is before the first ({written(first)})."
    weekdays = [day for day in (first, second) if day and day.isoweekday() != 7]
    if not case.is_rural_paper and len(weekdays) > case.is_journal_ad:
        days = " and ".join(f"{written(day)} is a {day:%A}" for day in weekdays)
        return f"Newspaper ads must run on Sundays, but {days}."
    return None
