"""The lead: its answers, a score, and where the conversation has got to."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, create_model

from frontdesk import Ask, ConfigError, DeclaredForm, QuestionConfig, Turn, humanize, words
from frontdesk.assistants.leads import team

Stage = Literal["greeting", "qualifying", "scoring", "handoff", "completed"]
Tier = Literal["hot", "warm", "cold"]
Urgency = Literal["none", "low", "medium", "high"]

COMMON_PAINS: dict[str, Urgency] = {"missed_chats": "high", "manual_work": "medium", "just_looking": "low"}
COMMON_GOALS = ("faster_replies", "more_sales")
_TALK = 0.7
_ALSO_TAKEN = ("engagement", "whatsapp")
"""A part of the score, and a column of the export."""


def _line(text: str) -> str:
    if not any(map(str.isalpha, text)):
        raise ValueError("there are no words in that")
    return " ".join(text.split())


def _is_talk(turn: Turn, text: str) -> bool:
    """Any words would do as an answer, so those that lean towards an aside are stored only once the person says so."""
    answers = [f"form.{name}.examples.answer" for name in ("business_type", "pain_points", "goals")]
    talk = [f"examples.{meaning}" for meaning in ("aside", "question", "skip", "hello", "thanks", "goodbye")]
    return turn.texts.classifier({"answer": answers, "talk": talk}).scores(text)["talk"] >= _TALK


def _is_shorthand(turn: Turn, text: str) -> bool:
    """Chats drop their vowels, as in "lgsg aja". Names do not."""
    first, *_ = words(text) or [""]
    unknown = first not in turn.texts.vocabulary and not turn.texts.says(first, "words.before_name")
    return unknown and text.islower() and re.fullmatch("[b-df-hj-np-tv-xz]{3,}", first) is not None


Name = Annotated[str, Field(max_length=80), AfterValidator(_line)]
Words = Annotated[str, Field(max_length=5000), AfterValidator(_line)]


class BaseLead(DeclaredForm):
    """What a lead has, whatever the questions. Answers to those that are no longer asked stay in `earlier`."""

    indexes = ("score", "tier", "stage", "rank", "furthest", "search_text")
    may_finish_early = False
    labels: ClassVar[Mapping[str, str]] = {}
    """The configured words for questions and choices, by the keys of their texts."""

    score: int = Field(0, ge=0, le=100)
    tier: Tier = "cold"
    breakdown: dict[str, int] = Field(default_factory=dict)
    """The points for each part of the score."""
    stage: Stage = "greeting"
    reason: str | None = None
    """Why the lead was handed off or closed."""
    asked_question: bool = False
    opted_out: bool = False

    name: str | None = None
    phone: str | None = None
    profile_name: str | None = None
    """As the channel gives it."""
    channel: str | None = None
    language: str | None = None
    first_message: str | None = None
    referral: dict[str, str] | None = None
    """The ad or link that first brought them."""

    turns: int = 0
    """How often they have written. A burst counts once."""
    last_heard_at: datetime | None = None
    stage_began_at: datetime | None = None
    stage_began_on_turn: int = 0
    handed_off_at: datetime | None = None

    @classmethod
    def kind(cls) -> str:
        return "Lead"

    @property
    def title(self) -> str:
        return self.name or self.profile_name or self.phone or self.id

    @property
    def subtitle(self) -> str:
        """The answer to the first question after the name."""
        first = next((name for name in self.questions() if name != "name"), None)
        return self.shown(first) if first and self.has(first) else ""

    @property
    def has_answered(self) -> bool:
        return any(map(self.has, self.questions())) or bool(self.earlier_answers)

    @property
    def earlier_answers(self) -> dict[str, object]:
        return {name: value for name, value in self.earlier.items() if (name, value) != ("urgency", "none")}

    @property
    def rank(self) -> str:
        """Highest is best, and of equals the latest. Those whom nobody should call come last."""
        to_call = not self.opted_out and self.reason not in ("not_interested", "spam", "merged")
        return f"{to_call:d}{self.score:03}{(self.last_heard_at or self.created_at).timestamp():018.6f}"

    @property
    def furthest(self) -> str | None:
        """The last step of the funnel that they have reached, from "0"."""
        if self.reason == "merged":
            return None
        if self.tier == "cold":
            return "1" if self.has_answered else "0"
        return "3" if self.handed_off_at else "2"

    @property
    def search_text(self) -> str:
        names = (self.name, self.profile_name, self.phone, self.subtitle)
        return " ".join(words(" ".join(filter(None, names))[:300]))

    @property
    def came_from(self) -> str:
        keys = ("headline", "source_url", "ref", "ad_id", "source_id")
        return ", ".join(filter(None, map((self.referral or {}).get, keys)))

    @property
    def chat_link(self) -> str | None:
        """A number that was typed without its country code has none."""
        phone = self.phone or ""
        return f"https://wa.me/{''.join(filter(str.isdigit, phone))}" if phone.startswith("+") else None

    @classmethod
    def label_of(cls, name: str) -> str:
        return cls.labels.get(f"form.{name}.label") or humanize(name)

    def shown(self, name: str) -> str:
        """An answer, for staff."""
        if not self.has(name):
            return "(declined)" if name in self.skipped else "(not given)"
        answer = getattr(self, name)
        if self.questions()[name].ask.attachment:
            return str(len(answer))
        if isinstance(answer, bool):
            return "Yes" if answer else "No"
        if isinstance(answer, float):
            return f"{answer:,.12g}"
        chosen = map(str, answer if isinstance(answer, tuple) else [answer])
        return ", ".join(self.labels.get(f"form.{name}.choice.{each.lower()}", each) for each in chosen)

    def facts(self) -> dict[str, str]:
        """Every answer under its label, for staff."""
        return {self.label_of(name): self.shown(name) for name in self.questions()}

    @property
    def points(self) -> dict[str, int]:
        """Every part of the score: today's, and any that earlier questions gave."""
        return dict.fromkeys([*self.questions(), "engagement"], 0) | self.breakdown

    @property
    def is_open(self) -> bool:
        return self.stage not in ("handoff", "completed")

    @property
    def closed(self) -> str | None:
        """Why it ended without a handoff, if it has."""
        return self.reason if self.stage == "completed" else None


