"""Sara without a model: the same tools, behind a form and a menu."""

from frontdesk import Intake, Tool, ToolError, Turn, clauses
from frontdesk.assistants.damage import loose_ends, tools
from frontdesk.assistants.damage.report import Report


class ReportIntake(Intake[Report]):
    completes_early = True
    started_by = ("start",)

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
    """With no report to put it in, a statement waits for one, and the person has to know that."""
    if any(clause.asks for clause in clauses(turn, said)) or turn.texts.mentions(said, "cited.enquiry"):
        return None
    turn.say("guided.not_reported")
    return True


async def change_report(turn: Turn, report: Report) -> None:
    turn.fill(report)


async def send_link(turn: Turn, report: Report) -> None:
    await tools.get_report_link(turn, report)
    turn.say("report.summary", case=report.id, status=turn.translate(f"status.{report.status}"))


async def other_help(turn: Turn) -> None:
    turn.say("other_help")
    turn.say("report.disclaimer")
