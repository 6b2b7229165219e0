"""Records on a map."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict

from frontdesk.core.views.blocks import Tone


@dataclass(frozen=True)
class Point:
    latitude: float
    longitude: float
    tone: Tone = ""

    def __str__(self) -> str:
        """Its key in an index, from which a map is drawn without reading any record."""
        return f"{self.latitude:.5f},{self.longitude:.5f},{self.tone}"


class Geocoded(BaseModel):
    """What the geocoder made of an address. With no coordinates, it did not know it."""

    model_config = ConfigDict(frozen=True)

    address: str
    latitude: float | None = None
    longitude: float | None = None


@dataclass(frozen=True, kw_only=True)
class Map:
    point: str
    """An index whose value is a `Point`, or None."""
    unlocated: Mapping[str, object]
    """Finds the records that have no point."""
    legend: Mapping[Tone, str] = field(default_factory=dict)
    address: Callable[[Any], str | None] = lambda record: None
    """What a geocoder, if one is configured, should look up. The record needs `geocoded: Geocoded | None`."""

    def to_look_up(self, record: Any) -> str | None:
        address = self.address(record)
        return None if not address or (record.geocoded and record.geocoded.address == address) else address
