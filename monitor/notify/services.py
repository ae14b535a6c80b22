"""ntfy, Telegram, Slack, e-mail and the rest, through Apprise."""

import logging
import re
from collections.abc import Mapping

import apprise
from apprise.attachment.memory import AttachMemory

from monitor.core.errors import InputError
from monitor.notify.base import Undelivered, http_failure
from monitor.notify.notification import Notification
from monitor.notify.settings import AppriseTarget, reveal

_TYPES = {
    "advisory": apprise.NotifyType.INFO,
    "warning": apprise.NotifyType.WARNING,
    "critical": apprise.NotifyType.FAILURE,
    "recovered": apprise.NotifyType.SUCCESS,
}
# The priority at which a service gets past a phone's quiet hours. A priority in the URL wins.
_URGENT = {"ntfy": "max", "ntfys": "max", "pover": "high", "gotify": "high", "gotifys": "high"}
# And the one at which it makes no sound, for the end of a trouble.
_QUIET = {"ntfy": "low", "ntfys": "low", "pover": "moderate", "gotify": "moderate", "gotifys": "moderate"}


def _service(url: str, priorities: Mapping[str, str] = {}) -> apprise.Apprise:
    priority = priorities.get(url.partition("://")[0].lower())
    if priority and not re.search(r"[?&]priority=", url):
        url += f"{'&' if '?' in url else '?'}priority={priority}"
    # With a time limit or in parallel, Apprise would use a pool whose threads hold up the exit.
    service = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False, service_timeout=0))
    if not service.add(url):
        raise InputError("Apprise does not accept the url")
    if len(service) > 1:  # One failing would make a retry repeat the message on the others.
        raise InputError("the url names several services: give each its own [[notify]] section")
    return service


class AppriseSender:
    def __init__(self, target: AppriseTarget) -> None:
        for name in ("apprise", "urllib3"):  # Their records quote URLs, and so tokens.
            logging.getLogger(name).propagate = False
        url = reveal(target.url).strip()
        self._usual, quiet = _service(url), _service(url, _QUIET)
        self._special = {"critical": _service(url, _URGENT), "recovered": quiet, "partly_recovered": quiet}

    def send(self, message: Notification) -> None:
        status = self._notify(message, message.picture)
        if status is not None and message.picture and status != 429 and status < 500:
            status = self._notify(message, None)  # Many servers take no attachments.
        if status is not None:
            raise http_failure(status) if status else Undelivered("it can't be reached, or did not accept")

    def close(self) -> None:
        """Nothing stays open between messages."""

    def _notify(self, message: Notification, jpeg: bytes | None) -> int | None:
        """None on success; else the HTTP status, which Apprise gives only in its log, or 0 if unknown."""
        said: list[str] = []
        picture = None
        if jpeg:
            picture = AttachMemory(content=jpeg, name="evidence.jpg", mimetype="image/jpeg")
        kind = message.details.get("severity", message.type)
        if self._special.get(kind, self._usual).notify(
            title=message.title(),
            body=message.body(),
            body_format="text",  # Without it, markup reaches HTML and Markdown services unescaped.
            notify_type=_TYPES.get(kind, apprise.NotifyType.WARNING),
            attach=picture,
            log_callback=lambda entry, _: said.append(entry.message),
        ):
            return None
        status = re.search(r"\berror=([345]\d\d)\b", " ".join(said))
        return int(status[1]) if status else 0
