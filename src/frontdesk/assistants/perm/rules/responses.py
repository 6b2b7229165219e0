"""Deadlines that a government decision or notice starts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from .days import after, months_after, written
from .deadline import Basis, Deadline, Kind, Problem
from .facts import Facts, Request, label

RESPONSE_DAYS = 30
CERTIFICATION_DAYS = 180
# Twelve weeks, and the three days that USCIS adds for mail.
LONGEST_RFE_DAYS = 87

AUDIT = "20 CFR 656.20(a)(2)"
AUDIT_EXTENSION = "20 CFR 656.20(c)"
CERTIFICATION = "20 CFR 656.30(b)(1)"
RFI = "20 CFR 656.20(d)(1)"
RFE = "8 CFR 103.2(b)(8)(iv)"


@dataclass(frozen=True)
class _Clock:
    """Thirty days that run from the date in `start`, until any of `stops` is set."""

    name: str
    title: str
    start: str
    stops: tuple[str, ...]
    authority: str
    kind: Kind = "due"
    basis: Basis = "regulation"
    note: str = ""


_CLOCKS = (
    _Clock(
        "pwd_review",
        "Ask for review of the PWD, if disputed",
        "pwd_determination_date",
        ("pwd_review_request_date", "pwd_director_decision_date", "filed"),
        "20 CFR 656.41(a)",
        "option",
    ),
    _Clock(
        "pwd_balca_review",
        "Ask BALCA to review the PWD, if disputed",
        "pwd_director_decision_date",
        ("pwd_balca_request_date", "filed"),
        "20 CFR 656.41(d)",
        "option",
    ),
    _Clock(
        "supervised_draft_ad",
        "Send the draft ad for supervised recruitment",
        "supervised_notice_date",
        ("supervised_draft_ad_date", "supervised_report_request_date", "eta9089_certification_date"),
        "20 CFR 656.21(b)(1)",
    ),
    _Clock(
        "supervised_report",
        "Send the supervised recruitment report",
        "supervised_report_request_date",
        ("supervised_report_date", "eta9089_certification_date"),
        "20 CFR 656.21(e), (f)",
    ),
    _Clock(
        "denial_review",
        "Ask for reconsideration or BALCA review",
        "eta9089_denial_date",
        ("reconsideration_request_date", "reconsideration_denial_date", "balca_request_date"),
        "20 CFR 656.24(g)(1), 656.26(a)(2)(i)",
        "option",
        note="Asking for both is treated as asking for reconsideration (DOL FAQ, Round 14).",
    ),
    _Clock(
        "upheld_denial_review",
        "Ask BALCA to review the upheld denial",
        "reconsideration_denial_date",
        (),
        "DOL FAQ, Round 14 (2019)",
        "option",
        "guidance",
    ),
    _Clock(
        "revocation_rebuttal",
        "Rebut the notice of intent to revoke",
        "revocation_notice_received_date",
        ("revocation_rebuttal_date",),
        "20 CFR 656.32(b)(1)",
    ),
)


def responses(case: Facts) -> Iterator[Deadline]:
    for clock in _CLOCKS:
        if start := getattr(case, clock.start):
            yield Deadline(
                clock.name,
                clock.title,
                after(start, RESPONSE_DAYS),
                clock.authority,
                clock.basis,
                clock.kind,
                {clock.start: start},
                live=not any(getattr(case, stop) for stop in clock.stops)
                and not _appealed(case, clock, start),
                note=clock.note,
            )
    yield from _audit(case)
    # A request that came after the decision, as on reconsideration, is not ended by it.
    yield from _requests(
        "rfi", case.rfi_entries, RFI, case.eta9089_certification_date or case.eta9089_denial_date
    )
    yield from _requests("rfe", case.rfe_entries, RFE, case.i140_approval_date or case.i140_denial_date)
    yield from _petition(case)
    yield from _records(case)


def _appealed(case: Facts, clock: _Clock, start: date) -> bool:
    """A request to BALCA that was sent with the request for reconsideration does not count as a new one."""
    sent = case.balca_request_date
    return clock.name == "upheld_denial_review" and sent is not None and sent >= start


def _audit(case: Facts) -> Iterator[Deadline]:
    letter, printed = case.audit_letter_date, case.audit_response_due_date
    if not (letter or printed or case.eta9089_audit_date):
        return
    live = not (case.audit_response_date or case.decided)
    due = Deadline("audit_response", "Respond to the audit", None, AUDIT, live=live)
    if printed and not _audit_due_is_impossible(case):
        due.date, due.inputs = printed, {"audit_response_due_date": printed}
    elif letter:
        due.date, due.inputs = after(letter, RESPONSE_DAYS), {"audit_letter_date": letter}
    else:
        due.missing = ("audit_letter_date",)
    due.note = (
        "The time runs from the letter's date, not its receipt. A late response means denial with no appeal."
    )
    yield due
    if letter:
        yield Deadline(
            "audit_longest_extension",
            "Latest audit response, if DOL grants an extension",
            after(letter, 2 * RESPONSE_DAYS),
            AUDIT_EXTENSION,
            kind="record",
            inputs={"audit_letter_date": letter},
            live=live,
        )


def _audit_due_is_impossible(case: Facts) -> bool:
    letter, printed = case.audit_letter_date, case.audit_response_due_date
    return bool(letter and printed and not letter <= printed <= after(letter, 2 * RESPONSE_DAYS))


def _requests(
    name: str, entries: Sequence[Request], authority: str, decided: date | None
) -> Iterator[Deadline]:
    for number, entry in enumerate(entries, 1):
        due, received = entry.response_due_date, entry.received_date
        overtaken = decided and (day := received or due) and day <= decided
        yield Deadline(
            f"{name}_response" if number == 1 else f"{name}_response_{number}",
            f"Respond to the {label(name)}",
            due,
            authority,
            inputs={"response_due_date": due} if due else {},
            missing=() if due else ("response_due_date",),
            live=not (entry.response_submitted_date or overtaken),
            note="The request sets the date." + (" USCIS gives no extensions." if name == "rfe" else ""),
        )


def _petition(case: Facts) -> Iterator[Deadline]:
    certified, printed = case.eta9089_certification_date, case.eta9089_expiration_date
    if case.route in ("schedule_a", "sheepherder") or not (certified or printed or case.status == "i140"):
        return
    due = Deadline("i140_filing", "File the I-140", None, CERTIFICATION, live=not case.petitioned)
    due.note = "USCIS must receive it by this day."
    if printed and not _expiry_is_impossible(case):
        due.date, due.inputs = printed, {"eta9089_expiration_date": printed}
    elif certified:
        last = after(certified, CERTIFICATION_DAYS)
        due.date, due.basis, due.inputs = (
            after(last, -1),
            "caution",
            {"eta9089_certification_date": certified},
        )
        due.note += (
            f" Day 180 is {written(last)}, but DOL is reported to print day 179 as the last valid day."
        )
    else:
        due.missing = ("eta9089_certification_date",)
    yield due


def _expiry_is_impossible(case: Facts) -> bool:
    certified, printed = case.eta9089_certification_date, case.eta9089_expiration_date
    return bool(certified and printed and not certified <= printed <= after(certified, CERTIFICATION_DAYS))


def _records(case: Facts) -> Iterator[Deadline]:
    with_uscis = case.route in ("schedule_a", "sheepherder")
    source = "i140_filing_date" if with_uscis else "eta9089_filing_date"
    if not (filed := getattr(case, source)):
        return
    authority = f"20 CFR 656.30(a)({1 if with_uscis else 2}); 8 CFR 204.5(d)"
    yield Deadline("priority_date", "Priority date", filed, authority, kind="record", inputs={source: filed})
    if not with_uscis:
        kept = months_after(filed, 5 * 12)
        yield Deadline(
            "retention",
            "Keep the records until",
            kept,
            "20 CFR 656.10(f)",
            kind="record",
            inputs={source: filed},
        )


def response_problems(case: Facts, deadlines: Sequence[Deadline]) -> Iterator[Problem]:
    """Printed dates that the regulation rules out, and steps taken late."""
    if _expiry_is_impossible(case):
        message = (
            "The ETA-9089 expiration date is not within 180 days after certification, so it is not used."
        )
        yield Problem(message, ("eta9089_certification_date", "eta9089_expiration_date"), CERTIFICATION)
    if _audit_due_is_impossible(case):
        message = "The audit response due date is not within 60 days after the letter, so it is not used."
        yield Problem(message, ("audit_letter_date", "audit_response_due_date"), AUDIT_EXTENSION)
    for entry in case.rfe_entries:
        due, received = entry.response_due_date, entry.received_date
        if due and received and due > after(received, LONGEST_RFE_DAYS):
            message = (
                f"An RFE allows 12 weeks at most, but this one is due on {written(due)}. Check the notice."
            )
            yield Problem(message, ("rfe_entries",), RFE)
    for deadline in deadlines:
        # With the printed expiry unknown, filing on day 180 may have been in time.
        grace = 1 if deadline.basis == "caution" else 0
        field = _TAKEN.get(deadline.name)
        if (
            field
            and deadline.date
            and (taken := getattr(case, field))
            and taken > after(deadline.date, grace)
        ):
            message = (
                f"The {label(field)} ({written(taken)}) is after the last day ({written(deadline.date)})."
            )
            yield Problem(message, (field,), deadline.authority)


_TAKEN = {"i140_filing": "i140_filing_date", "audit_response": "audit_response_date"} | {
    clock.name: clock.stops[0] for clock in _CLOCKS if clock.stops
}
