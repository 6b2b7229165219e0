"""The lead: five answers, a score, and where the conversation has got to."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from frontdesk import Ask, Form, words
from frontdesk.assistants.leads import answers

Stage = Literal["greeting", "qualifying", "scoring", "handoff", "completed"]
Tier = Literal["hot", "warm", "cold"]
Urgency = Literal["none", "low", "medium", "high"]
Topic = Literal["name", "business_type", "team_size", "pain_points", "goals"]

COMMON_PAINS: dict[str, Urgency] = {"missed_chats": "high", "manual_work": "medium", "just_looking": "low"}
COMMON_GOALS = ("faster_replies", "more_sales")

Name = Annotated[str, Field(max_length=answers.LONGEST_NAME), AfterValidator(answers.line)]
Words = Annotated[str, Field(max_length=5000), AfterValidator(answers.line)]


class Lead(Form):
    indexes = ("score", "tier", "stage", "rank", "furthest", "search_text")
    may_finish_early = False

    name: Annotated[Name | None, Ask(parse=answers.name)] = None
    business_type: Annotated[Words | None, Ask()] = None
    team_size: Annotated[
        int | None, Field(ge=0, le=100_000), Ask(parse=answers.team_size, choices=(1, 2, 3))
    ] = None
    """The people who answer chats, not the headcount."""
    pain_points: Annotated[Words | None, Ask(choices=tuple(COMMON_PAINS))] = None
    goals: Annotated[Words | None, Ask(choices=COMMON_GOALS)] = None

    score: int = Field(0, ge=0, le=100)
    tier: Tier = "cold"
    breakdown: dict[str, int] = Field(default_factory=dict)
    """The points for each part of the score."""
    stage: Stage = "greeting"
    reason: str | None = None
    """Why the lead was handed off or closed."""
    urgency: Urgency = "none"
    asked_question: bool = False
    opted_out: bool = False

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

    @property
    def title(self) -> str:
        return self.name or self.profile_name or self.phone or self.id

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
            return "1" if any(map(self.has, self.questions())) else "0"
        return "3" if self.handed_off_at else "2"

    @property
    def search_text(self) -> str:
        names = (self.name, self.profile_name, self.phone, self.business_type)
        return " ".join(words(" ".join(filter(None, names))[:300]))

    @property
    def came_from(self) -> str:
        keys = ("headline", "source_url", "ref", "ad_id", "source_id")
        return ", ".join(filter(None, map((self.referral or {}).get, keys)))

    @property
    def chat_link(self) -> str | None:
        return f"https://wa.me/{self.phone.lstrip('+')}" if self.phone else None

    def shown(self, name: str) -> str:
        """An answer, for staff."""
        if self.has(name):
            return str(getattr(self, name))
        return "(declined)" if name in self.skipped else "(not given)"

    @property
    def is_open(self) -> bool:
        return self.stage not in ("handoff", "completed")

    @property
    def closed(self) -> str | None:
        """Why it ended without a handoff, if it has."""
        return self.reason if self.stage == "completed" else None
