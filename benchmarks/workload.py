"""What every stack is given in `turns`. Peers import it too, so it needs only the standard library."""

MODEL = "gpt-6.1-terra"
INSTRUCTIONS = (
    "You answer for a repair shop on a messaging channel. Keep replies short, and use the tools for anything "
    "about a customer's orders. Ask one question at a time. Never promise a date that a tool did not give. "
    "If someone is upset, or asks for something that the tools cannot do, pass them to a colleague. "
    "Prices include tax. The shop is open from nine to six on weekdays and until noon on Saturdays. "
    "Do not give advice on repairs that involve gas or mains wiring."
)
PLAIN = "My washing machine stopped half way through a load this morning, and now the door will not open."
LOOKUP = "Could you look up my order for me, please? I would like to know if the spare part has come in."
ORDER = "waiting for a door latch"


def reply(heard, result=""):
    """Says how many of the customer's messages the model was given, and what its tool returned."""
    return (
        f"Thank you for message {heard}, we will look into it and write to you again today. {result}".strip()
    )


async def get_order(order_id: str) -> str:
    """Fetch one repair order by its id."""
    return ORDER


async def open_order(appliance: str, fault: str, urgent: bool) -> str:
    """Open a new repair order."""
    return "Opened"


async def change_order(order_id: str, field: str, value: str) -> str:
    """Change one field of an order."""
    return "Changed"


async def list_orders(status: str, limit: int) -> str:
    """List the customer's orders."""
    return "None"


async def save_contact(name: str, email: str) -> str:
    """Save the customer's contact details."""
    return "Saved"


async def ask_colleague(reason: str, priority: int) -> str:
    """Pass the conversation to a person."""
    return "Asked"


TOOLS = [get_order, open_order, change_order, list_orders, save_contact, ask_colleague]
