"""Sara without a model: the same tools, behind a form and a menu."""

from frontdesk import Intake, Tool, Turn
from frontdesk.assistants.damage import loose_ends, tools
from frontdesk.assistants.damage.report import Report


class ReportIntake(Intake[Report]):
    async def start(self, turn: Turn) -> Report:
        report = await tools.start_damage_report(turn)
        turn.say("report.started")
        turn.say("guided.hint")
        return report

    async def save(self, turn: Turn, form: Report, **answers: object) -> Report:
        return tools.save(turn, form, **answers)

    async def attach(self, turn: Turn, form: Report) -> Report:
        return loose_ends.attach(turn, form)

    async def finish(self, turn: Turn, form: Report) -> None:
        await turn.call(tools.complete_report, report=form)

    def tools(self) -> list[Tool]:
        return []


async def change_report(turn: Turn, report: Report) -> None:
    turn.fill(report)


async def send_link(turn: Turn, report: Report) -> None:
    await tools.get_report_link(turn, report)
    turn.say("report.summary", case=report.id, status=turn.translate(f"status.{report.status}"))


async def other_help(turn: Turn) -> None:
    turn.say("other_help")
    turn.say("report.disclaimer")
