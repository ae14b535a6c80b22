"""The config's [web] section. It is here because the config may not import from the dashboard above it."""

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr

from monitor.core.types import Settings


class WebSettings(Settings, frozen=True, hide_input_in_errors=True):
    host: str = Field(default="127.0.0.1", min_length=1)  # Any but loopback needs a token.
    token: SecretStr | None = None  # Or MONITOR_WEB_TOKEN, which keeps it out of files and process lists.
    names: tuple[str, ...] = ()  # Host names by which it is reached, besides localhost. These need a token.
    # Where a phone reaches it, for the link that acknowledges an alert. Its host counts as one of `names`.
    url: str | None = Field(
        default=None, pattern=r"^https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?/?$", max_length=200
    )
    rate: float = Field(default=200.0, ge=1)  # Requests a second from one address; reads and writes apart.
    max_upload_mb: PositiveFloat = 500.0  # Of one dropped file.
    max_streams: PositiveInt = 100  # That pushed events, browser cameras and dropped files may start.
