"""Sarah qualifies and scores sales leads, in Indonesian and English."""

from pathlib import Path

from frontdesk import Assistant, Knowledge
from frontdesk.assistants.leads import console, export, guided, prompt, reading, samples, turns
from frontdesk.assistants.leads.lead import Lead
from frontdesk.assistants.leads.prices import without_prices
from frontdesk.assistants.leads.settings import LeadSettings

assistant = Assistant(
    title="Sarah",
    instructions=prompt.instructions,
    languages=("id", "en"),
    texts=Path(__file__).with_name("locales"),
    settings=LeadSettings,
    form=guided.LeadIntake(Lead),
    output=reading.Reading,
    knowledge=Knowledge("leads", redact=without_prices),
    history_messages=20,
    timezone="Asia/Jakarta",
    may_hand_off=False,
)

assistant.before_turn(turns.note_message)
assistant.context(prompt.profile)
assistant.on_output(reading.act_on)
assistant.on_question(guided.stock_answer)
assistant.on_handoff(turns.note_handoff)
assistant.on_opt_out(turns.note_opt_out)

assistant.timer(turns.follow_up)
assistant.timer(turns.time_out)

assistant.view(console.LEADS)
assistant.samples(samples.samples)
assistant.export(export.rows)
