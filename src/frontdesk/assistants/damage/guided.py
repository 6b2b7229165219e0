"""Sara without a model: the same tools, behind a form and a menu."""

from frontdesk import Intake, Tool, ToolError, Turn
from frontdesk.assistants.damage import doubts, loose_ends, tools
from frontdesk.assistants.damage.report import Report


class ReportIntake(Intake[Report]):
    async def start(self, turn: Turn) -> Report:
        report = await tools.open_report(turn)
        turn.say("report.started")
        turn.say("guided.hint")
        return report

    def prompt(self, turn: Turn, form: Report, name: str) -> str:
        if name == "address" and form.latitude is not None:
            return "form.address.ask_with_pin"
        return form.questions()[name].prompt(turn)

    async def save(self, turn: Turn, form: Report, **answers: object) -> Report:
        for field in {"name", "county"} & answers.keys():
            answers[field] = doubts.without_lead_in(turn, str(answers[field]))
        if turn.texts.says(str(answers.get("address")), "form.address.pin"):
            if form.latitude is None:
                raise ToolError("There is no pin.")
            answers["address"] = f"GPS {form.latitude:.5f}, {form.longitude:.5f}"
        return tools.save(turn, form, **answers)

    async def attach(self, turn: Turn, form: Report) -> Report:
        return loose_ends.attach(turn, form)

    async def finish(self, turn: Turn, form: Report) -> None:
        await turn.call(tools.complete_report, report=form)

    def tools(self) -> list[Tool]:
        return []


async def on_statement(turn: Turn, said: str) -> bool | None:
    """With no report in hand, a statement is stored nowhere, and the person has to know that."""
    texts = turn.texts
    if any(texts.is_question(each.text) for each in turn.inputs) or texts.mentions(said, "cited.enquiry"):
        return None
    if not any(texts.says(said, key) for key in ("words.yes", "words.no", "cited.courtesy")):
        filed = any(report.is_open() for report in await turn.records.find(Report))
        turn.say("guided.not_added" if filed else "guided.not_reported")
    return True


async def change_report(turn: Turn, report: Report) -> None:
    turn.fill(report)


async def send_link(turn: Turn, report: Report) -> None:
    await tools.get_report_link(turn, report)
    turn.say("report.summary", case=report.id, status=turn.translate(f"status.{report.status}"))


async def other_help(turn: Turn) -> None:
    turn.say("other_help")
    turn.say("report.disclaimer")
