"""What Meta's products share: credentials, signatures, and the Graph API's checks and errors."""

import hmac

from frontdesk.testing.script import Fail
from frontdesk.testing.simulator.provider import WebhookService
from frontdesk.testing.simulator.service import Json, Rejected, length


class MetaService(WebhookService):
    app_secret = "simulated-app-secret"
    verify_token = "simulated-verify-token"
    access_token = "simulated-access-token"

    @property
    def base_url(self) -> str:
        return f"{self.url}/v26.0"

    def sign(self, body: bytes) -> dict[str, str]:
        digest = hmac.new(self.app_secret.encode(), body, "sha256").hexdigest()
        return {"Content-Type": "application/json", "X-Hub-Signature-256": f"sha256={digest}"}

    def error_body(self, fail: Fail) -> Json:
        return graph_error(fail)


def graph_error(fail: Fail) -> Json:
    code = fail.code or (2 if fail.status >= 500 else 4 if fail.status == 429 else 100)
    error = {"message": f"(#{code}) {fail.message}", "type": "OAuthException", "code": code}
    if fail.subcode:
        error["error_subcode"] = fail.subcode
    return {"error": error | {"fbtrace_id": "Asimulated"}}


def require(condition: object, message: str) -> None:
    if not condition:
        raise Rejected(400, message, 100)


def one_of(body: Json, key: str, *allowed: str) -> None:
    require(body.get(key) in allowed, f"Param {key} must be one of {{{', '.join(allowed)}}}")


def at_most(limit: int, text: str, name: str) -> None:
    require(length(text) <= limit, f"Length of param {name} must be less than or equal to {limit}")
