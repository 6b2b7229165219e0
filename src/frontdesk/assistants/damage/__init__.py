"""Sara takes storm damage reports, in English and Spanish."""

from pathlib import Path

from frontdesk import Assistant, Knowledge
from frontdesk.assistants.damage import console, guided, loose_ends, page, prompt, samples, tools
from frontdesk.assistants.damage.report import HAZARDS, Report
from frontdesk.assistants.damage.settings import DamageSettings

assistant = Assistant(
    title="Sara",
    instructions=prompt.instructions,
    languages=("en", "es"),
    texts=Path(__file__).with_name("locales"),
    settings=DamageSettings,
    form=guided.ReportIntake(Report),
    knowledge=Knowledge("storm", guide=Path(__file__).with_name("guide")),
    hazards=HAZARDS,
    timezone="America/Chicago",
)

assistant.before_turn(loose_ends.collect)
assistant.context(prompt.profile)
assistant.on_output(loose_ends.after_model)
assistant.on_question(guided.on_statement)

assistant.tool(tools.save_report)
assistant.tool(tools.update_report_photos)
assistant.tool(tools.get_report_details)
assistant.tool(tools.get_report_link)
assistant.tool(confirm=tools.ask_to_complete)(tools.complete_report)
assistant.tool(confirm=tools.ask_to_resolve)(tools.mark_report_resolved)
assistant.tool(confirm=tools.ask_to_delete)(tools.delete_report)

assistant.menu_entry("menu.change", when=Report.is_open)(guided.change_report)
assistant.menu_entry("menu.link")(guided.send_link)
assistant.menu_entry("menu.resolve", when=Report.is_completed)(tools.mark_report_resolved)
assistant.menu_entry("menu.delete", when=Report.is_pending)(tools.delete_report)
assistant.menu_entry("menu.help")(guided.other_help)

assistant.page(page.report_page)
assistant.view(console.REPORTS)
assistant.samples(samples.samples)
assistant.export(console.rows)
