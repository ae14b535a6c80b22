"""A JSON POST, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import time
from http.client import HTTPException
from urllib import request
from urllib.error import URLError
from urllib.parse import unquote_to_bytes

from monitor.core.errors import InputError
from monitor.notify.base import TIMEOUT, Refused, http_failure, network_failure, split_url
from monitor.notify.notification import Notification
from monitor.notify.settings import WebhookTarget, reveal


class WebhookSender:
    def __init__(self, target: WebhookTarget) -> None:
        parts = split_url(reveal(target.url), "https", "http")
        login, _, host = parts.netloc.rpartition("@")
        self._url = parts._replace(netloc=host).geturl()
        self._key = _signing_key(reveal(target.secret))
        self._headers = {"Content-Type": "application/json", "User-Agent": "proactive-monitor"}
        if login:
            self._headers["Authorization"] = f"Basic {_base64(unquote_to_bytes(login))}"
        # No handler for redirects: following one would drop the body, or give it to another host.
        self._opener = request.OpenerDirector()
        for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
            self._opener.add_handler(handler)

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
        post = request.Request(self._url, body, self._headers | signed)
        try:
            with self._opener.open(post, timeout=TIMEOUT) as response:
                status = response.status
        except (OSError, HTTPException) as error:
            raise network_failure(error.reason if isinstance(error, URLError) else error) from None
        if not 200 <= status < 300:
            raise http_failure(status)


def _signing_key(secret: str) -> bytes:
    if not secret.startswith("whsec_"):
        return secret.encode(errors="surrogateescape")
    try:
        return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        raise InputError("a secret that begins with whsec_ must go on in base64") from None


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
