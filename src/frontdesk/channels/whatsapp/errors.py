"""What WhatsApp's error codes mean for a send. They come in the reply, or later in a status."""

from frontdesk.channels import Refusal, Reply, SendError
from frontdesk.channels.meta import error_code

_PAIR_RATE = 131056
_NO_SUCH_OBJECT = 100, 33
_MEANINGS: list[tuple[Refusal, str, set[int]]] = [
    ("retry", "too many messages for now", {4, 17, 32, 613, 80007, 130429, _PAIR_RATE}),
    ("retry", "WhatsApp is having trouble", {1, 2, 131000, 131016, 131057, 133004}),
    ("closed", "the 24-hour window has closed", {131047}),
    ("fault", "the access token is wrong or has expired", {0, 102, 190}),
    ("fault", "the token lacks a permission", {3, 10, *range(200, 300), 131005}),
    ("fault", "Meta has restricted the account", {368, 131031, 130497, 131048}),
    ("fault", "the account's payment method needs attention", {131042}),
    ("fault", "the number is not registered with the Cloud API", {131045, 133010}),
    ("fault", "the number's display name has not been approved", {131037}),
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
    code, subcode = error_code(reply)
    if code is None:
        return reply.unexplained()
    if (code, subcode) == _NO_SUCH_OBJECT:
        return SendError("fault", "WhatsApp error 100/33: the token has no access to this phone_number_id")
    if code == _PAIR_RATE:
        return SendError(*classify(code), wait=1, growth=4)
    return SendError(*classify(code), reply.retry_after)


def is_missing(reply: Reply) -> bool:
    """Whether the id that was asked for names nothing."""
    return reply.status == 404 or error_code(reply) == _NO_SUCH_OBJECT
