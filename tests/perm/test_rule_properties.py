"""The rules against a checker that shares no code with them: it judges one filing date at a time."""

import calendar
from datetime import date, timedelta
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from frontdesk.assistants.perm.rules import Facts, Step, timeline
from frontdesk.assistants.perm.rules.days import day_off
from frontdesk.assistants.perm.rules.facts import EARLIEST, LATEST

quick = settings(max_examples=250, derandomize=True, deadline=None, database=None)
DAY = timedelta(1)
METHODS = ["job_fair", "employer_website", "job_website_ad", "local_newspaper", "radio_ad", "tv_ad"]


def federal_holidays(year):
    """5 U.S.C. 6103, as observed."""

    def nth(month, weekday, n):
        days = calendar.Calendar().itermonthdates(year, month)
        return [day for day in days if day.month == month and day.weekday() == weekday][n]

    fixed = [date(year, 1, 1), date(year, 7, 4), date(year, 11, 11), date(year, 12, 25), date(year + 1, 1, 1)]
    fixed += [date(year, 6, 19)] * (year >= 2021)
    moving = [nth(1, 0, 2), nth(2, 0, 2), nth(5, 0, -1), nth(9, 0, 0), nth(10, 0, 1), nth(11, 3, 3)]
    return {day + {5: -DAY, 6: DAY}.get(day.weekday(), 0 * DAY) for day in fixed} | set(moving)


HOLIDAYS = set().union(*map(federal_holidays, range(2004, 2041)))


def days(first, last):
    return [first + n * DAY for n in range((last - first).days + 1)]


def is_business_day(day):
    return day.weekday() < 5 and day not in HOLIDAYS


def steps_are_valid(case):
    ads = {case.sunday_ad_first_date, case.sunday_ad_second_date}
    posted = days(case.notice_of_filing_start_date, case.notice_of_filing_end_date)
    return (
        len(days(case.job_order_start_date, case.job_order_end_date)) >= 30
        and len(ads) == 2
        and all(ad.weekday() == 6 for ad in ads)
        and sum(map(is_business_day, posted)) >= 10
    )


def timely(case, filed):
    mandatory = [
        case.job_order_start_date,
        case.job_order_end_date,
        case.sunday_ad_first_date,
        case.sunday_ad_second_date,
    ]
    notice = [case.notice_of_filing_start_date, case.notice_of_filing_end_date]
    if not all(30 <= (filed - day).days <= 180 for day in mandatory + notice):
        return False
    professional = case.is_professional_occupation
    for steps in combinations(case.additional_recruitment_methods, 3) if professional else [()]:
        ages = [(filed - step.start_date).days for step in steps]
        kinds = {step.method.replace("tv", "radio") for step in steps}
        began = min(mandatory + [step.start_date for step in steps])
        if (
            len(kinds) == len(steps)
            and all(1 <= age <= 180 for age in ages)
            and sum(age < 30 for age in ages) <= 1
            and filed >= case.pwd_determination_date
            and any(case.pwd_determination_date <= day <= case.pwd_expiration_date for day in (began, filed))
        ):
            return True
    return False


@st.composite
def cases(draw, extra_steps=0):
    origin = draw(st.dates(date(2020, 1, 1), date(2035, 1, 1)))

    def near(low, high, day=origin):
        return day + draw(st.integers(low, high)) * DAY

    def rarely():
        return draw(st.integers(0, 14)) == 7

    issued, job_order, notice, ad = near(-200, 60), near(0, 100), near(-20, 120), near(0, 100)
    ad += (6 - ad.weekday() + rarely()) * DAY
    professional = extra_steps > 0 or draw(st.booleans())
    methods = st.lists(st.sampled_from(METHODS), min_size=3, max_size=3 + extra_steps, unique=not extra_steps)
    starts = [(method, near(-60, 170)) for method in draw(methods)] if professional else []
    return Facts(
        is_professional_occupation=professional,
        pwd_determination_date=issued,
        pwd_expiration_date=near(90, 365, issued),
        job_order_start_date=job_order,
        job_order_end_date=near(27, 29, job_order) if rarely() else near(29, 40, job_order),
        sunday_ad_first_date=ad,
        sunday_ad_second_date=ad + 7 * DAY * (0 if rarely() else draw(st.integers(1, 4))),
        notice_of_filing_start_date=notice,
        notice_of_filing_end_date=near(12, 25, notice),
        additional_recruitment_methods=[
            Step(method=method, start_date=start, end_date=near(0, 45, start)) for method, start in starts
        ],
    )


