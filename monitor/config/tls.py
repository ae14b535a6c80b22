"""The certificates for a broker that speaks TLS."""

import ssl

from monitor.config.broker import BrokerSettings
from monitor.core.errors import InputError


def tls_context(settings: BrokerSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file is not None:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise InputError(f"can't load broker.ca_file, cert_file or key_file: {error.strerror}") from None
    return context
