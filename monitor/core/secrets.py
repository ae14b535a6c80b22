"""Keeps keys and passwords out of anything that is shown, logged or stored."""

import base64
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus, unquote

# Greedy up to the last "@", since people paste passwords that hold "@", "#" or "/" unencoded.
_USER_INFO = re.compile(r"(?<=://)\S*@")
_QUERY = re.compile(r"(://[^\s?]*)\?\S*")


def mask_urls(text: str) -> str:
    """Drop the user, the password and the query, which often holds a token, from every URL in a text."""
    return _QUERY.sub(r"\1", _USER_INFO.sub("", text))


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
