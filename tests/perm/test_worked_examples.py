"""Cases worked out from the rules. Dates are in 2026 unless they say otherwise."""

from datetime import date

import pytest

from frontdesk.assistants.perm.rules import Facts, timeline


def day(text):
    return date.fromisoformat(text if len(text) > 5 else f"2026-{text}")


def step(method, start, end=None):
    return (
        {"method": method, "startDate": day(start), "endDate": day(end)}
        if end
        else {"method": method, "date": day(start)}
    )


def rules(*facts, **more):
    merged = {name: value for part in (*facts, more) for name, value in part.items()}
    return timeline(Facts(**{k: day(v) if k.endswith("Date") and v else v for k, v in merged.items()}))


def window(result):
    return result.window.opens.date, result.window.closes.date, result.window.can_file


def problems(result):
    return " ".join(problem.message for problem in result.problems)


BASE = {
    "isProfessionalOccupation": False,
    "pwdDeterminationDate": "01-15",
    "pwdExpirationDate": "06-30",
    "jobOrderStartDate": "03-02",
    "jobOrderEndDate": "03-31",
    "sundayAdFirstDate": "03-08",
    "sundayAdSecondDate": "03-15",
    "noticeOfFilingStartDate": "03-02",
    "noticeOfFilingEndDate": "03-13",
}
OWN_SITE = step("employer_website", "03-02", "03-16")
JOB_SITE = step("job_website_ad", "03-09", "03-23")
RADIO = step("radio_ad", "04-20")


def professional(*steps):
    return BASE | {"isProfessionalOccupation": True, "additionalRecruitmentMethods": steps}


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"jobOrderStartDate": "03-02"}, {"job_order_earliest_end": "03-31"}),
        ({"noticeOfFilingStartDate": "03-02"}, {"notice_earliest_end": "03-13"}),
        ({"noticeOfFilingStartDate": "11-16"}, {"notice_earliest_end": "11-30"}),
        ({"noticeOfFilingStartDate": "06-27"}, {"notice_earliest_end": "07-13"}),
        (
            BASE,
            {
                "job_order_starts_by": "07-01",
                "first_ad_by": "07-19",
                "second_ad_by": "07-26",
                "job_order_ends_by": "07-30",
                "notice_ends_by": "07-30",
            },
        ),
        (
            {"auditLetterDate": "09-03", "eta9089AuditDate": "09-09"},
            {"audit_response": "10-03", "audit_longest_extension": "11-02"},
        ),
        ({"eta9089CertificationDate": "10-15"}, {"i140_filing": "2027-04-12"}),
        ({"eta9089DenialDate": "01-30"}, {"denial_review": "03-01"}),
        ({"pwdDeterminationDate": "01-15"}, {"pwd_review": "02-14"}),
        ({"eta9089FilingDate": "05-04"}, {"retention": "2031-05-04", "priority_date": "05-04"}),
        ({"teacherSelectionDate": "2025-03-14"}, {"filing_limit": "09-14"}),
    ],
    ids=["1", "2", "3", "4", "14", "15", "16", "17", "18", "19", "20"],
)
def test_single_dates(facts, expected):
    result = rules(facts)
    assert {name: result[name].date for name in expected} == {
        name: day(text) for name, text in expected.items()
    }


@pytest.mark.parametrize(
    ("facts", "opens", "closes", "can_file"),
    [
        (BASE, "04-30", "08-29", True),
        (BASE | {"pwdDeterminationDate": "03-10"}, "04-30", "06-30", True),
        (BASE | {"pwdDeterminationDate": "2025-11-20", "pwdExpirationDate": "02-27"}, "04-30", None, False),
        (
            BASE | {"noticeOfFilingStartDate": "04-13", "noticeOfFilingEndDate": "04-24"},
            "05-24",
            "08-29",
            True,
        ),
        (professional(OWN_SITE, JOB_SITE, RADIO), "04-30", "08-29", True),
        (professional(OWN_SITE, step("job_fair", "04-15"), RADIO), "05-15", "08-29", True),
        (professional(OWN_SITE, step("job_website_ad", "03-09", "04-17"), RADIO), "04-30", "08-29", True),
        (professional(step("employer_website", "02-02", "02-16"), JOB_SITE, RADIO), "04-30", "08-01", True),
        (
            BASE
            | {"pwdDeterminationDate": "03-10", "jobOrderStartDate": "05-11", "jobOrderEndDate": "06-09"},
            "07-09",
            "06-30",
            False,
        ),
    ],
    ids=["5", "6", "7", "8", "9", "10", "11", "12", "13"],
)
def test_windows(facts, opens, closes, can_file):
    result = rules(facts)
    assert window(result) == (day(opens), closes and day(closes), can_file)
    assert bool(result.problems) != can_file


