"""Mistakes in an assistant that would otherwise show only when a customer met them."""

import inspect
import string
from collections import defaultdict
from collections.abc import Iterator

from frontdesk.core.assistant import Assistant
from frontdesk.core.intake import Intake
from frontdesk.core.mistakes import unknown
from frontdesk.core.records import Record
from frontdesk.core.texts import Catalog, flatten, runtime_catalog

_PLAIN_HOOKS = ("page", "samples", "export", "configure")
_Table = dict[str, dict[str, object]]
"""For each key of a catalog, its text or list in each language."""


def find_mistakes(assistant: Assistant, configured: Catalog, *, has_code: bool) -> Iterator[str]:
    """Each names its place and its fix. `configured` are the texts that the configuration gives."""
    runtime, own, replaced = map(_by_key, (runtime_catalog(), assistant.texts, configured))
    yield from _in_hazards(assistant, _by_key(assistant.texts, configured), runtime)
    yield from _in_own_texts(assistant, own, runtime, has_code)
    yield from _in_configured_texts(replaced, own, runtime)
    yield from _in_hooks(assistant)
    yield from _in_questions(assistant, own, runtime)
    for type in assistant.record_types.values():
        if isinstance(type.indexes, str):
            yield f'{type.__name__}.indexes: should be a tuple. Write ("{type.indexes}",), with the comma.'
            continue
        for name in type.indexes:
            if not _has_attribute(type, name):
                yield f"{type.__name__}.indexes: {name}: {unknown(name, type.model_fields, 'field')}"


def _by_key(*catalogs: Catalog) -> _Table:
    table: _Table = defaultdict(dict)
    for language, texts in (each for catalog in catalogs for each in catalog.items()):
        for key, value in flatten(texts):
            table[key][language] = value
    return dict(table)


def _in_hazards(assistant: Assistant, own: _Table, runtime: _Table) -> Iterator[str]:
    keys = [key.split(".")[1:] for key in own if key.startswith("hazard.")]
    written = dict.fromkeys(key[0] for key in keys if key[1:] in (["advice"], ["phrases"]))
    texts, default = runtime | own, assistant.languages[0]
    for name in assistant.hazards:
        place = f"hazard.{name}"
        lists = [
            value
            for key, values in texts.items()
            if key.startswith(f"{place}.") and key != f"{place}.unless"
            for language, value in values.items()
            if language in assistant.languages and not isinstance(value, str)
        ]
        advice = texts.get(f"{place}.advice", {})
        if written and name not in written and not lists:
            yield f"hazards: {name}: {unknown(name, written, 'hazard')}"
        elif not isinstance(text := advice.get(default, advice.get("en")), str) or not text.strip():
            yield f"{place}: it has no safety text. Add {place}.advice to the texts in {default}."
        elif not any(lists):
            yield f"{place}: nothing would set it off. Add a list {place}.examples to the texts."
    for name in written:
        if name not in assistant.hazards:
            yield f"hazard.{name}: it is not watched for. Add it to Assistant(hazards=...), or correct its name."


def _in_own_texts(assistant: Assistant, own: _Table, runtime: _Table, has_code: bool) -> Iterator[str]:
    """Only the assistant's code knows what fills in a text that neither replaces the runtime's nor is advice."""
    own_greeting = assistant.intake is not None and type(assistant.intake).greeting is not Intake.greeting
    for key, texts in own.items():
        filled = _placeholders_of(key, runtime)
        if (filled or not has_code or key.startswith("hazard.")) and not (key == "greeting" and own_greeting):
            for language, text in texts.items():
                yield from _unfilled(f"texts.{language}.{key}", text, filled)


def _in_hooks(assistant: Assistant) -> Iterator[str]:
    for kind, registered in vars(assistant.hooks).items():
        for hook in registered if isinstance(registered, list) else [registered]:
            plain = inspect.isfunction(hook) and not hasattr(hook, "__wrapped__")
            if plain and kind not in _PLAIN_HOOKS and not inspect.iscoroutinefunction(hook):
                yield f"{kind}: define {hook.__name__} with `async def`."


def _in_configured_texts(replaced: _Table, own: _Table, runtime: _Table) -> Iterator[str]:
    for key, texts in replaced.items():
        originals = [*runtime.get(key, {}).values(), *own.get(key, {}).values()]
        is_text = {isinstance(each, str) for each in originals}
        for language, text in texts.items():
            place = f"texts.{language}.{key}"
            if is_text and isinstance(text, str) not in is_text:
                yield f"{place}: should be {'a list, in square brackets' if False in is_text else 'text, in quotes'}"
            elif originals or key.startswith("hazard."):
                yield from _unfilled(place, text, _placeholders_of(key, runtime, own))


def _in_questions(assistant: Assistant, own: _Table, runtime: _Table) -> Iterator[str]:
    """A tool's `confirm` is filled in with the tool's arguments."""
    for tool in assistant.tools.values():
        if tool.confirm is None or callable(tool.confirm):
            continue
        if isinstance(tool.confirm, str):
            texts = list(own.get(tool.confirm, runtime.get(tool.confirm, {"": tool.confirm})).values())
        else:
            texts = list(tool.confirm.values())
        for text in texts:
            given = set(tool.parameters.model_fields)
            for placeholder in _placeholders(text) or ():
                root, _, rest = placeholder.partition(".")
                record = tool.record_parameters.get(root)
                if _root(root) in given and (not (record and rest) or _has_attribute(record, _root(rest))):
                    given.add(placeholder)
            yield from _unfilled(f"the confirm of {tool.name}", text, given, exactly=True)


def _unfilled(place: str, text: object, given: set[str], *, exactly: bool = False) -> Iterator[str]:
    """If one of a value's attributes is `given`, then any may be asked for, unless `exactly` is set."""
    asked = _placeholders(text)
    if asked is None and given:  # A text that is given no values is sent as it stands.
        yield f"{place}: it has a stray brace. Write {{{{ or }}}} for a brace that is meant."
    objects = set() if exactly else {_root(each) for each in given if each != _root(each)}
    for each in sorted((asked or set()) - given):
        if _root(each) not in objects and (given or each.isidentifier()):
            usable = " and ".join(f"{{{name}}}" for name in sorted(given))
            yield f"{place}: nothing fills in {{{each}}}. Remove it{f', or use {usable}' if given else ''}."


def _placeholders_of(key: str, *tables: _Table) -> set[str]:
    texts = (text for table in tables for text in table.get(key, {}).values())
    return {each for text in texts for each in _placeholders(text) or ()}


def _placeholders(text: object) -> set[str] | None:
    """What stands between braces, such as "booking.day". None if the braces do not pair up."""
    try:
        parts = list(string.Formatter().parse(text)) if isinstance(text, str) else []
    except ValueError:
        return None
    return {name for _, name, _, _ in parts if name is not None}


def _root(placeholder: str) -> str:
    return placeholder.partition(".")[0].partition("[")[0]


def _has_attribute(record: type[Record], name: str) -> bool:
    return name in record.model_fields or hasattr(record, name)
