"""Reading case lists as firms and DOL keep them."""

import csv
import io
import json
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frontdesk import TableError
from frontdesk.assistants.perm.case import REQUIRED
from frontdesk.assistants.perm.rules import Facts
from frontdesk.assistants.perm.sheets import read_cases
from frontdesk.assistants.perm.sheets.columns import match_headings, vocabulary, words


def read(*rows, **options):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return read_cases(file.getvalue().encode(), **options)


def facts(reading):
    assert reading.faults == []
    return [row.facts.model_dump(mode="json", exclude_defaults=True) for row in reading.rows]


def dates(*cells, **options):
    return read(["Employer", "PWD issued"], *(["Acme", cell] for cell in cells), **options)


@pytest.mark.parametrize(
    ("heading", "field"),
    [
        ("EMPLOYERNAME", "employerName"),
        ("Company", "employerName"),
        ("Client", "employerName"),
        ("Prevailing wage", "pwdWageAmount"),
        ("Case #", "caseNumber"),
        ("PWD Exp. Date (mm/dd/yyyy)", "pwdExpirationDate"),
        ("Prevailing Wage Determination Date", "pwdDeterminationDate"),
        ("ETA-9141 filed", "pwdFilingDate"),
        ("SWA Job Order - From", "jobOrderStartDate"),
        ("Job order to", "jobOrderEndDate"),
        ("1st Sunday Ad", "sundayAdFirstDate"),
        ("Sunday ad #2", "sundayAdSecondDate"),
        ("NOF posted", "noticeOfFilingStartDate"),
        ("Notice of Filing End", "noticeOfFilingEndDate"),
        ("Professional? (Y/N)", "isProfessionalOccupation"),
        ("PERM Filed", "eta9089FilingDate"),
        ("Date 9089 certified", "eta9089CertificationDate"),
        ("I-140 Filed", "i140FilingDate"),
        ("Audit letter date", "auditLetterDate"),
        ("Audit date", "eta9089AuditDate"),
        ("RFE response due", "rfeEntries.1.responseDueDate"),
        ("RFI 2 received", "rfiEntries.2.receivedDate"),
        ("Company website start", "additionalRecruitmentMethods.employer_website.startDate"),
        ("Job fair", "additionalRecruitmentMethods.job_fair.date"),
        ("Additional step 3", "additionalRecruitmentMethods.3.method"),
        ("Add'l method 3 date", "additionalRecruitmentMethods.3.date"),
        ("RI_EMPLOYER_WEB_POST_FROM", "additionalRecruitmentMethods.employer_website.startDate"),
        ("JOB_SEARCH_WEBSITE_TO_DATE", "additionalRecruitmentMethods.job_website_ad.endDate"),
        ("RECR_OCC_RADIO_AD_TO", "additionalRecruitmentMethods.radio_ad.endDate"),
        ("RECR_INFO_SWA_JOB_ORDER_END", "jobOrderEndDate"),
        ("RECR_INFO_AD_DATE2", "sundayAdSecondDate"),
        ("FIRST_ADVERTISEMENT_START_DATE", "sundayAdFirstDate"),
        ("PW_EXPIRE_DATE", "pwdExpirationDate"),
        # Each of these could be several things.
        *((heading, None) for heading in ("Filing date", "Expires", "Received date", "Status date", "Start")),
    ],
)
def test_headings(heading, field):
    [target] = match_headings([heading])
    assert (target and str(target)) == field


def test_every_field_answers_to_its_name_and_no_spelling_means_two_fields():
    aliases = [field.alias for field in Facts.model_fields.values()]
    assert list(map(str, match_headings(aliases))) == aliases
    meanings = {}
    for name in Facts.model_fields:
        for spelling in filter(None, (name, *vocabulary()["fields"].get(name, "").split("|"))):
            assert meanings.setdefault(words(spelling), name) == name, spelling


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-03-02", "2026/3/2", "20260302", "2026-03-02T23:30:00-08:00", "46083", "3/2/26", "03-02-2026"),
        *("3/2/2026 12:00:00 AM", "Mon 3/2/2026", "March 2nd, 2026", "2-Mar-26", " 2 mar 2026\xa0"),
    ],
)
def test_date_spellings(cell):
    assert facts(dates(cell))[0]["pwdDeterminationDate"] == "2026-03-02"