def test_a_result_says_what_it_rests_on():
    closes = rules(BASE).window.closes
    assert (closes.authority, closes.basis) == ("20 CFR 656.17(e)(2)(i)", "regulation")
    assert closes.inputs["job_order_start_date"] == day("03-02")
    assert "Saturday" in closes.warning
    assert rules(BASE)["notice_earliest_end"].basis == "guidance"
    petition = rules(eta9089CertificationDate="10-15")["i140_filing"]
    assert petition.basis == "caution"
    assert "Day 180 is April 13, 2027" in petition.note


def test_a_sunday_ad_is_not_told_to_run_on_a_business_day():
    assert rules(BASE, sundayAdSecondDate=None)["second_ad_by"].warning == ""


def test_a_step_that_is_still_running_may_already_be_too_late():
    late = rules(BASE, jobOrderStartDate="07-02", jobOrderEndDate=None)
    assert "must run through July 31, 2026, but had to end by July 30, 2026" in problems(late)
    assert problems(rules(BASE, jobOrderStartDate="07-01", jobOrderEndDate=None)) == ""


def test_the_cautious_opening_is_shown_only_when_it_is_later():
    long_posting = professional(OWN_SITE, step("job_website_ad", "03-09", "04-17"), RADIO)
    assert rules(long_posting)["cautious_opening"].date == day("05-17")
    assert rules(professional(OWN_SITE, JOB_SITE, RADIO)).window.cautious_opening is None


@pytest.mark.parametrize(
    ("absent", "name", "end"),
    [
        ("jobOrderEndDate", "job_order_end_date", "opens"),
        ("sundayAdSecondDate", "sunday_ad_second_date", "opens"),
        ("noticeOfFilingEndDate", "notice_of_filing_end_date", "opens"),
        ("jobOrderStartDate", "job_order_start_date", "closes"),
        ("pwdExpirationDate", "pwd_expiration_date", "closes"),
    ],
)
def test_a_missing_input_is_named_and_gives_no_date(absent, name, end):
    result = rules(BASE, {absent: None})
    deadline = getattr(result.window, end)
    assert (deadline.date, deadline.missing, result.window.can_file) == (None, (name,), False)


def test_the_pwd_expiry_is_only_ever_estimated():
    result = rules(BASE, pwdExpirationDate=None)
    assert "An estimate, not a deadline: about June 30, 2026" in result.window.closes.note
    assert day("06-30") not in [deadline.date for deadline in result.deadlines]
    assert result["filing_limit"].date == day("08-29")
    assert result.undated == [result.window.closes]
    assert "about July 30, 2026" in rules(pwdDeterminationDate="05-01").window.closes.note


def test_before_recruitment_the_pwd_expiry_is_the_day_to_begin_by():
    result = rules(pwdDeterminationDate="01-15", pwdExpirationDate="06-30")
    assert [(d.name, d.date) for d in result.pending] == [
        ("pwd_review", day("02-14")),
        ("recruitment_begins_by", day("06-30")),
    ]
    assert result.next(day("03-01")).name == "recruitment_begins_by"
    assert rules(pwdFilingDate="01-05").pending == []


def test_the_notice_does_not_begin_recruitment():
    early_notice = {"noticeOfFilingStartDate": "02-09", "noticeOfFilingEndDate": "02-23"}
    assert window(rules(BASE, early_notice, pwdDeterminationDate="02-25"))[1] == day("08-08")


