"""A suggested damage level, after FEMA's Preliminary Damage Assessment categories."""

from typing import Literal, get_args

Extent = Literal["cosmetic", "minor", "structural", "destroyed", "unreachable"]
Water = Literal["none", "under_home", "in_floor", "below_outlets", "at_outlets", "ceiling"]
Level = Literal["inaccessible", "affected", "minor", "major", "destroyed"]
"""From least to most known damage: `inaccessible` stands only when nothing else is known."""

INDOOR_WATER = ("below_outlets", "at_outlets", "ceiling")

OUTLET_INCHES = 12
_HIGH_OUTLET_INCHES = 18
_CEILING_INCHES = 96
_BY_EXTENT: dict[Extent | None, Level] = {
    "cosmetic": "affected",
    "minor": "minor",
    "structural": "major",
    "destroyed": "destroyed",
    "unreachable": "inaccessible",
}


def suggest_level(
    *, mobile_home: bool, extent: Extent | None, water: Water | None, inches: float | None, foul_water: bool
) -> Level | None:
    """The worse of what the building and the water say. `foul_water` is sewage, or water that stood for long."""
    levels = [
        level
        for level in (_BY_EXTENT.get(extent), _by_water(mobile_home, water, inches or 0, foul_water))
        if level
    ]
    return max(levels, key=get_args(Level).index, default=None)


def _by_water(mobile_home: bool, water: Water | None, inches: float, foul_water: bool) -> Level | None:
    # However deep, water under the home is not in its living space.
    if water == "under_home":
        return "affected"
    if water == "in_floor":
        return "minor"
    if water == "ceiling" or inches >= _CEILING_INCHES:
        return "destroyed"
    if water == "at_outlets" or inches >= (
        _HIGH_OUTLET_INCHES if water == "below_outlets" else OUTLET_INCHES
    ):
        return "major"
    if water == "below_outlets" or inches:
        return "major" if mobile_home or foul_water else "minor"
    return None
