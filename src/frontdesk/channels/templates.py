"""Messages that a provider has approved in advance, which may be sent when the window has closed."""

import re
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from frontdesk.core.errors import FrontdeskError
from frontdesk.core.messages import FilledTemplate

LONGEST = 1024
_BLANK = re.compile(r"\{\{(\w+)\}\}")


class Template(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, Field(pattern=r"^[a-z0-9_]{1,512}$")]
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}(_[A-Z]{2,3})?$")]
    """As it was approved: `id`, `en_US`."""
    text: Annotated[str, Field(min_length=1, max_length=LONGEST)]
    """The approved body, with its blanks: `{{1}}` or `{{day}}`."""
    follow_up: bool = False
    """Whether it stands in for a follow-up that is due outside the window."""

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        if self.follow_up and set(self.blanks) - {"message"}:
            raise ValueError("the only blank that a follow-up can fill is {{message}}")
        return self

    @property
    def blanks(self) -> list[str]:
        found = list(dict.fromkeys(_BLANK.findall(self.text)))
        return sorted(found, key=int) if all(map(str.isdecimal, found)) else found

    def fill(self, values: Mapping[str, str]) -> tuple[str, FilledTemplate]:
        """What the customer will read, and what the provider is sent."""
        # Line breaks, tabs and runs of spaces are refused in a blank.
        filled = {blank: " ".join(values.get(blank, "").split()) for blank in self.blanks}
        if empty := [blank for blank, value in filled.items() if not value]:
            raise FrontdeskError(f"The template {self.name} needs a value for {', '.join(empty)}.")
        text = _BLANK.sub(lambda match: filled[match[1]], self.text)
        if len(text) > LONGEST:
            raise FrontdeskError(f"Filled in, the template {self.name} is over {LONGEST} characters.")
        return text, FilledTemplate(self.name, self.language, filled)
