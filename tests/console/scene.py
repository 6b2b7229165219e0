"""A workspace with something of everything in it."""

from frontdesk import Assistant, Record, Turn
from frontdesk.testing.script import Call, Fail, Script
from tests.fixtures import OPENAI, photo

PHONE = "15550100001"


class Repair(Record):
    fault: str


shop = Assistant(
    instructions="You take repair orders.",
    title="Fixit",
    hazards=["fire"],
    texts={"en": {"hazard": {"fire": {"phrases": ["on fire"], "advice": "Get out, and call 112."}}}},
)


@shop.tool
async def order(turn: Turn, fault: str) -> Repair:
    """Open a repair order."""
    return turn.records.add(Repair(fault=fault))


async def open_shop(open_rig, **options):
    def tables(sim):
        ready = sim.providers["whatsapp"].approve("ready", "en_US", "Your {{item}} is ready.")
        return {"whatsapp": {"templates": [ready]}}

    return await open_rig(shop, channel="whatsapp", channels=tables, model=OPENAI, **options)


async def fill(rig, words):
    """A conversation with `words` wherever a customer or a model can put them. Returns its path."""
    customer = rig.customer(PHONE)
    number = customer.provider
    number.names[PHONE] = words
    rig.sim.model.script = Script(Call("order", fault=words), f"**Noted:** {words}", "Thanks.", "I see.")
    await customer.say(words)
    document = number.file(b"<script>alert(1)</script>", "text/html") | {"filename": words}
    await customer.send(
        number.photo(PHONE, photo(), words),
        number.voice(PHONE, b"OggS"),
        number.message(PHONE, "document", document),
        number.message(PHONE, "location", {"latitude": 29.7, "longitude": -95.4, "name": words}),
    )
    await rig.wait(15)
    number.faults.add(Fail(400, 131026))
    await customer.send(number.text(PHONE, "This one", context={"id": customer.received[0].id}))
    await rig.wait(15)
    return await path_of(rig, PHONE)


async def path_of(rig, address):
    return f"/console/conversations/{(await rig.conversation(address)).id}"
