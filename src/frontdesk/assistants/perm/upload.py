"""Importing a file of cases in the console."""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field

from frontdesk import humanize, views

from . import importing, wording
from .case import REQUIRED, Case
from .sheets import FIELDS, read_cases


class Options(BaseModel):
    date_order: Literal["month-first", "day-first"] | None = Field(
        None, description="How to read 03/04/2026. Empty: as in the US, unless the file casts doubt on that."
    )
    clear_blanks: bool = Field(False, description="Let an empty cell erase the stored value.")
    add_deleted: bool = Field(False, description="Add cases that you deleted, if the file still has them.")


async def _import(viewer: views.Viewer, upload: views.Upload) -> views.Preview:
    stored, options = await viewer.records.find(Case), upload.options
    deleted = [] if options.add_deleted else await viewer.records.deleted(Case)

    def stage() -> views.Preview:
        reading = read_cases(
            upload.content,
            required=REQUIRED,
            columns=upload.columns,
            date_order=options.date_order,
            today=viewer.now.date(),
        )
        planned = importing.preview(reading, stored, deleted, clear_blanks=options.clear_blanks)
        if not planned.faults:
            importing.apply(planned, viewer.records)
        return views.Preview(
            faults=list(map(str, planned.faults)),
            warnings=list(map(str, planned.warnings)),
            left_out=list(map(str, planned.left_out)),
            unchanged=planned.unchanged,
            columns={column.heading: column.field for column in reading.columns},
        )

    return await asyncio.to_thread(stage)


IMPORT = views.Import(
    run=_import,
    options=Options,
    fields={
        name: humanize(", ".join(wording.name_of(part) for part in target if part))
        for name, target in FIELDS.items()
    },
    hint="CSV, Excel or JSON, up to 50 MB. Each row needs an employer and a job title.",
)
