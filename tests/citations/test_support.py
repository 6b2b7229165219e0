import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontdesk.knowledge.citations import check, missing_figures, split_sentences

SHOP = """Returns
You may return a bicycle within 30 days of delivery. The receipt must be shown at the counter.
Helmets cannot be returned. A refund takes at least 5 business days, and an exchange takes 2 days.
Repairs are paid for by the shop in the first year, as the customer is told at the counter."""


@pytest.mark.parametrize(
    "claim",
    [
        "You can return a bicycle within thirty days of delivery.",
        "The receipt has to be shown at the counter.",
        "You can't return helmets.",
        "A refund takes at least five business days.",
    ],
)
def test_a_close_paraphrase_is_supported(claim):
    assert check(claim, SHOP).verdict == "supported"


@pytest.mark.parametrize(
    "claim",
    [
        "Helmets can be returned.",
        "You may not return a bicycle within 30 days of delivery.",
        "You must return a bicycle within 30 days of delivery.",
        "The receipt may be shown at the counter.",
        "A refund takes at most 5 business days.",
        "A refund takes at least 2 business days.",
        "An exchange takes 30 days.",
        "Repairs are paid for by the customer.",
        "You may return a scratched bicycle within 30 days of delivery.",
        "Puede devolver la bicicleta dentro de treinta días.",
    ],
)
def test_a_changed_meaning_or_another_language_is_left_to_the_judge(claim):
    assert check(claim, SHOP).verdict == "uncertain"


@pytest.mark.parametrize(
    "claim",
    [
        "You may return a bicycle within 60 days.",
        "A refund takes 5 weeks.",
        "We sell excellent coffee upstairs.",
    ],
)
def test_an_invention_is_unsupported(claim):
    assert check(claim, SHOP).verdict == "unsupported"


def test_a_negation_in_an_unknown_language_is_never_supported():
    assert (
        check("Helme dürfen zurückgegeben werden.", "Helme dürfen nicht zurückgegeben werden.").verdict
        == "uncertain"
    )


def test_the_items_of_a_list_inherit_its_opening_words():
    source = "Guests must not:\n\n- smoke in the rooms\n- bring dogs\n\nBreakfast is served in the garden."
    assert check("Guests must not bring dogs.", source).verdict == "supported"
    assert check("Guests may bring dogs.", source).verdict == "uncertain"


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("It takes one hundred and eighty days.", "The limit is 180 days."),
        ("It is 2,500 dollars.", "The fee is two thousand five hundred dollars."),
        ("It costs $85,000.50.", "wage: 85000.5"),
        ("It is $1.5 million.", "The cap is $1,500,000."),
        ("Harganya 1,5 juta per bulan.", "Harga paket ini Rp1.500.000 per bulan."),
        ("Biayanya dua juta lima ratus ribu rupiah.", "Biaya untuk paket ini Rp 2.500.000."),
        ("Paket itu Rp 500rb.", "The plan is IDR 500,000."),
        ("Aléjese a treinta y cinco pies.", "Stay 35 ft away from the line."),
        ("It is 50%.", "More than fifty percent of the time."),
        ("It is valid for 1 year.", "It lasts a year."),
        ("It is due on March 5th, 2027.", "due: 2027-03-05T00:00:00"),
        ("Vence el 5 de marzo de 2027.", "It is due on 3/5/2027."),
        ("It is due on 5 Mar.", "It is due on March 5, 2027."),
        ("We close at 5 p.m.", "Open 09:00-17:00."),
        ("We close at 5:30pm.", "Buka sampai pukul 17.30."),
        ("Call (800) 555-0142.", "The number is 1-800-555-0142."),
        ("See § 12.4(b)(2).", "7 CFR 12.4(b)\n(b) Fees. (1) One. (2) Two."),
        ("See 7 CFR 12.4.", "7 CFR 12.4(b)\nFees are due."),
        ("Apply at example.org.", "Go to https://www.example.org/apply."),
        ("One of the forms is enough.", "Send either form."),
    ],
)
def test_a_figure_is_found_however_it_is_spelled(claim, source):
    assert missing_figures(claim, source) == []


