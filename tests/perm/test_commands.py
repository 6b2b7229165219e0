"""`frontdesk perm`."""

import asyncio
import gzip
import json
from datetime import date
from pathlib import Path

import icalendar
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from typer.testing import CliRunner

from frontdesk import FrontdeskError, open_owner
from frontdesk.assistants.perm.case import Case
from frontdesk.cli import app as frontdesk

HEADINGS = (
    "File no.;Employer;Job title;Beneficiary;Professional;PWD issued;PWD expires;Job order start;Job order end;"
    "Sunday ad 1;Sunday ad 2;NOF start;NOF end;Paralegal"
)
ACME = "A-1;Acme [red];Welder;R. Silva;no;"
ACME += "1/15/2026;6/30/2026;3/2/2026;3/31/2026;3/8/2026;3/15/2026;3/2/2026;3/13/2026;Jo"
BOLT = "B-2;Bolt;Cook;;no;1/15/2026;6/30/2026"


def write(*lines, name="cases.csv"):
    Path(name).write_text("\n".join(lines), "utf-8")
    return name


def load(perm, *lines, options=(), owner="kim@firm.test"):
    return perm("import", write(*lines), "--owner", owner, *options)


def stored():
    return json.loads(CliRunner().invoke(frontdesk, ["export", "perm", "--format", "json"]).stdout)


def test_deadlines_as_json_and_as_a_table(perm):
    file = write("Spring cases", "", HEADINGS, ACME, BOLT)
    result = perm("deadlines", file, "--json", "--today", "2026-05-01")
    acme, bolt = json.loads(result.stdout)
    assert (acme["filingWindowOpens"], acme["filingWindowCloses"]) == ("2026-04-30", "2026-08-29")
    assert (acme["row"], acme["canFile"], acme["canFileToday"]) == (4, True, True)
    assert acme["nextDeadline"]["inputs"]["jobOrderStartDate"] == "2026-03-02"
    assert (bolt["filingWindowOpens"], bolt["canFile"], bolt["missing"][0]) == (
        None,
        False,
        "jobOrderStartDate",
    )
    assert 'Unused columns: "Paralegal"' in result.stderr

    table = " ".join(perm("deadlines", file, "--today", "2026-05-01").stdout.split())
    assert "Row 4: Acme [red], Welder (R. Silva)" in table
    assert "Sat 2026-08-29 Filing window closes in 120 days 20 CFR 656.17(e)(2)(i) [regulation]" in table
    assert "review of the PWD" not in table


def test_deadlines_needs_no_names_and_gives_a_bad_row_no_dates(perm):
    cases = [{"eta9089CertificationDate": "2026-02-30"}, {"eta9089CertificationDate": "2026-10-15"}]
    result = perm("deadlines", write(json.dumps(cases), name="cases.json"), "--json")
    bad, good = json.loads(result.stdout)
    assert (result.exit_code, bad["deadlines"], bad["canFile"]) == (1, [], False)
    assert bad["problems"][0]["message"].startswith('Row 1, column "eta9089CertificationDate": "2026-02-30"')
    assert good["nextDeadline"]["date"] == "2027-04-12"


def test_a_planned_filing_date_is_not_silently_taken_as_done(perm):
    result = perm("deadlines", write("Employer,PERM filed", "Acme,2026-08-01"), "--today", "2026-05-01")
    assert "Row 2: The ETA-9089 filing date (August 1, 2026) is in the future" in result.stderr


def test_the_calendar_of_a_file(perm):
    result = perm("deadlines", write(HEADINGS, ACME), "--ics", "--today", "2026-04-01")
    opens, closes = icalendar.Calendar.from_ical(result.stdout_bytes).walk("VEVENT")
    assert (opens.start, closes.start, closes.end) == (
        date(2026, 4, 30),
        date(2026, 8, 29),
        date(2026, 8, 30),
    )
    assert closes["summary"] == "Acme [red], Welder (R. Silva): Filing window closes"
    assert "It falls on a Saturday" in closes["description"]
    assert len(closes.walk("VALARM")) == 2


def test_an_event_moves_with_its_deadline_and_belongs_to_its_owner(perm):
    def events(owner):
        return icalendar.Calendar.from_ical(perm("calendar", "--owner", owner).stdout_bytes).walk("VEVENT")

    load(perm, "Employer,Title,PERM certified", "Acme,Welder,2070-10-15", "Bolt,Cook,2020-10-15")
    [first] = events("kim@firm.test")
    load(perm, "Employer,Title,PERM certified", "Acme,Welder,2070-10-16")
    [moved] = events("kim@firm.test")
    assert (moved["uid"], first.start, moved.start) == (first["uid"], date(2071, 4, 12), date(2071, 4, 13))
    assert events("lee@firm.test") == []