@pytest.mark.parametrize(
    "cell",
    [
        "02/30/2026",
        "March 2",
        "March 2026",
        "Mar 2-16",
        "3/2",
        "2026",
        "soon",
        "3/2/2026 - 3/9/2026",
        "3/2/0226",
    ],
)
def test_a_cell_that_is_not_one_whole_date_is_named(cell):
    [fault] = dates("2026-01-15", cell).faults
    assert str(fault).startswith(f'Row 3, column "PWD issued": "{cell}"')


def test_a_date_is_ambiguous_once_the_file_shows_that_the_day_may_come_first():
    [fault] = dates("03/04/2026", "25/03/2026").faults
    assert (fault.row, fault.column) == (2, "PWD issued")
    assert "March 4, 2026 or April 3, 2026" in fault.message
    assert [fault.row for fault in dates("03/31/2026", "13/03/2026").faults] == [3]
    assert "ambiguous" in dates("03.04.2026").faults[0].message
    stated = facts(dates("03/04/2026", "25/03/2026", date_order="day-first"))
    assert [case["pwdDeterminationDate"] for case in stated] == ["2026-04-03", "2026-03-25"]
    assert "month first" in dates("03/04/2026").warnings[0].message


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.dates(date(2005, 1, 1), date(2040, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(
        ["%m/%d/%Y", "%m/%d/%y", "%d/%m/%Y", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%y", "%A, %B %d, %Y"]
    ),
)
def test_no_date_is_misread_without_a_word(days, style):
    reading = dates(*(day.strftime(style) for day in days))
    if [row.facts.pwd_determination_date for row in reading.rows] != days:
        assert style.startswith("%d")
        assert reading.faults or "month first" in reading.warnings[0].message


def test_a_workbook_with_a_title_two_rows_of_headings_a_total_and_a_second_sheet():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["PERM cases, spring"],
        [],
        ["File no.", "Employer", "Title", "Job order", None, "Paralegal"],
        [None, None, None, "Start", "End"],
        [1042, "Acme", "Welder", datetime(2026, 3, 2), 46112, "Kim"],  # noqa: DTZ001
        [],
        ["Total", 1],
    ):
        book.active.append(row)
    book.create_sheet("Phones").append(["Kim", "555-0100"])
    book.save(file)
    reading = read_cases(file.getvalue(), required=REQUIRED)
    assert facts(reading) == [
        {
            "employerName": "Acme",
            "positionTitle": "Welder",
            "internalCaseNumber": "1042",
            "jobOrderStartDate": "2026-03-02",
            "jobOrderEndDate": "2026-03-31",
        }
    ]
    assert reading.rows[0].number == 5
    assert [column.heading for column in reading.columns if not column.field] == ["Paralegal"]
    assert [(warning.sheet, warning.row) for warning in reading.warnings] == [
        ("Phones", 0),
        ("Sheet", 7),
        ("", 0),
    ]
    assert "taken as nonprofessional" in reading.warnings[-1].message


def test_dols_status_is_an_outcome():
    reading = read(
        ["CASE_NUMBER", "CASE_STATUS", "RECEIVED_DATE", "DECISION_DATE", "OCCUPATION_TYPE"],
        ["G-1", "Certified - Expired", "05/04/2026", "10/15/2026", "Non-professional"],
        ["G-2", "Denied", "05/04/2026", "10/15/2026", "College/University Teacher"],
        ["G-3", "Withdrawn", "05/04/2026", "10/15/2026", "Professional occupation"],
    )
    certified, denied, withdrawn = (row.facts for row in reading.rows)
    assert (certified.eta9089_filing_date, certified.status) == (date(2026, 5, 4), "i140")
    assert (denied.eta9089_denial_date, denied.route) == (date(2026, 10, 15), "teacher")
    assert (withdrawn.status, withdrawn.professional, withdrawn.decided) == ("closed", True, False)


def test_a_firms_own_status_is_kept_as_a_tag():
    reading = read(
        ["Employer", "Status", "PWD wage"], ["Acme", "Ask Kim", "$85,000.50"], ["Bolt", "I-140", "n/a"]
    )
    assert facts(reading) == [
        {"employerName": "Acme", "tags": ["Ask Kim"], "pwdWageAmount": 85000.5},
        {"employerName": "Bolt", "caseStatus": "i140"},
    ]
    assert [warning.row for warning in reading.warnings] == [2]


def test_json_keeps_its_lists_and_names_the_keys_that_it_does_not_use():
    case = {
        "tags": ["rush"],
        "additionalRecruitmentMethods": [
            {"method": "job_fair", "date": "2026-04-15"},
            {"method": "employer_website", "startDate": "2026-03-02", "endDate": "2026-03-16"},
        ],
        "rfiEntries": [{"receivedDate": "2026-09-01", "responseDueDate": "2026-09-15"}],
    }
    reading = read_cases(
        json.dumps([case, {"notes": "new", "pwdExpiery": "2026-06-30", "tags": []}]).encode()
    )
    assert facts(reading) == [case, {"notes": "new"}]
    assert [column.heading for column in reading.columns if not column.field] == ["pwdExpiery"]


def test_every_bad_row_is_named():
    reading = read(
        ["Employer", "Title", "Professional", "Step 1", "Step 1 date", "PERM filed", "Priority date"],
        ["", "Cook"],
        ["Acme", "Cook", "maybe"],
        ["Acme", "Cook", "", "billboard", "2026-03-02"],
        ["Acme", "Cook", "", "", "2026-03-02"],
        ["Acme", " Inc.", "Cook", "", "", "", "", "2026-05-04"],
        ["Acme", "Cook", "", "", "", "2026-05-04", "2026-05-05"],
        required=REQUIRED,
    )
    assert [(fault.row, fault.column) for fault in reading.faults] == [
        (2, "Employer"),
        (3, "Professional"),
        (4, "Step 1"),
        (5, "Step 1 date"),
        (6, ""),
        (7, "Priority date"),
    ]


def test_columns_can_be_mapped_by_hand():
    rows = (["Client", "Filed", "Notes"], ["Acme", "2026-05-04", "private"])
    mapped = read(*rows, columns={"client": "employerName", "Filed": "eta9089FilingDate", "Notes": ""})
    assert facts(mapped) == [{"employerName": "Acme", "eta9089FilingDate": "2026-05-04"}]
    with pytest.raises(TableError, match="no field called employer"):
        read(*rows, columns={"Client": "employer"})


@pytest.mark.parametrize(
    "data", [b"", b"a,b,c\n1,2,3\n", b"[1, 2]", b'[{"employerName": ', b"%PDF-1.7\n\x00\x81\x8d"]
)
def test_a_file_without_cases_is_refused(data):
    with pytest.raises(TableError):
        read_cases(data)


def test_a_failed_formula_is_named_in_a_workbook_and_in_its_csv():
    rows = [["Employer", "PWD expiration", "Other"], ["Acme", "#N/A", ""], ["#REF!", "2026-06-30", "#NAME?"]]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)

    for reading in (read_cases(file.getvalue()), read(*rows)):
        assert [str(fault) for fault in reading.faults] == [
            'Row 2, column "PWD expiration": Its formula failed with "#N/A". Fix it, or empty the cell.',
            'Row 3, column "Employer": Its formula failed with "#REF!". Fix it, or empty the cell.',
        ]
