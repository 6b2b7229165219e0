"""What is known about a case. In files and JSON the names are in camel case: `pwdExpirationDate`."""

from datetime import date
from functools import cache
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

# A year outside this range is a slip of the keyboard.
EARLIEST, LATEST = date(1990, 1, 1), date(2089, 12, 31)
Day = Annotated[date, Field(ge=EARLIEST, le=LATEST)]

Status = Literal["pwd", "recruitment", "eta9089", "i140", "closed"]
Progress = Literal["working", "waiting_intake", "filed", "approved", "under_review", "rfi_rfe"]
Route = Literal["basic", "teacher", "schedule_a", "sheepherder"]
Method = Literal[
    "job_fair",
    "employer_website",
    "job_website_ad",
    "on_campus_recruitment",
    "trade_organization",
    "private_employment_firm",
    "employee_referral",
    "campus_placement",
    "local_newspaper",
    "radio_ad",
    "tv_ad",
]

_SPELLINGS = {
    **{word: word.upper() for word in ("balca", "fein", "pwd", "rfe", "rfi", "soc", "tv")},
    "eta9089": "ETA-9089",
    "i140": "I-140",
    "sunday": "Sunday",
}


@cache
def label(name: str) -> str:
    """A field's or a choice's name as people write it: "PWD expiration date"."""
    return " ".join(_SPELLINGS.get(word, word) for word in name.split("_"))