def test_an_unknown_determination_date_closes_the_window_at_expiry():
    closes = rules(BASE, pwdDeterminationDate=None).window.closes
    assert (closes.date, closes.basis) == (day("06-30"), "caution")


def test_the_window_does_not_open_before_the_pwd_is_issued():
    assert window(rules(BASE, pwdDeterminationDate="05-15", pwdExpirationDate="08-13"))[:2] == (
        day("05-15"),
        day("08-13"),
    )


def test_radio_and_television_are_one_kind():
    result = rules(professional(OWN_SITE, step("tv_ad", "03-10"), RADIO))
    assert result.window.opens.missing == ("additional_recruitment_methods",)
    assert "third_step_starts_by" in [deadline.name for deadline in result.pending]


def test_a_spare_step_counts_unless_it_would_leave_no_valid_date():
    spare = rules(professional(step("job_fair", "02-02"), OWN_SITE, JOB_SITE, RADIO)).window.closes
    assert spare.date == day("08-01")
    assert "would close it on August 29, 2026" in spare.note
    stale = professional(step("job_fair", "2025-10-01"), OWN_SITE, JOB_SITE, RADIO)
    assert window(rules(stale, pwdDeterminationDate="2025-09-01")) == (day("04-30"), day("08-29"), True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"jobOrderEndDate": "03-30"}, "ran for 29 of the required 30 days"),
        ({"jobOrderEndDate": "03-01"}, "job order end date (March 1, 2026) is before the job order start"),
        ({"sundayAdSecondDate": "03-16"}, "March 16, 2026 is a Monday"),
        ({"sundayAdSecondDate": "03-08"}, "two different days"),
        ({"sundayAdSecondDate": "03-17", "isJournalAd": True}, "only for a professional job"),
        ({"noticeOfFilingEndDate": "03-12"}, "had to stay up through March 13, 2026"),
        ({"employerClosedDates": [day("03-06")]}, "had to stay up through March 16, 2026"),
        ({"pwdExpirationDate": "01-10"}, "not after its determination date"),
    ],
)
def test_a_faulty_step_is_reported_and_leaves_no_window(change, words):
    result = rules(BASE, change)
    assert words in problems(result)
    assert not result.window.can_file


@pytest.mark.parametrize(
    "change",
    [
        {"isRuralPaper": True, "sundayAdFirstDate": "03-11", "sundayAdSecondDate": "03-13"},
        professional(OWN_SITE, JOB_SITE, RADIO) | {"isJournalAd": True, "sundayAdSecondDate": "03-10"},
        {"isUnionNotice": True, "noticeOfFilingEndDate": None},
        {"noticeOfFilingEndDate": "03-12", "employerOpenDates": [day("03-07")]},
    ],
)
def test_the_exceptions_are_valid(change):
    result = rules(BASE, change)
    assert (window(result), result.problems) == ((day("04-30"), day("08-29"), True), ())


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        (BASE | {"eta9089FilingDate": "04-29"}, "before the window opened on April 30"),
        (BASE | {"eta9089FilingDate": "08-30"}, "after the window closed on August 29"),
        ({"eta9089FilingDate": "05-04", "i140FilingDate": "05-01"}, "before the ETA-9089 filing date"),
        ({"eta9089CertificationDate": "01-01", "i140FilingDate": "07-01"}, "after the last day"),
        ({"pwdDeterminationDate": "01-15", "pwdExpirationDate": "2027-06-30"}, "90 days to 1 year"),
        ({"rfeEntries": [{"receivedDate": day("01-05"), "responseDueDate": day("06-01")}]}, "12 weeks"),
    ],
)
def test_impossible_dates_are_reported(facts, words):
    assert words in problems(rules(facts))


