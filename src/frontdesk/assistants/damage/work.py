"""What the relief team does about a report. It is kept apart from the report's own status."""

from datetime import datetime
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

OpenWork = Literal["unassigned", "assigned", "partly_done", "needs_follow_up"]
ClosedWork = Literal[
    "done", "incomplete", "out_of_scope", "done_by_others", "no_help_wanted", "rejected", "duplicate"
]
Work = Literal[OpenWork, ClosedWork]

CLOSED_WORK = get_args(ClosedWork)


class Note(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str
    by: str
    at: datetime
