"""The assistant: what it is told, its tools and its menu."""

from pathlib import Path

from frontdesk import Assistant, Knowledge, Turn

from . import console, exports, guided, hint, samples, tools
from .case import Case

NAMESPACE = "perm"

INSTRUCTIONS = """\
You help paralegals and employers with US PERM labor certification. You give information, not legal advice; \
the system tells them that, so do not repeat it.
Never count days or work out a date yourself, nor count cases. For their stored cases use find_cases, and for \
dates that they type use work_out_deadlines. Give each date with the basis and any warning that comes with it.
Name a case by its employer. If a list leaves cases out, or some are overdue, say so. You cannot change a case.
Where the guide and the regulation differ, follow the regulation. Be brief."""

assistant = Assistant(
    title="PERM assistant",
    instructions=INSTRUCTIONS,
    texts=Path(__file__).with_name("locales"),
    records=[Case],
    knowledge=Knowledge(
        NAMESPACE,
        guide=Path(__file__).with_name("guide"),
        must_cite=True,
        web_domains=["gov"],
        min_evidence=0.16,
        see_also=4,
        reword=hint.in_the_sources_words,
    ),
    # This is DOL's time zone. In UTC, a deadline would be called overdue on the evening that it is due.
    timezone="America/New_York",
)

assistant.look_ahead(tools.look_ahead)
assistant.tool(tools.find_cases)
assistant.tool(tools.work_out_deadlines)

assistant.on_question(guided.answer)
assistant.menu_entry("perm.summary", when=tools.signed_in)(guided.summary)
assistant.menu_entry("perm.upcoming", when=tools.signed_in)(guided.upcoming)
assistant.menu_entry("perm.overdue", when=tools.signed_in)(guided.overdue)
assistant.menu_entry("perm.attention", when=tools.signed_in)(guided.attention)
assistant.menu_entry("perm.find", when=tools.signed_in, ask="perm.which")(guided.find)

assistant.export(exports.export_rows)
assistant.view(console.CASES)
assistant.samples(samples.samples)


@assistant.context
async def who(turn: Turn) -> str:
    """In place of the list of their records: there may be thousands."""
    if tools.signed_in(turn):
        return "They are signed in."
    return "They are a guest, with no stored cases. Questions on the rules and on dates need no account."


@assistant.before_turn
async def give_notice_once(turn: Turn) -> None:
    # It counts as given only once it is in a reply, and a turn may end without one.
    notice = turn.translate("perm.notice")
    if any(notice in message.text for message in turn.history if message.role == "assistant"):
        turn.memory["notice_given"] = True
    if not turn.memory.get("notice_given"):
        turn.postscript("perm.notice")