def valid_and_computed(case):
    window = timeline(case).window
    span = days(case.job_order_start_date - 10 * DAY, case.job_order_start_date + 200 * DAY)
    valid = {day for day in span if timely(case, day)} if steps_are_valid(case) else set()
    assert window.can_file == bool(valid) or len(case.additional_recruitment_methods) > 3
    return valid, {day for day in span if window.includes(day)}


@quick
@given(cases())
def test_the_window_holds_every_valid_filing_date_and_no_other(case):
    valid, computed = valid_and_computed(case)
    assert computed == valid


@quick
@given(cases(extra_steps=3))
def test_with_spare_steps_no_date_in_the_window_breaks_a_rule(case):
    valid, computed = valid_and_computed(case)
    assert computed <= valid


@quick
@given(st.dates(date(2020, 1, 1), date(2035, 1, 1)), st.integers(-20, 20))
def test_a_case_that_does_each_step_on_its_last_day_can_just_file(began, wage_age):
    started = Facts(
        is_professional_occupation=True,
        pwd_determination_date=began - wage_age * DAY,
        pwd_expiration_date=began + 120 * DAY,
        additional_recruitment_methods=[Step(method="job_fair", start_date=began)],
    )
    plan = timeline(started)
    last_days = {
        "job_order_start_date": plan["job_order_starts_by"].date,
        "job_order_end_date": plan["job_order_ends_by"].date,
        "sunday_ad_first_date": plan["first_ad_by"].date,
        "sunday_ad_second_date": plan["second_ad_by"].date,
        "notice_of_filing_start_date": plan["notice_starts_by"].date,
        "notice_of_filing_end_date": plan["notice_ends_by"].date,
        "additional_recruitment_methods": (
            *started.additional_recruitment_methods,
            Step(method="employer_website", start_date=plan["two_steps_start_by"].date),
            Step(method="radio_ad", start_date=plan["third_step_starts_by"].date),
        ),
    }
    case, closes = started.model_copy(update=last_days), plan.window.closes.date
    assert steps_are_valid(case)
    assert timely(case, closes)
    assert not timely(case, closes + DAY)
    for name in ("job_order_start_date", "notice_of_filing_start_date"):
        assert not steps_are_valid(case.model_copy(update={name: last_days[name] + DAY}))


def test_business_days_are_those_of_the_statute():
    wrong = [
        day for day in days(date(2005, 1, 1), date(2040, 1, 1)) if is_business_day(day) == bool(day_off(day))
    ]
    assert wrong == []


DATES = [name for name in Facts.model_fields if name.endswith("_date")]


@quick
@given(
    st.dictionaries(
        st.sampled_from(DATES), st.dates(EARLIEST, LATEST) | st.dates(date(2026, 1, 1), date(2026, 9, 1))
    ),
    st.sampled_from([None, "basic", "teacher", "schedule_a"]),
    st.sampled_from([None, True, False]),
)
def test_any_dates_at_all_give_results_that_explain_themselves(dates, route, professional):
    result = timeline(Facts(**dates, filing_route=route, is_professional_occupation=professional))
    for deadline in result.deadlines:
        assert deadline.authority
        if deadline.date:
            assert deadline.inputs
            assert not deadline.missing
        else:
            assert deadline.missing or result.problems
