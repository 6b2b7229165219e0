"""What the model is given: the member's cases as sources to cite, and the rules to do its arithmetic."""

from datetime import date
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, Field

from frontdesk import Lookup, Source, ToolError, Turn

from . import hint, portfolio, wording
from .portfolio import Answer, Detail, Filters
from .rules import Facts, Step, timeline
from .rules.facts import Method, Progress, Route, Status

if TYPE_CHECKING:
    DateField = str
else:
    DateField = Literal[
        tuple(name.removesuffix("_date") for name in Facts.model_fields if name.endswith("_date"))
    ]


class KnownDate(BaseModel):
    of: DateField
    date: date


class AdditionalStep(BaseModel):
    method: Method
    start: date
    end: date | None = None


def signed_in(turn: Turn) -> bool:
    return turn.person.email is not None


async def look_ahead(turn: Turn) -> Lookup:
    about = hint.hint(turn)
    found = await hint.likely_answer(turn, about) if signed_in(turn) and about != "how_to" else None
    return Lookup(
        _sources(found, turn.now.date()) if found else (),
        knowledge=False if found and about == "cases" else None,
        web=about == "news",
    )


async def find_cases(
    turn: Turn,
    detail: Detail | None = None,
    status: Status | None = None,
    progress: Progress | None = None,
    text: str | None = None,
    due_within_days: Annotated[int, Field(ge=0, le=3650)] | None = None,
    overdue: bool = False,
    needs_attention: bool = False,
    limit: Annotated[int, Field(ge=1, le=50)] = portfolio.LISTED,
) -> list[Source]:
    """Look at the signed-in person's cases. With no filter it gives a summary of counts, and otherwise a list with \
deadlines; detail "full" gives every date of up to 3. `text` matches employer, title, beneficiary or case number."""
    if not signed_in(turn):
        raise ToolError(turn.translate("perm.sign_in"))
    filters = Filters(status, progress, text, due_within_days, overdue, needs_attention)
    today = turn.now.date()
    return _sources(await portfolio.answer(turn.records, today, filters, detail, limit), today)


async def work_out_deadlines(
    turn: Turn,
    dates: list[KnownDate],
    professional: bool | None = None,
    additional_steps: list[AdditionalStep] | None = None,
    route: Route | None = None,
    exceptions: list[Literal["journal_ad", "rural_paper", "union_notice"]] | None = None,
) -> Source:
    """Work out the filing window and deadlines from dates that the person gave. Never guess an input."""
    if len({each.of for each in dates}) < len(dates):
        raise ToolError("Give each date once.")
    steps = [
        Step(method=each.method, start_date=each.start, end_date=each.end) for each in additional_steps or ()
    ]
    facts = Facts.model_validate(
        {f"{each.of}_date": each.date for each in dates}
        | {f"is_{name}": True for name in exceptions or ()}
        | {
            "is_professional_occupation": professional,
            "additional_recruitment_methods": steps,
            "filing_route": route,
        }
    )
    # The inputs are the model's reading of the message, so the person is shown them whatever it writes.
    given = list(wording.facts(facts))
    turn.postscript("perm.worked_from", inputs=" ".join(given))
    worked, today = timeline(facts), turn.now.date()
    text = "\n".join([*wording.dates(worked, today), *given])
    return Source("Deadline rules", text, warnings=wording.warnings(worked, today))


def _sources(answer: Answer, today: date) -> list[Source]:
    """One for each case, so that no case's date can be passed off as another's."""
    together = Source("Your cases", "\n".join([*answer.opening, *answer.closing]))
    return [
        together,
        *(
            Source(case.title, "\n".join(lines), warnings=wording.warnings(case.timeline, today))
            for case, lines in answer.cases
        ),
    ]
