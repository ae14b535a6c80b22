"""Where a hosted model is, the key for it, and keeping that key out of logs."""

import base64
import logging
import os
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from monitor.core.errors import InputError

# The SDKs refuse to start without a key, though a server of one's own seldom wants one.
_NO_KEY = "no-key-needed"


@dataclass(frozen=True, repr=False)
class Endpoint:
    base_url: str | None  # None for the provider's own service.
    key: str

    @property
    def secrets(self) -> tuple[str, ...]:
        parts = urlsplit(self.base_url or "")
        if not parts.password:
            return (self.key,)
        basic_auth = base64.b64encode(unquote(f"{parts.username}:{parts.password}").encode()).decode()
        return (self.key, basic_auth, parts.password)


def find_endpoint(base_url: str | None, url_variable: str, key_variables: tuple[str, ...]) -> Endpoint:
    """Complete the config from the provider's usual environment variables."""
    base_url = base_url or os.environ.get(url_variable) or None
    for variable in key_variables:
        if key := os.environ.get(variable, "").strip():
            # The HTTP library would refuse such a header, with a message that quotes it.
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{variable} holds a line break or another character that no key has")
            return Endpoint(base_url, key)
    if base_url is None:
        names = " or ".join(key_variables)
        raise InputError(f"no key for the model: set {names}, or name your own server with --base-url")
    return Endpoint(base_url, _NO_KEY)


def quieten_transport_logs() -> None:
    """Below WARNING, the SDKs' HTTP libraries log whole URLs and headers."""
    for name in ("httpx2", "httpcore2"):
        logging.getLogger(name).setLevel(logging.WARNING)