class _Model(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class Step(_Model):
    """An additional recruitment step: on one `date`, or from `start_date` to `end_date`."""

    method: Method
    date: Day | None = None
    start_date: Day | None = None
    end_date: Day | None = None
    description: str | None = None

    @property
    def kind(self) -> Method:
        """Radio and television are one of the regulation's ten kinds."""
        return "radio_ad" if self.method == "tv_ad" else self.method

    @property
    def first_day(self) -> Day | None:
        return min(filter(None, (self.date, self.start_date)), default=None)

    @property
    def last_day(self) -> Day | None:
        return max(filter(None, (self.date, self.start_date, self.end_date)), default=None)


class Request(_Model):
    """A request for information from DOL (RFI), or for evidence from USCIS (RFE)."""

    received_date: Day | None = None
    response_due_date: Day | None = None
    response_submitted_date: Day | None = None


class Facts(_Model):
    """Everything that may be recorded about a case. Nothing here is computed."""

    employer_name: str | None = None
    position_title: str | None = None
    beneficiary_identifier: str | None = None
    case_number: str | None = None
    internal_case_number: str | None = None
    employer_fein: str | None = None
    soc_code: str | None = None
    is_professional_occupation: bool | None = None
    filing_route: Route | None = None
    case_status: Status | None = None
    progress_status: Progress | None = None
    progress_status_override: bool = False
    priority_level: str | None = None
    tags: tuple[str, ...] = ()
    notes: str | None = None

    pwd_filing_date: Day | None = None
    pwd_determination_date: Day | None = None
    pwd_expiration_date: Day | None = None
    pwd_case_number: str | None = None
    pwd_wage_amount: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    pwd_wage_level: str | None = None
    pwd_review_request_date: Day | None = None
    pwd_director_decision_date: Day | None = None
    pwd_balca_request_date: Day | None = None

    job_order_start_date: Day | None = None
    job_order_end_date: Day | None = None
    job_order_state: str | None = None
    sunday_ad_first_date: Day | None = None
    sunday_ad_second_date: Day | None = None
    sunday_ad_newspaper: str | None = None
    is_journal_ad: bool = False
    """A professional journal replaced one of the Sunday ads."""
    is_rural_paper: bool = False
    """The area is rural and has no Sunday paper."""
    notice_of_filing_start_date: Day | None = None
    notice_of_filing_end_date: Day | None = None
    is_union_notice: bool = False
    """The notice was given to a bargaining representative, on its start date, and not posted."""
    employer_open_dates: tuple[Day, ...] = ()
    """Weekends and holidays during the posting on which the employer can prove that it was open."""
    employer_closed_dates: tuple[Day, ...] = ()
    additional_recruitment_methods: Annotated[tuple[Step, ...], Field(max_length=20)] = ()
    recruitment_applicants_count: Annotated[int, Field(ge=0)] | None = None
    teacher_selection_date: Day | None = None
    layoff_date: Day | None = None
    """The latest layoff in the same or a related occupation in the area."""

    eta9089_filing_date: Day | None = None
    eta9089_case_number: str | None = None
    eta9089_audit_date: Day | None = None
    """When the audit letter arrived. No deadline runs from it."""
    audit_letter_date: Day | None = None
    audit_response_due_date: Day | None = None
    """As printed on the audit letter, or on the extension."""
    audit_response_date: Day | None = None
    rfi_entries: tuple[Request, ...] = ()
    supervised_notice_date: Day | None = None
    supervised_draft_ad_date: Day | None = None
    supervised_report_request_date: Day | None = None
    supervised_report_date: Day | None = None
    eta9089_denial_date: Day | None = None
    reconsideration_request_date: Day | None = None
    reconsideration_denial_date: Day | None = None
    balca_request_date: Day | None = None
    eta9089_certification_date: Day | None = None
    eta9089_expiration_date: Day | None = None
    revocation_notice_received_date: Day | None = None
    revocation_rebuttal_date: Day | None = None

    i140_filing_date: Day | None = None
    i140_receipt_date: Day | None = None
    i140_receipt_number: str | None = None
    i140_category: str | None = None
    rfe_entries: tuple[Request, ...] = ()
    i140_approval_date: Day | None = None
    i140_denial_date: Day | None = None

    @property
    def route(self) -> Route:
        return self.filing_route or ("teacher" if self.teacher_selection_date else "basic")

    @property
    def professional(self) -> bool:
        """Where it is not stated, additional steps mark a job as professional: no other needs them."""
        stated = self.is_professional_occupation
        return bool(self.additional_recruitment_methods) if stated is None else stated

    @property
    def petitioned(self) -> bool:
        """Whether any date shows that the I-140 has been filed."""
        return bool(
            self.i140_filing_date
            or self.i140_receipt_date
            or self.i140_approval_date
            or self.i140_denial_date
        )

    @property
    def decided(self) -> bool:
        """Whether any date shows that DOL has certified or denied the application."""
        return bool(self.eta9089_certification_date or self.eta9089_denial_date or self.petitioned)

    @property
    def filed(self) -> bool:
        """Whether any date shows that the ETA-9089 has been filed."""
        return bool(
            self.eta9089_filing_date or self.audit_letter_date or self.eta9089_audit_date or self.decided
        )

    @property
    def status(self) -> Status:
        """The stage as stated, or else as the dates show it."""
        if self.case_status:
            return self.case_status
        if self.eta9089_certification_date or self.petitioned:
            return "i140"
        if self.filed:
            return "eta9089"
        return "recruitment" if self.pwd_determination_date or self.pwd_expiration_date else "pwd"

    @property
    def progress(self) -> Progress:
        """Progress within the stage. Filed and approved follow from its dates, unless overridden."""
        stated = self.progress_status or "working"
        if self.progress_status_override:
            return stated
        filed, approved, requests = {
            "pwd": (self.pwd_filing_date, self.pwd_determination_date, ()),
            "eta9089": (self.filed, self.eta9089_certification_date, self.rfi_entries),
            "i140": (self.petitioned, self.i140_approval_date, self.rfe_entries),
            "closed": (None, self.i140_approval_date, ()),
        }.get(self.status, (None, None, ()))
        if approved:
            return "approved"
        if any(request.response_submitted_date is None for request in requests):
            return "rfi_rfe"
        return "filed" if filed and stated not in ("under_review", "rfi_rfe") else stated
