"""What every sender offers."""

import asyncio
from collections.abc import Callable
from http.client import responses
from typing import Protocol, runtime_checkable
from urllib.parse import SplitResult, urlsplit

from monitor.core.errors import InputError
from monitor.notify.notification import Notification
from monitor.steady import detached

TIMEOUT = 10.0  # Seconds that a target may stay silent.
MAX_SEND_SECONDS = 45.0  # For a target that answers, but never finishes.


class Undelivered(Exception):
    """The target may take the message later. The text is ours, since a library's may hold a secret."""


class Refused(Undelivered):
    """The target will never take this message, though it may take others."""


class Sender(Protocol):
    def send(self, message: Notification) -> None:
        """Block until the target has the message, or raise Undelivered."""
        ...

    def close(self) -> None: ...


@runtime_checkable
class Answerable(Protocol):
    """A sender that hears acknowledgements. It calls `on_answer` with an alert's id, in any thread."""

    on_answer: Callable[[str], object]


def http_failure(status: int) -> Undelivered:
    # A 401, 403 or 404 faults the target's set-up and not the message, which is kept until that is mended.
    kind = Refused if status in (400, 413, 415, 422) else Undelivered
    return kind(f"HTTP {status} {responses.get(status, '')}".strip())


async def in_time(send: Callable[..., None], *arguments: object) -> None:
    """Make a blocking call to a target. Raises Undelivered, and nothing else, whatever goes wrong."""
    try:
        async with asyncio.timeout(MAX_SEND_SECONDS):
            await detached(send, *arguments)
    except Undelivered:
        raise
    except TimeoutError:
        raise Undelivered(f"not done in {MAX_SEND_SECONDS:g} s") from None
    except Exception as error:
        raise Undelivered(f"sending failed ({type(error).__name__})") from None


def split_url(url: str, *schemes: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        # An "@" after the host may mean that a "#", "?" or "/" in a password cut the address short.
        whole = "@" not in parts.path + parts.query + parts.fragment
        printable = all("!" <= character <= "~" for character in url)
        if whole and printable and parts.scheme in schemes and parts.port != 0 and parts.hostname:
            parts.hostname.encode("idna")
            return parts
    except ValueError:
        pass  # Its message quotes the URL.
    forms = " or ".join(f"{scheme}://HOST" for scheme in schemes)
    raise InputError(f"the url must be {forms}, with special characters percent-encoded")