@pytest.mark.parametrize(
    ("claim", "source", "missing"),
    [
        ("It takes 18 days.", "It takes 180 days.", "18"),
        ("It takes eleven days.", "It is done once, in the morning.", "11"),
        ("It takes one year.", "It takes 90 days.", "1"),
        ("It takes 20 days.", "20 CFR 12.4 says so.", "20"),
        ("It costs $30.", "It takes 30 days.", "$30"),
        ("It costs €30.", "It costs $30.", "€30"),
        ("Harganya Rp 150.000.", "Harganya Rp 1.500.000.", "Rp 150.000"),
        ("It is due March 6, 2027.", "Due 2027-03-05, or 6 days later.", "March 6, 2027"),
        ("See § 12.1.", "§ 12.10 has the rule.", "12.1"),
        ("See 12.4(c).", "7 CFR 12.4(b)\n(b) Fees are due.", "12.4(c)"),
        ("Call 1-800-555-0143.", "Call 1-800-555-0142.", "1-800-555-0143"),
        ("Pay at https://example.org/pay", "See https://example.org/help", "https://example.org/pay"),
    ],
)
def test_a_figure_that_the_source_lacks_is_named(claim, source, missing):
    assert missing_figures(claim, source) == [missing]


def test_sentences_keep_their_citations_wherever_the_model_puts_them():
    text = "U.S. law applies [1]. It costs Rp. 5.000.[2][3] Dr. Li opens Jan. 5. [1, 4]\n\n1. **Call first.** [2] OK?"
    assert [(each.text, each.cites) for each in split_sentences(text)] == [
        ("U.S. law applies.", ("1",)),
        ("It costs Rp. 5.000.", ("2", "3")),
        ("Dr. Li opens Jan. 5.", ("1", "4")),
        ("**Call first.**", ("2",)),
        ("OK?", ()),
    ]


@given(st.integers(2, 10**9), st.integers(2, 10**9), st.sampled_from(["{}", "{:,}"]))
def test_a_number_passes_only_if_it_is_the_sources(claimed, stated, spelling):
    source = f"The fee is {stated:,} dollars."
    assert check(f"The fee is ${spelling.format(stated)}.", source).verdict == "supported"
    assert (check(f"The fee is ${spelling.format(claimed)}.", source).verdict == "unsupported") == (
        claimed != stated
    )


PIECES = [
    *"12.,:()[]$§%-/ \n",
    "656",
    "May ",
    "not ",
    "one ",
    "juta",
    "mil ",
    "Rp",
    "pm",
    "fee ",
    "é",
    "İ",
    "٣",
    "ſ",
]
texts = st.one_of(st.text(max_size=60), st.lists(st.sampled_from(PIECES), max_size=25).map("".join))


@given(texts, texts)
def test_any_text_gets_a_verdict_and_holds_its_own_figures(claim, source):
    assert 0 <= check(claim, source).score <= 1
    assert missing_figures(claim, claim) == []


FAQ = """The Basic plan costs $10 a month. The Pro plan costs $30 a month and includes phone support.
Do you deliver to Bali?
No, we deliver in Java.
How much is gift wrapping?
It is $4. Parking is free only for members."""


@pytest.mark.parametrize(
    ("claim", "supported"),
    [
        ("The Pro plan includes phone support.", True),
        ("The Basic plan includes phone support.", False),
        ("The Basic plan is $10 a month, and the Pro plan is $30 a month.", True),
        ("The Basic plan is $30 a month, and the Pro plan is $10 a month.", False),
        ("We deliver in Java.", True),
        ("We deliver to Bali.", False),
        ("Gift wrapping is $4.", True),
        ("Gift wrapping is $10.", False),
        ("Parking is free for members.", False),
        ("Parking is free.", False),
    ],
)
def test_a_sources_words_cannot_be_rearranged_into_something_else(claim, supported):
    assert (check(claim, FAQ).verdict == "supported") == supported
