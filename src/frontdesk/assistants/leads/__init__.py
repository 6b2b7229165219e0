"""Sarah qualifies and scores sales leads, in Indonesian and English."""

from pathlib import Path
from typing import Any

from frontdesk import Assistant, ConfigError, FormConfig, Knowledge, form_texts
from frontdesk.assistants.leads import console, export, guided, meanings, prompt, reading, samples, turns
from frontdesk.assistants.leads.lead import BaseLead, Lead, lead_type
from frontdesk.assistants.leads.prices import without_prices
from frontdesk.assistants.leads.scoring import most_points
from frontdesk.assistants.leads.settings import LeadSettings


def _sarah(form: type[BaseLead], texts: Any) -> Assistant:
    sarah = Assistant(
        title="Sarah",
        instructions=prompt.instructions,
        languages=("id", "en"),
        texts=texts,
        settings=LeadSettings,
        form=guided.LeadIntake(form),
        output=reading.reading_type(form),
        knowledge=Knowledge(
            "leads", redact=without_prices, redact_when=lambda settings: not settings.quote_prices
        ),
        history_messages=20,
        timezone="Asia/Jakarta",
        may_hand_off=False,
    )
    sarah.before_turn(turns.note_message)
    sarah.context(prompt.profile)
    sarah.on_output(reading.act_on)
    sarah.on_question(guided.stock_answer)
    sarah.on_handoff(turns.note_handoff)
    sarah.on_opt_out(turns.note_opt_out)
    sarah.timer(turns.follow_up)
    sarah.timer(turns.time_out)
    sarah.view(console.view(form))
    sarah.export(export.rows)
    return sarah


assistant = _sarah(Lead, Path(__file__).with_name("locales"))
assistant.texts = {each: meanings.shared_with_guided_mode(table) for each, table in assistant.texts.items()}
assistant.samples(samples.samples)


@assistant.configure
def _with_their_questions(settings: LeadSettings) -> Assistant:
    if not settings.questions:
        return assistant
    if taken := sorted(settings.questions.keys() & reading.Reading.model_fields.keys()):
        raise ConfigError(
            f"questions: the name {taken[0]!r} is taken: call the question your_{taken[0]}, say"
        )
    if (most := sum(most_points(settings).values())) < settings.warm_score:
        raise ConfigError(
            f"questions: a lead can earn at most {most} points, so every one would be closed as cold. "
            f"Give the questions points, or lower warm_score from {settings.warm_score}"
        )
    theirs = form_texts(FormConfig(questions=dict(settings.questions)), assistant.languages)
    texts = {
        # Her texts under `form` are about her own five questions.
        language: {key: text for key, text in hers.items() if key.partition(".")[0] != "form"}
        | dict(theirs[language])
        for language, hers in assistant.texts.items()
    }
    return _sarah(lead_type(settings.questions, theirs["en"]), texts)
