"""Who may talk to the dashboard, and how often."""

import hmac
import ipaddress
import os
import re
import time
from collections.abc import Callable, Hashable
from urllib.parse import urlsplit

from monitor.config.web import WebSettings
from monitor.core.errors import InputError

TOKEN_VARIABLE = "MONITOR_WEB_TOKEN"
BURST = 5.0  # Seconds' worth of requests that may come at once.
_MAX_CALLERS = 4096
_TOKEN = re.compile(r"[!-~]{16,}")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")


class Access:
    """Raises InputError for settings that would open the dashboard to others without a token."""

    def __init__(self, settings: WebSettings) -> None:
        token = settings.token.get_secret_value() if settings.token else os.environ.get(TOKEN_VARIABLE, "")
        reached = urlsplit(settings.url or "").hostname
        names = [*settings.names, *([reached] if reached and not _is_loopback(reached) else [])]
        if not token and (names or not _is_loopback(settings.host)):
            raise InputError(
                f"a dashboard that other machines can reach needs a token: set {TOKEN_VARIABLE} or web.token"
            )
        if token and not _TOKEN.fullmatch(token):
            raise InputError(
                "the dashboard's token needs at least 16 characters, in ASCII and with no spaces"
            )
        self._token = token
        self._names = {name.lower() for name in (settings.host, *names)}
        # A browser sends its cookie to every port of a host, so the cookie is not the token itself.
        self.cookie = hmac.new(token.encode(), b"dashboard cookie", "sha256").hexdigest()

    def knows_host(self, header: str) -> bool:
        """A stranger's site can point its own name at this machine, and would then count as this origin."""
        if (found := _HOST.fullmatch(header.lower())) is None:
            return False
        host = found[1] or found[2]
        return _is_loopback(host) or host in self._names or (bool(self._token) and _address(host) is not None)

    def admits(self, token: str = "", cookie: str = "") -> bool:
        return not self._token or _same(token, self._token) or _same(cookie, self.cookie)


class RateLimit:
    """A token bucket for each caller."""

    def __init__(self, rate: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.rate = rate
        self._clock = clock
        self._buckets: dict[Hashable, tuple[float, float]] = {}  # What is left, and when it was.

    def allows(self, caller: Hashable) -> bool:
        now, full = self._clock(), self.rate * BURST
        left, then = self._buckets.pop(caller, (full, now))
        left = min(full, left + (now - then) * self.rate)
        self._buckets[caller] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > _MAX_CALLERS:
            del self._buckets[next(iter(self._buckets))]
        return left >= 1


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return host.lower() == "localhost" if address is None else address.is_loopback
