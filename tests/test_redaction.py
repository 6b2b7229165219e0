import pytest
from hypothesis import given
from hypothesis import strategies as st

from frontdesk import without_secrets


@pytest.mark.parametrize(
    "marked",
    [
        "I smell gas, my SSN is <219-09-9999>",
        "<219 09 9999> is my social",
        "<219.09.9999>",
        "<219–09–9999>",
        "SSN<219-09-9999>",
        "here it is <219099999>, hurry",
        "<ss# 219-099999>",
        "mi <seguro social es 219 099 999>",
        "call 713-555-0142 <219-09-9999>",
        "call me, ssn <219099999>",
        "+1 713 555 0142 <219-09-9999>",
        "<4111 1111 1111 1111> exp 12/29 <cvv 123>",
        "<4111-1111-1111-1111>, 12 Oak St",
        "713-555-0142 <4111 1111 1111 1111>",
        "Houston 77002 <4111111111111111>",
        "amex <3782 822463 10005> or <378282246310005>",
        "routing <021000021> <account at Chase 12345678>",
        "<account number 7135550142>",
        "<GB82 WEST 1234 5698 7654 32> and <DE89370400440532013000>",
        "my number is <A123456789>",
        "<passport no. C03005988>",
        "NIK <3174012501900001>, WA 081234567890",
        "my <PIN is 4821>",
        "my <password is hunter2> and the <contraseña: perro>",
    ],
)
def test_a_secret_is_removed_and_nothing_else(marked):
    parts = marked.replace(">", "<").split("<")
    assert without_secrets("".join(parts)) == "[removed]".join(parts[::2])


@pytest.mark.parametrize(
    "text",
    [
        "call (713) 555-0142, 713.555.0142, 7135550142 or 1-713-555-0142",
        "+34 912 34 5678, +6281234567890, 6281234567890, 0812-3456-7890, +52 1 55 1234 5678",
        "llámame al 612345678",
        "12345 Katy Fwy Apt 1204, Houston, TX 77079-1234",
        "Houston TX 770791234, zip code 770791234",
        "77079-1234 713-555-0142",
        "713-555-0142 832-555-0199",
        "we are at 29.760427123, -95.369803456789012",
        "near the Social Security office, 713-555-0142",
        "I lost my card, 12345 Main St, 77079-1234",
        "no access to my account so call 7135550142",
        "the gate pin is 4821 and the door code is 1234",
        "lost my card at 12345 6 Mile Rd, dropped a pin 123.4567",
        "my password is not working",
        "since 2027-01-04 10:30, 01-04-2027",
        "budget 150000000 or Rp 125500500 or Rp 150.000.000",
    ],
)
def test_what_a_responder_needs_stays(text):
    assert without_secrets(text) == text


def digits(count):
    return st.text("123456789", min_size=count, max_size=count)


@given(
    st.tuples(digits(3), digits(2), digits(4)) | st.tuples(*[digits(4)] * 4),
    st.sampled_from(["", " ", "-", "."]),
)
def test_any_social_security_or_card_number_goes_and_the_address_stays(groups, between):
    said = "gas at 4410 Elm St, TX 77002-1234. {} and my phone is 713-555-0142"
    assert without_secrets(said.format(between.join(groups))) == said.format("[removed]")
