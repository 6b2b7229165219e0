"""What a business can change without code."""

from datetime import datetime, time
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, field_validator, model_validator

from frontdesk import FormConfig, Settings
from frontdesk.assistants.leads.questions import LeadQuestion, Points

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Request = Literal["demo", "quote", "setup", "buying"]
Wording = Annotated[str, Field(max_length=300)]


class Weights(Settings):
    name: Points = 5
    """For giving a name."""
    business_type: Points = 10
    """For saying what the business is."""
    goals: Points = 10
    """For saying what they want."""
    team_of_one: Points = 10
    """One person answers their chats. A team of nobody earns nothing."""
    team_of_two: Points = 15
    """Two people answer their chats."""
    team_of_three_or_more: Points = 20
    """Three or more people answer their chats."""
    low_urgency: Points = 10
    """They are curious, or the problem is slight."""
    medium_urgency: Points = 20
    """They are busy, growing, or doing things by hand."""
    high_urgency: Points = 30
    """They are overwhelmed, missing chats or losing customers."""
    replied: Points = 15
    """For answering at all."""
    asked_question: Points = 10
    """For asking something themselves."""


class Timing(Settings):
    follow_up_hours: float = Field(23, ge=0, lt=24)
    """Hours of silence before the one follow-up. 0 sends none."""
    cold_hours: float = Field(48, gt=0, le=24 * 90)
    """Hours of silence before a lead below the warm score is closed as cold."""
    qualifying_days: float = Field(5, gt=0, le=90)
    """Days to finish the questions. The lead is then closed as cold or, if warm, handed off."""
    scoring_days: float = Field(3, gt=0, le=90)
    """Days before a warm lead who has finished the questions is handed off."""
    hot_wait_minutes: float = Field(15, ge=0, le=24 * 60)
    """How long a lead who already scores hot may leave a question unanswered. 0 hands off without asking it."""


class Questions(Settings):
    name: Wording = ""
    """How she asks for their name."""
    business_type: Wording = ""
    """How she asks what the business is."""
    team_size: Wording = ""
    """How she asks how many people answer chats."""
    pain_points: Wording = ""
    """How she asks what is going wrong."""
    goals: Wording = ""
    """How she asks what they want."""


class DataUse(Settings):
    id: str = Field("", max_length=1000)
    """In Indonesian. Empty keeps hers."""
    en: str = Field("", max_length=1000)
    """In English. Empty keeps hers."""


def _in_both_languages(text: object) -> object:
    return {"id": text, "en": text} if isinstance(text, str) else text


class LeadSettings(Settings):
    business_name: str = Field("", max_length=80)
    """The business that she speaks for."""
    about: str = Field("", max_length=2000)
    """What the business offers, in a few sentences. The model claims nothing beyond this and the FAQ."""
    quote_prices: bool = False
    """Whether she may give the prices that are in the FAQ and in what the business offers."""
    data_use: Annotated[DataUse, BeforeValidator(_in_both_languages)] = DataUse()
    """What she says, word for word, when asked how a customer's data is used."""
    voice: str = Field("Friendly and casual, never pushy. At most one emoji.", min_length=1, max_length=500)
    """How the model should sound."""
    honorific: str = Field("Kak", min_length=1, max_length=20)
    """What she calls a customer in Indonesian, such as Kak or Bapak/Ibu."""
    timezone: ZoneInfo | None = None
    """For greetings, opening hours and quiet hours, such as Asia/Makassar. Empty: Jakarta, unless configured."""
    open_days: tuple[Day, ...] = Field(("mon", "tue", "wed", "thu", "fri", "sat"), min_length=1)
    """The days on which consultants answer."""
    opens_at: time = time(9)
    """When consultants start."""
    closes_at: time = time(17)
    """When they stop. A time before the opening is on the next day, and the same time means all day."""
    hot_score: int = Field(70, ge=1, le=100)
    """A lead with this score or more is handed off."""
    warm_score: int = Field(40, ge=0, le=100)
    """A lead below this score is cold, and is closed politely."""
    warm_messages: int = Field(5, ge=1, le=50)
    """How many more messages a warm lead may send before the handoff."""
    hand_off_on: tuple[Request, ...] = get_args(Request)
    """Requests that go to a consultant at any score. A request for a person always does."""
    questions: dict[str, LeadQuestion] = Field({})
    """The business's own questions, in place of her five."""
    weights: Weights = Weights()
    """Points for her five questions, and for taking part. The total stops at 100."""
    timing: Timing = Timing()
    """What happens when a lead goes quiet."""
    questions_id: Questions = Questions()
    """Your own wording of her five questions, in Indonesian. An empty one keeps hers."""
    questions_en: Questions = Questions()
    """Your own wording of her five questions, in English. An empty one keeps hers."""

    @field_validator("questions")
    @classmethod
    def _names_suit_a_form(cls, questions: dict[str, LeadQuestion]) -> dict[str, LeadQuestion]:
        FormConfig.names_are_free(dict(questions))
        return questions

    @model_validator(mode="after")
    def _tiers_are_in_order(self) -> Self:
        if self.warm_score > self.hot_score:
            raise ValueError(f"warm_score ({self.warm_score}) is above hot_score ({self.hot_score})")
        return self

    def is_open(self, now: datetime) -> bool:
        overnight = self.closes_at <= self.opens_at
        if now.time() < self.opens_at:
            return overnight and now.time() < self.closes_at and self._works(now.weekday() - 1)
        return (overnight or now.time() < self.closes_at) and self._works(now.weekday())

    def _works(self, weekday: int) -> bool:
        return get_args(Day)[weekday] in self.open_days
