"""A camera's URL, split so that its secrets can be kept out of names and messages."""

import re
from dataclasses import dataclass, field
from string import punctuation
from typing import Self
from urllib.parse import quote, unquote, urlsplit

from monitor.core.errors import InputError

SCHEMES = ("rtsp", "rtsps", "http", "https")

# An "@" after "/...key=value" belongs to that value, and does not end a password.
_FIRST_PARAMETER = re.compile(r"/[^@]*\w=[^=@]")
_HOST = re.compile(r"([\w.-]+|\[[\w:.%]+\])(:\d*)?")
# Some cameras take the password in the query, and some in the path, as in "/user=a&password=b".
_PRIVATE_TAIL = re.compile(r"[?#;].*|[^/?#;]*[=@].*", re.DOTALL)


@dataclass(frozen=True)
class CameraAddress:
    name: str  # The host and the path: all that may be shown.
    url: str = field(repr=False)  # Without user and password. Its query may still hold a secret.
    user: str | None = field(default=None, repr=False)
    password: str = field(default="", repr=False)
    trust: tuple[str, ...] = ()  # Fingerprints of the certificates that the user trusts.

    @classmethod
    def readings_of(cls, text: str) -> list[Self]:
        """Parse a URL as people paste it, the likeliest reading first.

        There are two when "%41" in a password might be an escape or just those three characters.
        """
        scheme, _, rest = text.strip().partition("://")
        scheme = scheme.lower()
        if scheme not in SCHEMES:
            raise InputError(f"a camera's URL must start with one of {', '.join(f'{s}://' for s in SCHEMES)}")
        login, rest = _split_login(rest)
        host = re.split(r"[/?#]", rest)[0]
        tail = rest.removeprefix(host)
        name = _hostname(host) + _PRIVATE_TAIL.sub("", tail).rstrip("/")
        url = f"{scheme}://{host}{quote(tail, safe=punctuation.replace('#', ''), errors='surrogateescape')}"
        if login is None:
            return [cls(name, url)]
        user, _, password = login.partition(":")
        spellings = dict.fromkeys([unquote(password), password])
        return [cls(name, url, unquote(user), each) for each in spellings if "\ufffd" not in each]

    @property
    def is_http(self) -> bool:
        return self.url.startswith("http")

    @property
    def url_with_login(self) -> str:
        if self.user is None:
            return self.url
        login = ":".join(
            quote(part, safe="", errors="surrogateescape") for part in (self.user, self.password)
        )
        return self.url.replace("://", f"://{login}@", 1)


def _split_login(rest: str) -> tuple[str | None, str]:
    parameter = _FIRST_PARAMETER.search(rest)
    at = rest.rfind("@", 0, parameter.start() if parameter else None)
    if at < 0 or "/" in rest[:at].partition(":")[0]:
        return None, rest
    return rest[:at], rest[at + 1 :]


def _hostname(host: str) -> str:
    # The text is not repeated in the message: where parsing went wrong, any part might be the password.
    problem = InputError(
        "a camera's URL has no valid host and port; write rtsp://USER:PASSWORD@HOST:PORT/PATH"
    )
    try:
        parts = urlsplit(f"//{host}")
        if not _HOST.fullmatch(host) or parts.port == 0 or not parts.hostname:
            raise problem
    except ValueError:
        raise problem from None
    return parts.hostname
