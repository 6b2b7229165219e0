"""Assistants that use knowledge through the public API."""

from pydantic import BaseModel

from frontdesk import Assistant, Knowledge, Lookup, Source, Turn

shop = Assistant(instructions="You answer questions for Rosa's bicycle shop.", knowledge="shop")
without_knowledge = Assistant(instructions=shop.instructions)


class Sale(BaseModel):
    reply: str
    interested: bool


seller = Assistant(instructions="You sell bicycles.", languages=("id", "en"), knowledge="shop", output=Sale)

clerk = Assistant(
    instructions="You answer questions about permits.",
    knowledge=Knowledge("shop", must_cite=True, web_domains=["gov"], see_also=2),
)

PERMITS = [
    Source("Acme Tools", "The permit expires on 2027-03-05."),
    Source("Birch Bakery", "The permit expires on 2027-06-30."),
]


@clerk.look_ahead
async def hint(turn: Turn) -> Lookup:
    return Lookup(PERMITS) if "my permits" in turn.text else Lookup()


@clerk.tool
async def find_permit(turn: Turn, name: str) -> list[Source]:
    """Find a permit by its holder."""
    return [each for each in PERMITS if name in each.label]


@clerk.tool
async def count_permits(turn: Turn) -> str:
    """Count their permits."""
    return "You have 2 permits."