def test_a_dry_run_shows_the_columns_and_stores_nothing(perm):
    shown = " ".join(load(perm, HEADINGS, ACME, BOLT, options=["--dry-run"]).stdout.split())
    assert "NOF end noticeOfFilingEndDate" in shown
    assert 'Unused columns: "Paralegal"' in shown
    assert "2 added" in shown
    assert stored() == []


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("C-3;Crane;Cook;;no;2/30/2026", 'Row 4, column "PWD issued"'),
        ("C-3;Crane;Cook;;no;25/1/2026", 'Row 2, column "Job order start": "3/2/2026" is ambiguous'),
        ("C-3;Crane;", 'Row 4, column "Job title"'),
        ("a-1;Crane;Cook", "Row 4: Its case number is that of the case in row 2"),
    ],
)
def test_one_bad_row_stops_the_whole_import(perm, row, words):
    result = load(perm, HEADINGS, ACME, BOLT, row)
    assert (result.exit_code, stored()) == (1, [])
    assert words in result.stderr


def test_importing_again_updates_and_a_blank_erases_only_on_request(perm):
    load(perm, HEADINGS, ACME, BOLT)
    assert "0 added, 0 updated, 2 unchanged" in load(perm, HEADINGS, BOLT, ACME).stdout
    assert "2 added" in load(perm, HEADINGS, ACME, BOLT, owner="lee@firm.test").stdout

    later = ["File no.,Employer,Title,PERM filed,PWD expires", "A-1,Acme Corp,Welder,2026-05-04,"]
    result = load(perm, *later)
    assert "kept as stored: PWD expiration date" in result.stdout
    assert "employer name, ETA-9089 filing date changed" in result.stdout
    acme = stored()[0]
    assert (acme["caseStatus"], acme["pwdExpirationDate"]) == ("eta9089", "2026-06-30")
    load(perm, *later, options=["--clear-blanks"])
    assert (stored()[0]["pwdExpirationDate"], stored()[0]["jobOrderEndDate"]) == (None, "2026-03-31")


def test_a_deleted_case_is_left_out_and_named(perm):
    async def delete_acme():
        async with open_owner("perm", "kim@firm.test") as kim:
            kim.records.delete((await kim.records.find(Case))[0])

    sheet = ("Employer;Job title", "Acme;Welder", "Bolt;Cook")
    load(perm, *sheet)
    asyncio.run(delete_acme())
    said = load(perm, *sheet).stdout
    assert "Row 2: Left out, because this case was deleted: Acme, Welder." in said and len(stored()) == 1
    assert "1 added" in load(perm, *sheet, options=["--add-deleted"]).stdout


def test_a_sheet_with_some_of_the_steps_leaves_the_others(perm):
    load(
        perm,
        "Employer,Title,Job fair,Radio,RFI due,RFI 2 due",
        "Acme,Chemist,2026-04-15,2026-04-20,2026-09-01,2026-10-01",
    )
    load(perm, "Employer,Title,Radio,RFI due", "Acme,Chemist,2026-04-21,2026-09-02")
    [case] = stored()
    assert [case[f"additionalRecruitmentMethods.{n}.date"] for n in (1, 2)] == ["2026-04-15", "2026-04-21"]
    assert [case[f"rfiEntries.{n}.responseDueDate"] for n in (1, 2)] == ["2026-09-02", "2026-10-01"]


def test_without_case_numbers_a_row_updates_only_a_case_that_it_must_be(perm):
    headings = "Employer,Title,Beneficiary,Notes"
    named, unnamed = ["Acme,Cook,Ana,", "Acme,Cook,Ben,"], ["Bolt,Cook,,one", "Bolt,Cook,,two"]
    assert "4 added" in load(perm, headings, *named, *unnamed).stdout
    changed = load(perm, headings, "Acme,Cook,Ben,rush", "Acme,Cook,Cy,", "Bolt,Cook,,two", "Bolt,Cook,,1")
    assert "1 added, 2 updated, 1 unchanged" in changed.stdout
    assert [case["notes"] for case in stored()] == [None, "rush", "1", "two", None]
    assert "Row 2: More than one case" in load(perm, headings, "Bolt,Cook,,three").stderr


