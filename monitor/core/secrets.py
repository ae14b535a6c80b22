"""Keeps keys and passwords out of anything that is shown, logged or stored."""

import base64
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus, unquote

_AFTER_SCHEME = re.compile(r"(?<=://)\S*")
# Cameras and services take secrets in the query, and some in the path, as in "/user=a&password=b".
_PRIVATE_TAIL = re.compile(r"[?;].*|(?<=/)[^/?;]*=.*", re.DOTALL)
_ADDRESS = re.compile(r":.*@|[?&;/]\w+=", re.DOTALL)  # With or without a whole "://".


def mask_urls(text: str) -> str:
    """Drop the user, the password and any parameters, which often hold a token, from every URL in a text."""
    return _AFTER_SCHEME.sub(lambda found: _public(found[0]), text)


def mask_address(text: str) -> str:
    """The same for a text that is one address as it was typed: it may hold spaces, or have a slip in it."""
    scheme, mark, rest = text.partition("://")
    if mark and not _ADDRESS.search(scheme):
        return scheme + mark + _public(rest)
    return _public(text) if _ADDRESS.search(text) else text


def _public(address: str) -> str:
    # Up to the last "@", since people paste passwords that hold "@", "#" or "/" unencoded.
    login, _, rest = address.rpartition("@")
    if re.search(r"[/?;].*=", login, re.DOTALL):
        return "***"  # That "@" may lie in a parameter, so either side of it may be a secret.
    return _PRIVATE_TAIL.sub("", rest)


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Mask URLs, and replace each secret in its plain and its encoded forms."""
    for secret in filter(None, secrets):
        encoded = base64.b64encode(secret.encode()).decode()
        forms = {secret, unquote(secret), quote(secret, safe=""), quote_plus(secret), encoded}
        for form in sorted(forms, key=len, reverse=True):
            # A dummy key such as "x" must not eat the letters of ordinary words.
            pattern = re.escape(form) if len(form) >= 8 else rf"(?<!\w){re.escape(form)}(?!\w)"
            text = re.sub(pattern, "***", text)
    return mask_urls(text)
