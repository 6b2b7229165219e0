"""An assistant with a five-row FAQ, and the real models."""

import pytest

from frontdesk import Assistant
from frontdesk.knowledge.embed import EmbedderUnavailable

CURFEW = "Is there a curfew tonight?"
FAQ = """question,answer
When is debris collected?,Debris is collected every Thursday.
Where can I get sandbags?,Free sandbags are at Fire Station 2.
Where is the nearest shelter?,The shelter at Lincoln High School is open day and night.
Is the tap water safe?,No. Boil it for one minute before drinking.
How do I apply for financial help?,Apply at the county office within 60 days.
"""


async def relief_desk(open_rig, languages=("en",), **options):
    rig = await open_rig(Assistant(instructions="", knowledge="relief", languages=languages), **options)
    library = await rig.desk.libraries.library()
    try:
        await library.confidence.load(multilingual=len(languages) > 1)
    except EmbedderUnavailable as error:
        pytest.skip(f"needs the local models: {error}")
    await library.add_document("relief", "relief.csv", FAQ)
    return rig