@pytest.mark.parametrize("format", ["csv", "json"])
def test_an_export_can_be_imported(perm, format):
    load(perm, f"{HEADINGS};Job fair;Tags", f"{ACME};4/15/2026;rush, union", BOLT)
    exported = CliRunner().invoke(frontdesk, ["export", "perm", "--format", format]).stdout
    assert "2 added" in load(perm, exported, owner="lee@firm.test").stdout
    cases = [case | {"id": ""} for case in stored()]
    assert cases[:2] == cases[2:]
    assert "2 unchanged" in load(perm, exported).stdout


def test_an_unknown_owner_is_told_how_to_get_an_account(perm):
    with pytest.raises(FrontdeskError, match=r"frontdesk account add sam@firm\.test"):
        raise load(perm, HEADINGS, ACME, owner="sam@firm.test").exception


PART = """<?xml version="1.0"?>
<DIV5 N="656" TYPE="PART"><HEAD>PART 656&#x2014;MADE UP FOR A TEST</HEAD><DIV6 N="C" TYPE="SUBPART">
<DIV8 N="656.17" TYPE="SECTION"><HEAD>&#xA7; 656.17   Kites.</HEAD>
<P>(a) <I>Strings.</I> (1) A kite must have a string.</P>
<P>(b) <I>Tails. </I>A zeppelin needs no tail; see O*NET.</P>
<DIV><TABLE><THEAD><TR><TH>Level</TH><TH>Time</TH></TR></THEAD><TR><TD>1</TD><TD>A day.</TD></TR></TABLE></DIV>
<CITA TYPE="N">[1 FR 1, Jan. 1, 2000]</CITA></DIV8>
<DIV8 N="656.22" TYPE="SECTION"><HEAD>&#xA7; 656.22 [Reserved]</HEAD></DIV8>
</DIV6></DIV5>"""


class Ecfr:
    """The versioner API: text is served only compressed, and only up to the title's own date."""

    def __init__(self):
        self.part = PART
        self.app = web.Application()
        self.app.router.add_get("/api/versioner/v1/titles.json", self.titles)
        self.app.router.add_get("/api/versioner/v1/full/{day}/title-20.xml", self.full)

    async def titles(self, request):
        titles = [{"number": 20, "up_to_date_as_of": "2026-12-29"}, {"number": 35, "up_to_date_as_of": None}]
        return web.json_response({"titles": titles, "meta": {"date": "2026-12-30"}})

    async def full(self, request):
        if "gzip" not in request.headers.get("Accept-Encoding", ""):
            raise web.HTTPNotAcceptable
        if request.match_info["day"] > "2026-12-29" or request.query.get("part") != "656" or not self.part:
            raise web.HTTPNotFound
        return web.Response(body=gzip.compress(self.part.encode()), headers={"Content-Encoding": "gzip"})


def test_the_current_regulation_replaces_an_older_copy_and_a_failure_changes_nothing(perm):
    def found():
        output = CliRunner().invoke(frontdesk, ["knowledge", "search", "perm", "zeppelin", "--json"]).stdout
        return [(hit["label"], hit["text"]) for hit in json.loads(output)]

    async def update(part):
        ecfr = Ecfr()
        ecfr.part = part
        async with TestServer(ecfr.app) as server:
            return await asyncio.to_thread(
                perm, "update-regulations", "--base-url", str(server.make_url("/"))
            )

    old = write("# 20 CFR § 656.17 Kites.", "", "(a) A zeppelin needs a tail.", name="20-cfr-656.17.md")
    CliRunner().invoke(frontdesk, ["knowledge", "add", "perm", old])
    for broken in ("", "<html>Please wait", "<html><body>Please wait</body></html>"):
        assert "Nothing was changed" in str(asyncio.run(update(broken)).exception)
    assert found() == [("20 CFR 656.17(a)", "(a) A zeppelin needs a tail.")]

    assert "as of 2026-12-29: 1 section (1 added, 1 earlier" in asyncio.run(update(PART)).stdout
    [(label, text)] = found()
    assert label == "20 CFR 656.17(b)"
    assert text.startswith("(b) *Tails.* A zeppelin needs no tail; see O\\*NET.")
    assert "| 1 | A day. |" in text
    assert "1 unchanged" in asyncio.run(update(PART)).stdout
