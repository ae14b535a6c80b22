"""A broker's URL, taken apart so that its password goes nowhere but to the broker."""

from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from monitor.core.errors import InputError


@dataclass(frozen=True)
class BrokerAddress:
    scheme: str
    url: str  # Without credentials or path: fit to show.
    path: str
    user: str | None = field(repr=False)  # With no password, a token.
    password: str | None = field(repr=False)

    @property
    def secrets(self) -> list[str]:
        return [self.password or self.user or ""]


def parse_address(
    text: str, ports: dict[str, int], what: str = "a broker's address", *, credentials: bool = True
) -> BrokerAddress:
    """`ports` gives the schemes that are allowed, the usual one first, each with its default port."""
    usual = next(iter(ports))
    scheme, _, rest = text.partition("://") if "://" in text else (usual, "", text)
    # Split by hand, since people paste passwords that hold "@", "#" or "/" unencoded.
    given, _, rest = rest.rpartition("@")
    user, colon, password = given.partition(":")
    place, _, path = rest.partition("/")
    try:
        parts = urlsplit(f"//{place}")
        allowed = scheme in ports and (credentials or not given)
        if allowed and parts.hostname and parts.netloc == place and parts.port != 0:
            parts.hostname.encode("idna")
            url = f"{scheme}://{place}" if parts.port else f"{scheme}://{place.rstrip(':')}:{ports[scheme]}"
            return BrokerAddress(
                scheme, url, path, unquote(user) or None, unquote(password) if colon else None
            )
    except ValueError:
        pass  # Its message quotes the URL.
    forms = " or ".join(f"{scheme}://HOST:PORT" for scheme in ports)
    raise InputError(f"{what} is {forms}{', with any USER:PASSWORD@ before the host' if credentials else ''}")