class Lead(BaseLead):
    """With Sarah's own five questions."""

    name: Annotated[Name | None, Ask(holds="name", doubt=_is_shorthand)] = None
    business_type: Annotated[Words | None, Ask(doubt=_is_talk)] = None
    team_size: Annotated[
        int | None, Field(ge=0, le=100_000), Ask(parse=team.team_size, find=team.mentioned, choices=(1, 2, 3))
    ] = None
    """The people who answer chats, not the headcount."""
    pain_points: Annotated[Words | None, Ask(choices=tuple(COMMON_PAINS), doubt=_is_talk)] = None
    goals: Annotated[Words | None, Ask(choices=COMMON_GOALS, doubt=_is_talk)] = None
    urgency: Urgency = "none"

    def facts(self) -> dict[str, str]:
        return super().facts() | {"Urgency": self.urgency}


def lead_type(questions: Mapping[str, QuestionConfig], labels: Mapping[str, str]) -> type[BaseLead]:
    """With a business's own questions. `name` and `phone` may be among them."""
    for name in questions:
        if name in ("name", "phone"):
            if questions[name].choices or questions[name].type not in ("text", name):
                raise ConfigError(
                    f"questions.{name}: this is the lead's own {name}, so it takes no choices or other type"
                )
        elif name in (*BaseLead.model_fields, *_ALSO_TAKEN) or hasattr(BaseLead, name):
            raise ConfigError(f"questions: the name {name!r} is taken: call the question your_{name}, say")

    class Configured(BaseLead):
        @classmethod
        def questions(cls) -> dict[str, Any]:
            """In the configuration's order, although `name` and `phone` were declared first."""
            asked = super().questions()
            return {name: asked[name] for name in questions}

    Configured.labels = labels
    fields: dict[str, Any] = {name: question.as_field("en") for name, question in questions.items()}
    return create_model("Lead", __base__=Configured, **fields)
