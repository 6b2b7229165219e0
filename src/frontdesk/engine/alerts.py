"""Messages to staff, through Apprise."""

import structlog

from frontdesk.core.draft import Alert
from frontdesk.core.errors import ConfigError
from frontdesk.engine.deployment import Deployment, Line
from frontdesk.store import jobs, people
from frontdesk.store.conversations import Conversation
from frontdesk.store.transaction import Transaction

log = structlog.get_logger()


def check_urls(deployment: Deployment) -> None:
    """A mistyped URL should stop the start, not lose the first alert."""
    for number, url in enumerate(deployment.alert_urls, 1):
        from apprise import Apprise

        if not Apprise().add(url.get_secret_value()):
            raise ConfigError(
                f"alerts: URL {number} for {deployment.name} is not one that Apprise understands. "
                "Write it as https://github.com/caronc/apprise shows for your service."
            )


def queue(
    tx: Transaction,
    line: Line,
    conversation: Conversation,
    alert: Alert,
    *,
    remind_at: float | None = None,
    kind: jobs.Kind = "reminder",
) -> None:
    """A job for each of the assistant's URLs, so that one that is down repeats nothing to the others."""
    deployment = line.deployment
    if not deployment.alert_urls:
        if remind_at is None:
            log.info("alert_has_nowhere_to_go", assistant=deployment.name, conversation=conversation.id)
        return
    person = people.get(tx, conversation.person_id)
    who = ", ".join(filter(None, (person.name, person.phone, person.email))) or conversation.address
    data = {
        "title": " ".join(f"{deployment.title}: {alert.title}".split()),
        "body": f"{alert.body}\nFrom: {who}, on {line.channel.name}".strip(),
    }
    for target in range(len(deployment.alert_urls)):
        jobs.add(
            tx,
            conversation.id,
            kind if remind_at else "alert",
            {**data, "target": target},
            at=remind_at,
        )


def notify(url: str, title: str, body: str) -> bool:
    """Blocks, so call it in a thread."""
    from apprise import Apprise, NotifyFormat

    return bool(Apprise(url).notify(body=body, title=title, body_format=NotifyFormat.TEXT))
