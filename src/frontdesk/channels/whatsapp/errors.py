"""What WhatsApp's error codes mean for a send. They come in the reply, or later in a status."""

from frontdesk.channels import Refusal, Reply, SendError
from frontdesk.channels.meta import error_code

_PAIR_RATE = 131056
_MEANINGS: list[tuple[Refusal, str, set[int]]] = [
    ("retry", "too many messages for now", {4, 80007, 130429, _PAIR_RATE}),
    ("retry", "WhatsApp is having trouble", {1, 2, 131000, 131016, 131057}),
    ("closed", "the 24-hour window has closed", {131047}),
    ("fault", "the access token is wrong or has expired", {0, 190}),
    ("fault", "the token lacks a permission", {3, 10, *range(200, 300), 131005}),
    ("fault", "Meta has restricted the account", {368, 131031, 130497, 131048}),
    ("fault", "the account's payment method needs attention", {131042}),
    ("permanent", "this person cannot be reached", {131021, 131026}),
    ("permanent", "a test number can write only to its listed recipients", {131030}),
    ("permanent", "Meta withheld it as marketing", {131049, 131050, 130472}),
    ("permanent", "the template is not approved as it is configured", set(range(132000, 132017))),
]


def classify(code: int) -> tuple[Refusal, str]:
    for refusal, meaning, codes in _MEANINGS:
        if code in codes:
            return refusal, f"WhatsApp error {code}: {meaning}"
    return "permanent", f"WhatsApp error {code}"


def send_error(reply: Reply) -> SendError:
    if reply.status == 409:  # Kapso has another message in flight in this conversation.
        return SendError("retry", "HTTP 409", 1)
    code, _ = error_code(reply)
    if code is None:
        return reply.unexplained()
    if code == _PAIR_RATE:
        return SendError(*classify(code), wait=1, growth=4)
    return SendError(*classify(code), reply.retry_after)
