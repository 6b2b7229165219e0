from hypothesis import given
from hypothesis import strategies as st

from frontdesk.channels.markup import Style, length, render_html, render_markdown, split_text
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
