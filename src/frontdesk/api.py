"""The public API, as `from frontdesk import ...` gives it."""

import frontdesk.views as views
from frontdesk.admin.scripting import Owner, Sources, open_owner, open_sources
from frontdesk.core.assistant import Assistant, Sample, Settings
from frontdesk.core.declared import DeclaredForm, FormConfig, QuestionConfig, check_dates
from frontdesk.core.errors import ConfigError, FrontdeskError, ToolError
from frontdesk.core.forms import Ask, Form
from frontdesk.core.ids import readable_id
from frontdesk.core.intake import Intake, read_back
from frontdesk.core.meanings import Clause, clauses
from frontdesk.core.messages import Attachment, Choice, Message, Person
from frontdesk.core.names import find_names
from frontdesk.core.pages import Page
from frontdesk.core.phrases import Phrases, words
from frontdesk.core.records import Between, Containing, Record
from frontdesk.core.redaction import without_secrets
from frontdesk.core.sources import Knowledge, Lookup, Source
from frontdesk.core.spans import Span, find_numbers
from frontdesk.core.staging import Records
from frontdesk.core.tables import TableError, decode, is_failed_formula, read_sheets
from frontdesk.core.texts import Markdown, Texts, escape, humanize
from frontdesk.core.tools import Tool
from frontdesk.core.turn import Turn
from frontdesk.core.workbooks import Sheet
from frontdesk.engine.setup.declared import form_texts

__all__ = [
    "Ask",
    "Assistant",
    "Attachment",
    "Between",
    "Choice",
    "Clause",
    "ConfigError",
    "Containing",
    "DeclaredForm",
    "Form",
    "FormConfig",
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
    "QuestionConfig",
    "Record",
    "Records",
    "Sample",
    "Settings",
    "Sheet",
    "Source",
    "Sources",
    "Span",
    "TableError",
    "Texts",
    "Tool",
    "ToolError",
    "Turn",
    "check_dates",
    "clauses",
    "decode",
    "escape",
    "find_names",
    "find_numbers",
    "form_texts",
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
