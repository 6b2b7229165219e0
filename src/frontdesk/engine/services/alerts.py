"""Messages to staff, through Apprise."""

import structlog

from frontdesk.core.draft import Alert
from frontdesk.core.errors import ConfigError
from frontdesk.core.redaction import without_secrets
from frontdesk.engine.services import digests
from frontdesk.engine.setup.deployment import Deployment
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
    deployment: Deployment,
    conversation: Conversation | None,
    alert: Alert,
    *,
    remind_at: float | None = None,
    reminder: jobs.Kind = "reminder",
) -> None:
    """A job for each of the assistant's URLs, so that one that is down repeats nothing to the others.

    Every alert comes through here. It is about to leave for someone else's service, so secrets are taken out.
    One with `remind_at` waits until then, as a job of the kind `reminder`, by which it can be cancelled.
    """
    id = conversation.id if conversation else None
    if not deployment.alert_urls:
        if remind_at is None:
            log.info("alert_has_nowhere_to_go", assistant=deployment.name, conversation=id)
        return
    title = " ".join(f"{deployment.title}: {without_secrets(alert.title)}".split())
    body = without_secrets(alert.body)
    kind: jobs.Kind = reminder if remind_at else "alert"
    at, flood = remind_at or tx.now, None
    if conversation:
        body = f"{body}\nFrom: {_who(tx, conversation)}, on {conversation.channel}".strip()
        flood = digests.flooding_source(tx, deployment, conversation, alert, at)
    for target in range(len(deployment.alert_urls)):
        data = {"assistant": deployment.name, "title": title, "body": body, "target": target}
        if id and flood:
            digests.fold(tx, flood, id, kind, data, at)
        else:
            jobs.add(tx, id, kind, data, at=at)


def _who(tx: Transaction, conversation: Conversation) -> str:
    person = people.get(tx, conversation.person_id)
    name = " ".join(without_secrets(person.name or "").split())
    return ", ".join(filter(None, (name, person.phone, person.email))) or conversation.address


def longest_body(url: str) -> int:
    """The characters that the service takes in one message. An SMS service joins up to ten texts into one."""
    from apprise import Apprise

    return max(int(Apprise(url)[0].body_maxlen), 1500)


def notify(url: str, title: str, body: str) -> bool:
    """Blocks, so call it in a thread."""
    from apprise import Apprise, NotifyFormat

    return bool(Apprise(url).notify(body=body, title=title, body_format=NotifyFormat.TEXT))