def test_a_printed_date_beats_a_computed_one_unless_it_is_impossible():
    certified = {"eta9089CertificationDate": "10-15"}
    assert rules(certified, eta9089ExpirationDate="2027-04-13")["i140_filing"].date == day("2027-04-13")
    mistyped = rules(certified, eta9089ExpirationDate="2028-04-12")
    assert mistyped["i140_filing"].date == day("2027-04-12")
    assert "not within 180 days" in problems(mistyped)
    assert rules(auditLetterDate="09-03", auditResponseDueDate="10-20")["audit_response"].date == day("10-20")


def test_no_response_deadline_runs_from_receipt():
    result = rules(eta9089AuditDate="09-09", rfiEntries=[{"receivedDate": day("09-09")}])
    assert [(d.date, d.missing) for d in result.undated] == [
        (None, ("audit_letter_date",)),
        (None, ("response_due_date",)),
    ]


@pytest.mark.parametrize(
    ("start", "name", "stop"),
    [
        ("pwdDirectorDecisionDate", "pwd_balca_review", "pwdBalcaRequestDate"),
        ("auditLetterDate", "audit_response", "auditResponseDate"),
        ("supervisedNoticeDate", "supervised_draft_ad", "supervisedDraftAdDate"),
        ("supervisedReportRequestDate", "supervised_report", "supervisedReportDate"),
        ("eta9089DenialDate", "denial_review", "balcaRequestDate"),
        ("reconsiderationDenialDate", "upheld_denial_review", "balcaRequestDate"),
        ("revocationNoticeReceivedDate", "revocation_rebuttal", "revocationRebuttalDate"),
    ],
)
def test_thirty_days_run_until_the_step_has_a_date(start, name, stop):
    assert [(d.name, d.date) for d in rules({start: "03-02"}).pending] == [(name, day("04-01"))]
    assert rules({start: "03-02", stop: "03-20"}).pending == []
    assert rules({start: "03-02"}, caseStatus="closed").pending == []


def test_asking_for_both_reviews_does_not_end_the_second_thirty_days():
    both = {"eta9089DenialDate": "01-30", "reconsiderationRequestDate": "02-10", "balcaRequestDate": "02-10"}
    assert [d.date for d in rules(both, reconsiderationDenialDate="06-01").pending] == [day("07-01")]


def test_without_standard_recruitment_the_notice_and_the_pwd_still_count():
    wage = {"pwdDeterminationDate": "01-15", "pwdExpirationDate": "06-30"}
    notice = {"noticeOfFilingStartDate": "03-02", "noticeOfFilingEndDate": "03-13"}
    assert window(rules(wage, notice, filingRoute="schedule_a")) == (day("04-12"), day("06-30"), True)
    assert window(rules(wage, filingRoute="schedule_a")) == (None, day("06-30"), False)
    assert window(rules(wage, notice, teacherSelectionDate="2024-11-30")) == (
        day("04-12"),
        day("05-30"),
        True,
    )


def test_months_are_clamped_to_their_end():
    assert rules(layoffDate="08-31")["layoff_period_ends"].date == day("2027-02-28")
    assert rules(eta9089FilingDate="2024-02-29")["retention"].date == day("2029-02-28")


@pytest.mark.parametrize(
    ("facts", "status", "progress"),
    [
        ({}, "pwd", "working"),
        ({"pwdFilingDate": "01-05"}, "pwd", "filed"),
        (BASE, "recruitment", "working"),
        ({"eta9089FilingDate": "05-04"}, "eta9089", "filed"),
        ({"eta9089FilingDate": "05-04", "progressStatus": "under_review"}, "eta9089", "under_review"),
        ({"eta9089CertificationDate": "10-15"}, "i140", "working"),
        ({"i140FilingDate": "11-02", "rfeEntries": [{}]}, "i140", "rfi_rfe"),
        ({"i140ApprovalDate": "12-01"}, "i140", "approved"),
        ({"i140ApprovalDate": "12-01", "progressStatusOverride": True}, "i140", "working"),
    ],
)
def test_status_and_progress_follow_from_dates(facts, status, progress):
    case = Facts(**{name: day(value) if name.endswith("Date") else value for name, value in facts.items()})
    assert (case.status, case.progress) == (status, progress)
