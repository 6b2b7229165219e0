"""Data is stored under the names in the configuration. This finds what a changed name has hidden, and moves it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from shlex import join

from frontdesk.config import Config
from frontdesk.core.errors import FrontdeskError
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store import audit, renaming
from frontdesk.store.knowledge import Namespace
from frontdesk.store.records import Scope
from frontdesk.store.transaction import Transaction

_TERMINAL = "terminal"
"""The channel of `frontdesk chat`, which is in no configuration."""


def hidden_data(tx: Transaction, config: Config) -> list[str]:
    """A notice for each stored name that the configuration does not have, with the command that moves its data."""
    routes = {
        route: n for route, n in renaming.conversations_by_route(tx).items() if route.channel != _TERMINAL
    }
    conversations, kept = Counter[Scope](), renaming.records_by_scope(tx)
    for route, n in routes.items():
        conversations[Scope(route.workspace, route.assistant)] += n
    scopes = sorted(conversations | kept, key=repr)

    def notices() -> Iterator[str]:
        for scope in scopes:
            name, what = (
                scope.assistant,
                f"Conversations: {conversations[scope]:,}. Records: {kept[scope]:,}.",
            )
            if name not in config.assistants:
                channels = [config.channels.get(route.channel) for route in routes if route.assistant == name]
                new = next((channel.assistant for channel in channels if channel), "NEW")
                yield _notice(
                    f"The assistant {name!r} is not in the configuration", what, "assistant", name, new
                )
            elif (new := config.assistants[name].workspace) != scope.workspace:
                why = f"The assistant {name!r} has left the workspace {scope.workspace!r}"
                yield _notice(why, what, "workspace", scope.workspace, new)
        for name in sorted({route.channel for route in routes} - config.channels.keys()):
            what = f"Conversations: {sum(n for route, n in routes.items() if route.channel == name):,}."
            yield _notice(f"The channel {name!r} is not in the configuration", what, "channel", name, "NEW")
        accounted_for = {each.workspace for each in config.assistants.values()} | {
            each.workspace for each in scopes
        }
        for name in sorted(renaming.other_workspaces(tx) - accounted_for):
            why = f"No assistant is in the workspace {name!r}"
            yield _notice(why, "It has accounts or knowledge.", "workspace", name, "NEW")

    return list(notices())


def _notice(why: str, what: str, kind: str, old: str, new: str) -> str:
    command = join(["frontdesk", "rename", kind, old, new])
    return f"{why}, and its data is not in use. {what} To move it, stop the server and run: {command}"


def rename_channel(tx: Transaction, config: Config, old: str, new: str) -> str:
    _check_names("channel", config.channels, old, new)
    routes = {route: n for route, n in renaming.conversations_by_route(tx).items() if route.channel == old}
    if not routes:
        raise FrontdeskError(f"No conversation is stored under the channel {old!r}.")
    renaming.rename_channel(tx, old, new)
    for workspace in {route.workspace for route in routes}:
        audit.add(tx, workspace, audit.COMMAND_LINE, "renamed", f"the channel {old} to {new}")
    return f"Moved to the channel {new!r}. Conversations: {sum(routes.values()):,}."


def rename_assistant(tx: Transaction, deployments: Mapping[str, Deployment], old: str, new: str) -> str:
    _check_names("assistant", deployments, old, new)
    scopes = {scope for scope in _stored(tx) if scope.assistant == old}
    if not scopes:
        raise FrontdeskError(f"No conversation or record is stored under the assistant {old!r}.")
    moved, workspaces = _counted(tx, scopes), {scope.workspace for scope in scopes}
    renaming.rename_assistant(tx, workspaces, old, new)
    for workspace in workspaces:
        # With a `knowledge_folder` and no `knowledge`, the namespace is named after the assistant.
        if _namespace(deployments[new]) == new:
            used = any(_namespace(each) == old for each in deployments.values())
            renaming.move_knowledge(tx, Namespace(workspace, old), Namespace(workspace, new), copy=used)
        audit.add(tx, workspace, audit.COMMAND_LINE, "renamed", f"the assistant {old} to {new}")
    return f"Moved to the assistant {new!r}. {moved}"


def rename_workspace(tx: Transaction, deployments: Mapping[str, Deployment], old: str, new: str) -> str:
    """Moves the assistants that the configuration puts in `new`, and everything else if no other is left in `old`."""
    arrived = {name for name, each in deployments.items() if each.config.workspace == new}
    if old == new or not arrived:
        raise FrontdeskError(
            f"First put an assistant from {old!r} in the workspace {new!r}, in the configuration."
        )
    stored = {scope.assistant for scope in _stored(tx) if scope.workspace == old}
    staying = [
        each
        for name, each in deployments.items()
        if name not in arrived and (name in stored or each.config.workspace == old)
    ]
    leaving = stored & arrived if staying else stored
    if not leaving and (staying or old not in renaming.other_workspaces(tx)):
        raise FrontdeskError(f"Nothing that belongs in {new!r} is stored under the workspace {old!r}.")
    moved = _counted(tx, {Scope(old, name) for name in leaving})
    renaming.move_assistants(tx, leaving | (set() if staying else arrived), old, new)
    if staying:
        for name in filter(None, {_namespace(deployments[each]) for each in leaving}):
            used = any(_namespace(each) == name for each in staying)
            renaming.move_knowledge(tx, Namespace(old, name), Namespace(new, name), copy=used)
        moved += f" Staff accounts and the audit trail stay in {old!r}, which other assistants use."
    else:
        renaming.move_the_rest(tx, old, new)
    audit.add(tx, new, audit.COMMAND_LINE, "moved", f"data from the workspace {old}")
    return f"Moved to the workspace {new!r}. {moved}"


def _check_names(kind: str, configured: Mapping[str, object], old: str, new: str) -> None:
    if new not in configured:
        known = ", ".join(configured) or "none"
        raise FrontdeskError(f"Rename the {kind} to {new!r} in the configuration first. It has: {known}.")
    if old in configured:
        raise FrontdeskError(f"The configuration still has the {kind} {old!r}, so its data is in use.")


def _stored(tx: Transaction) -> set[Scope]:
    talked = {Scope(route.workspace, route.assistant) for route in renaming.conversations_by_route(tx)}
    return talked | renaming.records_by_scope(tx).keys()


def _counted(tx: Transaction, scopes: set[Scope]) -> str:
    routes, kept = renaming.conversations_by_route(tx), renaming.records_by_scope(tx)
    conversations = sum(n for route, n in routes.items() if Scope(route.workspace, route.assistant) in scopes)
    return f"Conversations: {conversations:,}. Records: {sum(kept[scope] for scope in scopes):,}."


def _namespace(deployment: Deployment) -> str | None:
    return deployment.knowledge.namespace if deployment.knowledge else None
