"""A damage report, and the questions that fill it in."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, computed_field
from pydantic_core import to_json, to_jsonable_python

from frontdesk import Ask, Form, readable_id, views, words
from frontdesk.assistants.damage import duplicates, fields
from frontdesk.assistants.damage.levels import INDOOR_WATER, Extent, Level, Water, suggest_level
from frontdesk.assistants.damage.work import CLOSED_WORK, Note, Work

HAZARDS = (
    "gas",
    "power_line",
    "carbon_monoxide",
    "injury",
    "rising_water",
    "medical_power",
    "suicide",
    "drowning",
    "violence",
)

Condition = Literal[
    "trees_down",
    "unsafe_roof",
    "blocked_access",
    "lines_down",
    "no_power",
    "mold",
    "sewage",
    "standing_water",
]
Resident = Literal["over_60", "children", "special_needs"]

_COUNTY = ("county", "co", "condado")
_FOR_STAFF = ("work_status", "notes", "geocoded")
# A report with no level yet may be among the worst.
_WORST_FIRST = ("destroyed", "major", "inaccessible", None, "minor", "affected")

Line = Annotated[str, Field(max_length=300), AfterValidator(fields.line)]
Story = Annotated[str, Field(max_length=8000), AfterValidator(fields.without_private_details)]


def _is_home(report: "Report") -> bool:
    return report.residence_type != "business"


def _has_water_inside(report: "Report") -> bool:
    return report.water in INDOOR_WATER


def _wants_crew(report: "Report") -> bool:
    return bool(report.wants_crew)


class Report(Form):
    indexes = (
        *("status", "event", "suggested_level", "work_status", "flags", "area", "rank", "tally"),
        *("search_text", "match_keys", "point", "unlocated"),
    )

    id: str = Field(default_factory=lambda: f"{readable_id(4)}-{readable_id(4)}")
    """The case number."""
    status: Literal["pending", "completed", "resolved"] = "pending"
    event: str = ""

    name: Annotated[Annotated[Line, AfterValidator(fields.name)] | None, Ask(required=True)] = None
    """Who lives at, or runs, the damaged place."""
    address: Annotated[
        Annotated[Line, AfterValidator(fields.address)] | None,
        Ask(required=True, holds="address", find=fields.pin),
    ] = None
    """With the unit or lot, and the city or ZIP. Directions will do for a rural place."""
    residence_type: Annotated[
        Literal["house", "apartment", "mobile_home", "business"] | None, Ask(required=True)
    ] = None
    description: Annotated[Story | None, Ask(required=True, own_words=True)] = None
    """What happened, in their own words."""

    # The rest is asked once the report is filed, the most urgent first.
    urgent_needs: Annotated[Story | None, Ask(own_words=True)] = None
    phone: Annotated[Annotated[str, AfterValidator(fields.phone)] | None, Ask(holds="phone", region="US")] = (
        None
    )
    livable: Annotated[bool | None, Ask(when=_is_home)] = None
    residents: Annotated[tuple[Resident, ...], Ask(when=_is_home, find=fields.over_60)] = ()
    contact: Annotated[Line | None, Ask()] = None
    """Who to contact, if not the resident: their name, and how they are related."""
    photos: Annotated[tuple[str, ...], Ask(attachment="image")] = ()
    extent: Annotated[Extent | None, Ask(ranked=True)] = None
    """cosmetic: a few shingles, fence, porch, garage. minor: leaks, drywall, windows, HVAC. structural: frame,
    walls, foundation, much of the roof, off its piers. destroyed: total loss. unreachable: cannot be seen."""
    water: Annotated[Water | None, Ask(ranked=True, find=fields.water_height)] = None
    """How high flood water got. under_home: crawl space or unfinished basement. in_floor: the floor system only."""
    water_depth_inches: Annotated[
        Annotated[float, Field(ge=0, le=600)] | None,
        Ask(when=_has_water_inside, parse=fields.inches, find=fields.depth_inside),
    ] = None
    """In the living space."""
    water_floor: Annotated[Literal["basement", "ground", "upstairs"] | None, Ask(when=_has_water_inside)] = (
        None
    )
    conditions: Annotated[tuple[Condition, ...], Ask()] = ()
    tenure: Annotated[Literal["owner", "renter"] | None, Ask()] = None
    main_home: Annotated[bool | None, Ask(when=_is_home)] = None
    home_insurance: Annotated[bool | None, Ask()] = None
    flood_insurance: Annotated[bool | None, Ask()] = None
    damaged_on: Annotated[date | None, Ask(dates="past")] = None
    county: Annotated[Line | None, Ask(parse=fields.county, find=fields.named_county)] = None
    wants_crew: Annotated[bool | None, Ask()] = None
    work_wanted: Annotated[Story | None, Ask(when=_wants_crew, own_words=True)] = None
    work_without_resident: Annotated[bool | None, Ask(when=_wants_crew)] = None
    cross_street: Annotated[Line | None, Ask(when=_wants_crew)] = None
    best_time_to_call: Annotated[Line | None, Ask(when=lambda report: report.wants_crew and report.phone)] = (
        None
    )

    in_their_words: tuple[Annotated[str, AfterValidator(fields.without_private_details)], ...] = ()
    latitude: Annotated[float, Field(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Field(ge=-180, le=180)] | None = None
    hazards: tuple[str, ...] = ()
    safety_notes: tuple[Story, ...] = ()
    """What they wrote when a hazard was raised."""

    # Excluded, so that the model, and so the customer, is never shown them.
    work_status: Work = Field("unassigned", exclude=True)
    notes: tuple[Note, ...] = Field((), exclude=True)
    geocoded: views.Geocoded | None = Field(None, exclude=True)

    def data(self) -> dict[str, Any]:
        return {**super().data(), **to_jsonable_python({name: getattr(self, name) for name in _FOR_STAFF})}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def suggested_level(self) -> Level | None:
        """Self-reported. An assessor decides."""
        return suggest_level(
            mobile_home=self.residence_type == "mobile_home",
            extent=self.extent,
            water=self.water,
            inches=self.water_depth_inches,
            foul_water=bool({"sewage", "standing_water"} & set(self.conditions)),
        )

    @property
    def title(self) -> str:
        return self.address or self.id

    @property
    def flags(self) -> list[str]:
        raised = {
            "danger": self.hazards,
            "vulnerable": self.residents,
            "not_livable": self.livable is False,
            "unfinished": self.is_pending(),
            "resolved": not self.is_open(),
        }
        return [flag for flag, holds in raised.items() if holds]

    @property
    def needs_work(self) -> bool:
        return self.is_open() and self.work_status not in CLOSED_WORK

    @property
    def rank(self) -> str:
        """Its place in the queue, lowest first. Of equals, the longest wait comes first."""
        needs = (self.needs_work, self.hazards, self.residents, self.livable is False)
        level = _WORST_FIRST.index(self.suggested_level)
        return f"{''.join('0' if need else '1' for need in needs)}{level}{self.created_at.timestamp():011.0f}"

    @property
    def area(self) -> str | None:
        """The county, spelled one way."""
        return " ".join(word for word in words(self.county or "") if word not in _COUNTY).title()[:40] or None

    @property
    def tally(self) -> str | None:
        """All that reports are counted by, so that one pass over an index gives every count."""
        counted = (self.suggested_level, self.area, self.tenure, self.home_insurance, self.flood_insurance)
        key = to_json([self.event[:80], *counted, self.work_status]).decode()
        return None if self.work_status == "duplicate" else key

    @property
    def search_text(self) -> str:
        digits = "".join(filter(str.isdecimal, self.phone or ""))
        return " ".join(
            words(" ".join(filter(None, (self.id, digits, self.name, self.address, self.county))))
        )

    @property
    def match_keys(self) -> list[str]:
        return list(duplicates.match_keys(self))

    @property
    def has_pin(self) -> bool:
        return self.latitude is not None and self.longitude is not None

    @property
    def point(self) -> views.Point | None:
        """Its pin, or else where the geocoder put its present address."""
        place = self if self.has_pin else self.geocoded
        if (
            place is None
            or place.latitude is None
            or place.longitude is None
            or place.address != self.address
        ):
            return None
        worrying = self.residents or self.livable is False or self.suggested_level in ("destroyed", "major")
        tone: views.Tone = "danger" if self.hazards else "warning" if worrying else ""
        return views.Point(place.latitude, place.longitude, tone if self.needs_work else "plain")

    @property
    def unlocated(self) -> bool | None:
        return self.point is None or None

    def is_pending(self) -> bool:
        return self.status == "pending"

    def is_completed(self) -> bool:
        return self.status == "completed"

    def is_open(self) -> bool:
        return self.status != "resolved"
