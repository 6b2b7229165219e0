"""Kapso's own refusals: `{"error": words, "code": name}`. It passes Meta's on in Meta's shape."""

from frontdesk.channels import Reply, SendError
from frontdesk.channels.meta import error_code
from frontdesk.channels.whatsapp import errors as meta


def send_error(reply: Reply, api_key: str) -> SendError:
    if error_code(reply)[0] is not None:
        return meta.send_error(reply)
    words, code = words_of(reply).replace(api_key, "[key]")[:300], reply.body.get("code")
    name = f"Kapso error {reply.status}" + (f" ({code[:50]})" if isinstance(code, str) else "")
    message = f"{name}: {words}" if words else name
    match reply.status:
        case 409 if code in (None, "message_in_flight"):
            return SendError("retry", message, 1)
        case 409:  # Another app has the conversation.
            return SendError("permanent", message)
        case 422 if "24-hour window" in words:
            return SendError("closed", message)
        case 403 if "sandbox session" in words.lower():  # This one customer has not joined the sandbox.
            return SendError("permanent", message)
        case 402 | 423:  # The project is out of credit, or paused for review.
            return SendError("fault", message)
        case 404 if words:  # The number is no longer in the project.
            return SendError("fault", message)
    return SendError(reply.unexplained().kind, message, reply.retry_after)


def words_of(reply: Reply) -> str:
    match reply.body:
        case {"error": str(words)} | {"error": {"message": str(words)}}:
            return words
    return ""
