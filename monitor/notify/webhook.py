"""A JSON POST, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import ssl
import time
from collections.abc import Mapping

import httpx2

from monitor.core.errors import InputError
from monitor.models.endpoint import quieten_transport_logs
from monitor.notify.base import TIMEOUT, Refused, Undelivered, http_failure, split_url
from monitor.notify.notification import Notification
from monitor.notify.settings import WebhookTarget, reveal


class HttpAddress:
    """Redirects are not followed: that would drop the body, or give it to another host."""

    def __init__(self, url: str) -> None:
        quieten_transport_logs()
        self._url = split_url(url, "https", "http").geturl()
        headers = {"User-Agent": "proactive-monitor", "Connection": "close"}
        self._client = httpx2.Client(headers=headers, timeout=TIMEOUT, verify=ssl.create_default_context())

    def request(self, method: str, body: bytes | None = None, headers: Mapping[str, str] = {}) -> None:
        """Blocks, and raises Undelivered. The reply's body is not read."""
        try:
            with self._client.stream(method, self._url, content=body, headers=headers) as response:
                if not response.is_success:
                    raise http_failure(response.status_code)
        except httpx2.TimeoutException:
            raise Undelivered(f"no answer in {TIMEOUT:g} s") from None
        except httpx2.TransportError as error:
            raise Undelivered(_network_failure(error)) from None


class WebhookSender:
    def __init__(self, target: WebhookTarget) -> None:
        self._address = HttpAddress(reveal(target.url))
        self._key = _signing_key(reveal(target.secret))

    def send(self, message: Notification) -> None:
        if message.picture:
            try:
                return self._post(
                    message.delivery_id, message.payload() | {"picture": _base64(message.picture)}
                )
            except Refused:
                pass  # Perhaps for its size. The words matter more.
        return self._post(message.delivery_id, message.payload())

    def close(self) -> None:
        """Nothing stays open between messages."""

    def _post(self, id_: str, payload: object) -> None:
        body, now = json.dumps(payload).encode(), str(int(time.time()))
        signature = _base64(hmac.digest(self._key, f"{id_}.{now}.".encode() + body, "sha256"))
        signed = {"Webhook-Id": id_, "Webhook-Timestamp": now, "Webhook-Signature": f"v1,{signature}"}
        self._address.request("POST", body, {"Content-Type": "application/json", **signed})


def _network_failure(error: BaseException) -> str:
    """In the system's own words, since the library's may quote the URL."""
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    if not isinstance(error, OSError) and (cause := error.__cause__ or error.__context__):
        return _network_failure(cause)
    return getattr(error, "strerror", None) or f"the connection failed ({type(error).__name__})"


def _signing_key(secret: str) -> bytes:
    if not secret.startswith("whsec_"):
        return secret.encode(errors="surrogateescape")
    try:
        return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        raise InputError("a secret that begins with whsec_ must go on in base64") from None


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
