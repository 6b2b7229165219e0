"""The public API, as `from frontdesk import ...` gives it."""

import frontdesk.views as views
from frontdesk.admin.scripting import Owner, Sources, open_owner, open_sources
from frontdesk.core.assistant import Assistant, Sample, Settings
from frontdesk.core.errors import ConfigError, FrontdeskError, ToolError
from frontdesk.core.forms import Ask, Form
from frontdesk.core.ids import readable_id
from frontdesk.core.intake import Intake, read_back
from frontdesk.core.messages import Attachment, Choice, Message, Person
from frontdesk.core.pages import Page
from frontdesk.core.phrases import Phrases, words
from frontdesk.core.records import Between, Containing, Record
from frontdesk.core.redaction import without_secrets
from frontdesk.core.sources import Knowledge, Lookup, Source
from frontdesk.core.staging import Records
from frontdesk.core.tables import TableError, decode, is_failed_formula, read_sheets
from frontdesk.core.texts import Markdown, Texts, escape, humanize
from frontdesk.core.tools import Tool
from frontdesk.core.turn import Turn
from frontdesk.core.workbooks import Sheet

__all__ = [
    "Ask",
    "Assistant",
    "Attachment",
    "Between",
    "Choice",
    "ConfigError",
    "Containing",
    "Form",
    "FrontdeskError",
    "Intake",
    "Knowledge",
    "Lookup",
    "Markdown",
    "Message",
    "Owner",
    "Page",
    "Person",
    "Phrases",
    "Record",
    "Records",
    "Sample",
    "Settings",
    "Sheet",
    "Source",
    "Sources",
    "TableError",
    "Texts",
    "Tool",
    "ToolError",
    "Turn",
    "decode",
    "escape",
    "humanize",
    "is_failed_formula",
    "open_owner",
    "open_sources",
    "read_back",
    "read_sheets",
    "readable_id",
    "views",
    "without_secrets",
    "words",
]
