"""A business's own questions, and the points that an answer earns."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

from pydantic import Discriminator, Field, Tag, model_validator

from frontdesk import QuestionConfig, Settings

Points = Annotated[int, Field(ge=0, le=100)]


class Range(Settings):
    """Both ends are included, and either may be left open."""

    min: float | None = None
    max: float | None = None
    points: Points

    @model_validator(mode="after")
    def _ends_are_in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is more than max")
        return self

    def holds(self, number: float) -> bool:
        return (self.min is None or self.min <= number) and (self.max is None or number <= self.max)


Rule = int | Mapping[str, int] | Sequence[Range]
"""Points for any answer, for each choice, or for the first range that holds a number."""


def earned(rule: Rule, answer: object) -> int:
    if isinstance(rule, int):
        return rule
    if isinstance(rule, Mapping):
        chosen = answer if isinstance(answer, tuple) else [answer]
        return sum(
            rule.get(("no", "yes")[each] if isinstance(each, bool) else str(each), 0) for each in chosen
        )
    return next((each.points for each in rule if isinstance(answer, int | float) and each.holds(answer)), 0)


def most_earned(rule: Rule, *, several: bool = False) -> int:
    if isinstance(rule, int):
        return rule
    points = list(rule.values()) if isinstance(rule, Mapping) else [each.points for each in rule]
    return sum(points) if several else max(points, default=0)


def _kind_of_rule(rule: object) -> str:
    return (
        "choices" if isinstance(rule, Mapping) else "ranges" if isinstance(rule, list | tuple) else "number"
    )


class LeadQuestion(QuestionConfig):
    points: Annotated[
        Annotated[Points, Tag("number")]
        | Annotated[dict[str, Points], Tag("choices")]
        | Annotated[tuple[Range, ...], Tag("ranges")],
        Discriminator(_kind_of_rule),
    ] = 0

    @model_validator(mode="after")
    def _points_suit_the_type(self) -> Self:
        if isinstance(self.points, tuple) and self.type not in ("integer", "number", "date"):
            raise ValueError('points by range are for a question with type = "integer", "number" or "date"')
        if isinstance(self.points, dict):
            choices = ("yes", "no") if self.type == "yes_no" else tuple(self.choices)
            if not choices:
                raise ValueError('points by choice are for a question with choices or type = "yes_no"')
            if strays := sorted(self.points.keys() - choices):
                raise ValueError(f"points has {strays[0]!r}, which is not one of {', '.join(choices)}")
        return self
