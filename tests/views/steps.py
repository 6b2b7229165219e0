from frontdesk.assistants.damage.report import Report
from frontdesk.core.events import Sender
from frontdesk.core.staging import Records
from frontdesk.engine.inbound import arrivals
from frontdesk.store import records
from tests.databases import store_changes

REPORTS = "/console/records/assistant/Report"
CASES = "/my/assistant/Case"
MARKUP = "=1+1 \"'><x-evil onload=alert(1)></x-evil>"


async def give(rig, record, address=None):
    """Store a record for a customer of the Page. Returns it as stored."""
    desk, address = rig.desk, address or record.id
    line = desk.lines["page"]
    conversation = await desk.store.write(
        arrivals.conversation_with, line, Sender((f"test:{address}",), address)
    )
    scope = line.deployment.scope(conversation.person_id)
    staged = Records(
        records.Reader(desk.store, scope), scope.owner, line.deployment.local_time(rig.clock.now())
    )
    record = staged.add(record)
    await desk.store.write(store_changes, scope, staged.changes.values(), "test")
    rig.clock.advance(1)
    return record


def report(address, **details):
    return Report(**{"address": address, "status": "completed", "residence_type": "house", **details})


def listed(answer):
    return [next(link.stripped_strings) for link in answer.page.select(".records a")]


def filled(answer, action):
    """What a browser would post from the page's form, untouched."""
    values = {}
    for tag in answer.page.select_one(f"form[action$='{action}']").select("[name]"):
        if tag.name == "select":
            chosen = tag.select_one("[selected]") or tag.option
            value = chosen.get("value", "")
        elif tag.get("type") == "checkbox" and not tag.has_attr("checked"):
            continue
        else:
            value = (
                tag.text if tag.name == "textarea" else tag.get("value", "on" * (tag["type"] == "checkbox"))
            )
        values.setdefault(tag["name"], []).append(value)
    return values


async def submit(client, page, action, **changes):
    """Post one of a page's forms with some fields changed."""
    values = filled(page, action) | {name: [value] for name, value in changes.items()}
    path = page.page.select_one(f"form[action$='{action}']")["action"]
    return await client.ask("POST", path, data=[(name, each) for name in values for each in values[name]])
