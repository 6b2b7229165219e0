"""Made-up cases for the demo, dated from today so that each stage has something due."""

from datetime import date

from frontdesk import Sample

from .case import Case
from .rules import Request, Step
from .rules.days import after, sunday_by


def samples(today: date) -> list[Sample]:
    return [Sample("Demo User", records=sample_cases(today), signed_in=True)]


def sample_cases(today: date) -> list[Case]:
    def day(offset: int) -> date:
        return after(today, offset)

    def recruited(start: int, professional: bool = False) -> dict[str, object]:
        sunday = sunday_by(day(start + 7))
        steps = (
            Step(method="employer_website", start_date=day(start), end_date=day(start + 14)),
            Step(method="job_website_ad", start_date=day(start + 3), end_date=day(start + 17)),
            Step(method="local_newspaper", date=day(start + 10)),
        )
        return {
            "is_professional_occupation": professional,
            "pwd_filing_date": day(start - 170),
            "pwd_determination_date": day(start - 12),
            "pwd_expiration_date": day(start + 110),
            "job_order_start_date": day(start),
            "job_order_end_date": day(start + 30),
            "sunday_ad_first_date": sunday,
            "sunday_ad_second_date": after(sunday, 7),
            "notice_of_filing_start_date": day(start + 1),
            "notice_of_filing_end_date": day(start + 19),
            "additional_recruitment_methods": steps if professional else (),
        }

    def certified(offset: int) -> dict[str, object]:
        dates = {"eta9089_filing_date": day(offset - 400), "eta9089_certification_date": day(offset)}
        return recruited(offset - 480, professional=True) | dates

    wage = {"pwd_filing_date": day(-240), "pwd_determination_date": day(-70), "pwd_expiration_date": day(26)}
    audit = {"eta9089_filing_date": day(-300), "audit_letter_date": day(-21), "eta9089_audit_date": day(-16)}
    rfe = {
        "i140_filing_date": day(-110),
        "rfe_entries": [Request(received_date=day(-20), response_due_date=day(58))],
    }
    cases: dict[tuple[str, str, str], dict[str, object]] = {
        ("Alder Robotics", "Controls Engineer", "P. Raman"): recruited(-166, professional=True),
        ("Bluefin Bakery", "Pastry Cook", "M. Duarte"): recruited(-45),
        ("Copperleaf Health", "Data Analyst", "W. Chen"): recruited(-380, professional=True) | audit,
        ("Driftwood Freight", "Diesel Mechanic", "O. Kovalenko"): wage
        | {"is_professional_occupation": False},
        ("Evergreen Optics", "Optical Physicist", "S. Haddad"): certified(-158),
        ("Foxglove Software", "Backend Developer", "A. Okafor"): certified(-150) | rfe,
        ("Granite Peak Builders", "Estimator", "L. Moreno"): {"pwd_filing_date": day(-60)},
        ("Harbor Light Labs", "Chemist", "Y. Tanaka"): certified(-420)
        | {"i140_filing_date": day(-380), "i140_approval_date": day(-200)},
        ("Ironwood Mills", "Millwright", "T. Nguyen"): recruited(-70) | {"job_order_end_date": day(-44)},
    }
    return [
        Case.model_validate(
            {"employer_name": employer, "position_title": title, "beneficiary_identifier": who, **facts}
        )
        for (employer, title, who), facts in cases.items()
    ]
