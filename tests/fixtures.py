"""Things that several test modules need."""

import io

from PIL import Image

OPENAI = "openai:gpt-6.1-terra"
GEMINI = "google:gemini-3.5-flash-lite"
LOCAL = "openai-chat:llama3"

GPS = 0x8825


def photo(colour="teal"):
    """A JPEG that says where it was taken."""
    exif = Image.Exif()
    exif[GPS] = {1: "N", 2: (29.0, 45.0, 0.0), 3: "W", 4: (95.0, 22.0, 0.0)}
    output = io.BytesIO()
    Image.new("RGB", (320, 240), colour).save(output, "JPEG", exif=exif)
    return output.getvalue()


def typed_by_staff(customer, text):
    """The echo of a reply from the provider's own app, too long after the customer's message to be automatic."""
    return customer.provider.staff_reply(customer.id, text, at=customer.rig.clock.now() + 30)
