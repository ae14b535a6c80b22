"""The [broker] section of the config, and the certificates that it names. See docs/broker.md."""

import ssl
from pathlib import Path
from typing import Self

from pydantic import Field, PositiveInt, model_validator

from monitor.core.errors import InputError
from monitor.core.types import Settings


class BrokerSettings(Settings, frozen=True):
    # Queries in flight on one worker. Few, so that a queue is seen, and shared with the other workers.
    calls: PositiveInt = 4

    # Whichever command first reaches a new broker sets these for all.
    failover: float = Field(default=5.0, ge=1, le=600)  # Seconds until a dead worker's message is another's.
    patience: float = Field(default=10.0, ge=1, le=3600)  # Seconds until a silent process counts as dead.
    queue_mb: int = Field(default=512, ge=2, le=1 << 30)  # Of waiting input, and again of waiting outcomes.

    ca_file: Path | None = None  # Trust this authority in place of the system's.
    cert_file: Path | None = None  # This machine's certificate, for a broker that asks for one.
    key_file: Path | None = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.key_file is not None and self.cert_file is None:
            raise ValueError("broker.key_file needs broker.cert_file")
        return self


def tls_context(settings: BrokerSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file is not None:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise InputError(f"can't load broker.ca_file, cert_file or key_file: {error.strerror}") from None
    return context
