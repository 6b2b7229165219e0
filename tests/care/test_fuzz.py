"""A short, seeded fuzz run. `FUZZ=50 pytest tests/care/test_fuzz.py` runs fifty times as much."""

import asyncio
import copy
import json
import os
import random
import re
from contextlib import suppress
from html.parser import HTMLParser

import aiohttp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from frontdesk import FrontdeskError
from frontdesk.assistants.perm.sheets import read_cases
from frontdesk.channels.markup import render_html, render_markdown
from frontdesk.knowledge.convert import convert
from frontdesk.store.images import UnreadableImage, identify
from tests.care import oversized
from tests.engine import rosa
from tests.fixtures import photo

TIMES = int(os.environ.get("FUZZ", 1))
ODD = [
    None,
    True,
    -1,
    0,
    2**70,
    1e308,
    float("nan"),
    "",
    "\0",
    "\ud83d",
    "9" * 5000,
    "-1",
    [],
    {},
    [None],
    [[]],
]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutated(payload, chance):
    for _ in range(chance.randint(1, 2)):
        if found := list(places(payload)):
            holder, key = chance.choice(found)
            if chance.random() < 0.15:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(chance.choice([*ODD, chance.randbytes(3000).hex()]))
    return payload


@pytest.mark.parametrize("channel", ["messenger", "whatsapp", "kapso", "telegram"])
async def test_a_signed_webhook_is_taken_whatever_its_fields_hold(open_rig, database_url, channel):
    rig = await open_rig(rosa.assistant, channel=channel, database_url=database_url, quiet_seconds=30)
    provider, chance, ana = rig.customer().provider, random.Random(channel), "15550100001"
    kinds = [
        lambda: provider.text(ana, "hello"),
        lambda: provider.tap(ana, "Yes", "yes"),
        lambda: provider.pin(ana, 29.7, -95.8),
        lambda: provider.photo(ana, b"", "look"),
    ]
    if channel != "telegram":
        kinds.append(lambda: provider.staff_reply(ana, "hello"))
    if channel != "messenger":
        kinds.append(lambda: provider.edit(ana, provider.text(ana, "a"), "b"))
    rig.desk.routes.clear()  # Nothing is answered or downloaded: the addresses are nonsense.

    async with aiohttp.ClientSession() as http:
        for _ in range(60 * TIMES):
            body = json.dumps(mutated(json.loads(provider.body(chance.choice(kinds)())), chance)).encode()
            headers = {name: value for name, value in provider.sign(body).items() if value.isprintable()}
            async with http.post(provider.webhook_url, data=body, headers=headers) as response:
                assert response.status == 200, body[:1500]


async def test_an_id_too_long_to_index_does_not_cost_the_rest_of_its_batch(open_rig, database_url):
    rig = await open_rig(rosa.assistant, database_url=database_url)
    ana = rig.customer("ana")
    assert await ana.send(
        ana.provider.text(random.Random(0).randbytes(3000).hex(), "hello"), ana.provider.text("ana", "hello")
    )


PIECES = [
    *"*_`[]()<>!#|-\\&\"' \n\t\0",
    *(
        "\n\n",
        "```",
        "> ",
        "1. ",
        "| a | b |\n|-|-|\n",
        "<script>",
        "<img src=x onerror=y>",
        "&#60;",
        "word",
        "🌧️",
    ),
    *(
        "](javascript:x)",
        "](data:text/html,x)",
        '](https://example.org "a\\"b")',
        "<https://example.org>",
        "]: x",
    ),
]
SAFE_TAG = re.compile(r"p|[bh]r|a|em|s|strong|code|pre|blockquote|[uo]l|li|t(able|head|body|[rhd])|h[1-6]")


class Page(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert SAFE_TAG.fullmatch(tag)
        for name, value in attributes:
            assert not name.startswith("on")
            assert name != "href" or not value.lower().startswith(("javascript:", "data:", "vbscript:"))


@settings(max_examples=150 * TIMES)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from([1, 1, 1, 60]))
def test_any_markdown_renders_and_no_script_reaches_a_page(text, repeats):
    Page().feed(render_html(text * repeats))
    assert "\0" not in render_markdown(text * repeats)


CASES = 'Employer,Job title,PWD expiration,Notes\nAcme,Engineer,06/30/2027,"a, b"\nBolt,Analyst,2027-01-31,\n'
SAMPLES = {
    ".md": b"---\ntitle: Shop\nas_of: 2026-01-31\n---\n# Hours\n\n- open\n\n| a | b |\n|-|-|\n| 1 | 2 |\n",
    ".html": b"<title>Shop</title><h1>Hours</h1><table><tr><td colspan=2>a</td></tr></table><ol start=2><li>b</ol>",
    ".csv": CASES.encode(),
    ".json": b'[{"employerName": "Acme", "positionTitle": "Engineer", "pwdExpirationDate": "2027-06-30", "a": [1.5]}]',
    ".jsonl": b'{"id": 1, "text": "Open daily", "title": "Hours", "url": "https://example.org"}\n',
    ".jpg": photo(),
    ".xlsx": oversized.xlsx(oversized.cell("A", 1), oversized.cell("B", 2)),
    ".docx": oversized.docx("<w:p><w:r><w:t>Open daily</w:t></w:r></w:p>"),
    ".pdf": oversized.pdf(2),
}


def read_photo(data):
    return asyncio.run(identify(data))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_damaged_file_is_read_or_refused_with_a_reason(suffix):
    chance = random.Random(suffix)
    readers = {".json": [read_cases], ".csv": [read_cases], ".xlsx": [read_cases], ".jpg": [read_photo]}
    for _ in range((2 if suffix in (".xlsx", ".docx", ".pdf") else 100) * TIMES):
        data = bytearray(SAMPLES[suffix])
        for _ in range(chance.randint(1, 4)):
            at, source = chance.randrange(len(data)), chance.randrange(len(data))
            data[at : at + chance.randint(0, 3)] = chance.choice(
                [chance.randbytes(1), data[source : source + 4]]
            )
        for read in (*readers.get(suffix, ()), lambda data: convert(data, suffix)):
            with suppress(FrontdeskError, UnreadableImage):
                read(bytes(data))
