"""Settings that an admin changed in the console. They are stored, and lie over the configuration file's."""

from collections.abc import Mapping
from typing import Any

import structlog
from pydantic import ValidationError

from frontdesk.core.assistant import Settings
from frontdesk.engine.setup.deployment import Deployment
from frontdesk.store import facts
from frontdesk.store.transaction import Transaction

log = structlog.get_logger()


def stored(tx: Transaction, deployment: Deployment) -> dict[str, Any]:
    return facts.get(tx, _name(deployment)) or {}


def put(tx: Transaction, deployment: Deployment, overrides: Mapping[str, Any]) -> None:
    facts.put(tx, _name(deployment), overrides)


def refresh(tx: Transaction, deployment: Deployment) -> None:
    """Call it before using `deployment.settings`. That is how every process learns of a change."""
    if not deployment.assistant.settings.model_fields:
        return
    if (overrides := stored(tx, deployment)) != deployment.overrides:
        try:
            settings = applied(deployment, overrides)
        except ValidationError:  # The file or the code has changed under them. The console says so.
            log.error("overrides_ignored", assistant=deployment.name)
            settings = applied(deployment, {})
        deployment.settings, deployment.overrides = settings, overrides


def applied(deployment: Deployment, overrides: Mapping[str, Any]) -> Settings:
    type = deployment.assistant.settings
    return type.model_validate(_over(type.model_validate(deployment.config.settings), overrides))


def _over(settings: Any, overrides: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(settings)
    for name, value in overrides.items():
        nested = isinstance(value, dict) and values.get(name) is not None
        values[name] = _over(values[name], value) if nested else value
    return values


def _name(deployment: Deployment) -> str:
    return f"settings:{deployment.config.workspace}/{deployment.name}"
