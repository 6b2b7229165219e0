"""Legal labels and typed section numbers, on a made-up regulation."""

import pytest

from frontdesk.knowledge.query import typed_sections

# Long enough that no paragraph is kept together with its subparagraphs.
MORE = "The harbor master keeps a record of this. " * 24
MOORING = f"""# 99 CFR § 410.7 Mooring permits.

(a) *Applying.* (1) Alpha. {MORE}

(2) *Notices*—(i) Bravo. {MORE}

(ii) *Posting.* (A) (*1*) Charlie. {MORE}

(*2*) Delta. {MORE}

(3) A permit is never refused for:

(i) Echo. {MORE}

(ii) Foxtrot. {MORE}

(h) *Fees.* (1) Golf. {MORE}

(2) Hotel. {MORE}

(i) *Appeals.* India. {MORE}

(j)(4)(ii) Juliet.

(k) *Definitions.* These terms have special meanings.

*Dinghy* means kilo. {MORE}

*Tender* means:

(1) Lima. {MORE}

(2) Mike. {MORE}

(l) November.

[12 FR 345, May 1, 1999]
"""
PATHS = {
    "alpha": "(a)(1)",
    "bravo": "(a)(2)(i)",
    "charlie": "(a)(2)(ii)(A)(1)",
    "delta": "(a)(2)(ii)(A)(2)",
    "echo": "(a)(3)(i)",
    "golf": "(h)(1)",
    "india": "(i)",
    "juliet": "(j)(4)(ii)",
    "kilo": '(k) ("Dinghy")',
    "mike": '(k) ("Tender")(2)',
    "november": "(l)",
}
GUIDE = (
    "# Harbor guide\n\n## Posting a notice (99 CFR 410.7(a)(2))\n\nPin it up.\n\n## 4.2 Boats\n\nRow them."
)


@pytest.fixture
def database_url():
    """Nothing here depends on the database, so SQLite is enough."""


async def best(library, query):
    return (await library.search("port", query))[0].passage


@pytest.mark.parametrize(
    "text", [MOORING, MOORING.replace("*", "").removeprefix("# ")], ids=["markdown", "plain"]
)
async def test_each_paragraph_is_cited_by_its_full_label(library, text):
    await library.add_document("port", "99 CFR 410.7", text)
    labels = {word: (await best(library, word)).label for word in PATHS}
    assert labels == {word: f"99 CFR 410.7{path}" for word, path in PATHS.items()}


async def test_a_list_item_keeps_the_words_that_introduce_it(library):
    await library.add_document("port", "mooring", MOORING)
    assert (await best(library, "foxtrot")).text.startswith(
        "(3) A permit is never refused for:\n\n(ii) Foxtrot."
    )


async def test_a_typed_section_comes_first_and_then_what_explains_it(library):
    await library.add_document("port", "mooring", MOORING)
    await library.add_document("port", "guide", GUIDE)
    hits = await library.search("port", "what does 410.7(a)(2)(i) say about golf fees?", limit=2)
    labels = ["99 CFR 410.7(a)(2)(i)", "Harbor guide: Posting a notice (99 CFR 410.7(a)(2))"]
    assert [(hit.passage.label, hit.relevant) for hit in hits] == [(label, True) for label in labels]
    assert (await best(library, "410.7(k) lima")).label == "99 CFR 410.7(k)"
    assert (await best(library, "§410.7 (l)(3)")).label == "99 CFR 410.7(l)"
    assert (await best(library, "section 4.2 on golf")).label == "Harbor guide: 4.2 Boats"


@pytest.mark.parametrize("query", ["is it $410.70", "a 4.2 meter boat", "within 30 days", "call 555-0100"])
def test_a_quantity_is_no_section(query):
    assert typed_sections(query) == []
