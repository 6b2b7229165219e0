import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontdesk.channels import Outgoing
from frontdesk.channels.markup import Style, length, render_html, render_markdown, split_text
from frontdesk.channels.telegram import render as for_telegram
from frontdesk.channels.whatsapp.number import render as for_whatsapp
from frontdesk.core.texts import escape

REPLY = """\
# Hours

We are **open** _daily_. See [the map](https://example.org/a_b_c) or <https://example.org>.

| Day | Opens |
| --- | --- |
| Mon | 9 |

1. Come
   - early
2. `Sit`
"""


def test_markdown_becomes_plain_text():
    assert render_markdown(REPLY) == (
        "Hours\n\nWe are open daily. See the map: https://example.org/a_b_c or https://example.org.\n\n"
        "• Day: Mon, Opens: 9\n\n1. Come\n  • early\n2. Sit"
    )


def test_a_channel_can_have_its_own_markup():
    assert render_markdown("# A\n\n**b** *c*", Style(bold="*{}*", italic="_{}_")) == "*A*\n\n*b* _c_"


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("Pay at **https://example.org/pay**", "Pay at https://example.org/pay"),
        ("**Pay at example.org/pay today**", "*Pay at* example.org/pay *today*"),
        ("_[Pay](https://example.org/pay)_", "_Pay:_ https://example.org/pay"),
        ("[**https://example.org**](https://example.org)", "https://example.org"),
        (
            "~~ana@example.org~~ `https://example.org` <bo@example.org>",
            "ana@example.org https://example.org bo@example.org",
        ),
        ("[Pay](https://example.org/a)**now**", "Pay: https://example.org/a *now*"),
        ("点击[支付](https://example.org/a)即可", "点击支付: https://example.org/a 即可"),
        ("## **Hours**", "*Hours*"),
        ("## Open **late** _today_", "*Open late _today_*"),
        ("**One\ntwo**", "*One*\n*two*"),
        ("**20*30*40 cm**", "20*30*40 cm"),
        ("**5**kg, or **6** kg", "5kg, or *6* kg"),
    ],
)
def test_whatsapps_marks_do_not_damage_what_they_wrap(markdown, shown):
    assert for_whatsapp(Outgoing(markdown))[0]["text"]["body"] == shown


@pytest.mark.parametrize(
    "text",
    [
        "The box is 20*30*40 cm.",
        "It is 20cm*30cm*40cm, or w*h*d.",
        "(2+3)*4 is not 5*(6+7), and 2**3 is not 3**2.",
        "Dial *123*4*5# or *555*#.",
        "See https://example.org/_next_/__init__.py?q=*a*b",
    ],
)
def test_signs_and_links_stay_as_written_on_every_channel(text):
    assert render_markdown(text) == text
    assert render_html(text) == f"<p>{text}</p>\n"
    assert for_whatsapp(Outgoing(text))[0]["text"]["body"] == text
    assert for_telegram(Outgoing(text))[0]["text"] == text


def test_emphasis_still_works_beside_them():
    html = render_html("**https://example.org/a_b**. *2*3* **$5**/kg 这是**重点**内容")
    assert html == (
        "<p><strong>https://example.org/a_b</strong>. <em>2*3</em> <strong>$5</strong>/kg "
        "这是<strong>重点</strong>内容</p>\n"
    )


def test_a_page_gets_no_html_scripts_or_images_from_a_model():
    html = render_html("<script>x</script> [a](javascript:alert(1)) ![b](https://example.org/?secret)")
    assert not any(tag in html for tag in ("<script", "<img", 'href="javascript'))


@given(
    st.lists(
        st.text("ab1 .)*_`[]()<>&#-+=~|!\\:/;", min_size=1, max_size=12).map(str.strip).filter(bool),
        max_size=3,
    )
)
def test_escaped_text_reads_as_it_was_written(lines):
    assert render_markdown(escape("\n".join(lines))) == "\n".join(lines)


@given(
    st.lists(st.sampled_from(["word ", "end. ", "\n", "\n\n", "🌧️🌧️ ", "https://example.org/a/long/path "])),
    st.integers(35, 80),
)
def test_splitting_keeps_every_word_whole_and_in_order(pieces, limit):
    parts = split_text("".join(pieces), limit)
    assert all(0 < length(part) <= limit for part in parts)
    assert " ".join(parts).split() == "".join(pieces).split()


def test_a_word_longer_than_the_limit_is_cut_between_characters():
    assert split_text("😀" * 5, 5) == ["😀😀", "😀😀", "😀"]
