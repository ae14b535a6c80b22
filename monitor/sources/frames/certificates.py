"""Cameras that have a certificate of their own, which the user trusts by its fingerprint.

Such a certificate is signed by nobody, and often names another host or has expired. So it is not given to
OpenSSL as an authority: it is compared, whole, on every connection and before a password is sent.
"""

import hashlib
import select
import socket
import ssl
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from monitor.core.errors import InputError
from monitor.sources.frames.address import CameraAddress

_PORTS = {"https": 443, "rtsps": 322}
_CHUNK = 1 << 16


def connect(host: str, port: int, trust: Collection[str], timeout: float) -> ssl.SSLSocket:
    """Raises InputError for a certificate that neither the user nor the system trusts, and else OSError."""
    if trust:
        connection = _handshake(host, port, timeout, verify=False)
        if _fingerprint(connection) in trust:
            return connection
        connection.close()
    try:
        return _handshake(host, port, timeout, verify=True)
    except ssl.SSLCertVerificationError as error:
        with _handshake(host, port, timeout, verify=False) as connection:
            raise InputError(
                f"the camera's certificate is not trusted ({error.verify_message}). If it is its own,"
                f' add its fingerprint to the config: video.trust = ["{_fingerprint(connection)}"]'
            ) from None


@contextmanager
def for_ffmpeg(address: CameraAddress, timeout: float) -> Iterator[CameraAddress]:
    """The address at which FFmpeg can read a camera. Raises InputError for an untrusted certificate.

    FFmpeg can be told to check all certificates or none. So for a trusted camera we speak TLS ourselves, and
    pass the bytes on through a loopback port.
    """
    parts, trusted = urlsplit(address.url), False
    place = parts.hostname or "", parts.port or _PORTS.get(parts.scheme, 0), address.trust, timeout
    if parts.scheme in _PORTS:
        with suppress(OSError), connect(*place) as connection:
            trusted = _fingerprint(connection) in address.trust
    if not trusted:
        yield address
        return

    class Relay(BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError, InputError), connect(*place) as camera:
                _pass_on(self.request, camera)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        near = parts._replace(scheme=parts.scheme[:-1], netloc=f"127.0.0.1:{server.server_address[1]}")
        try:
            yield replace(address, url=near.geturl())
        finally:
            server.shutdown()


def _pass_on(reader: socket.socket, camera: ssl.SSLSocket) -> None:
    camera.setblocking(False)  # It may be readable with only a part of a record, or with none of the stream.
    while True:
        ready = [camera] if camera.pending() else select.select([reader, camera], [], [])[0]
        for source in ready:
            with suppress(ssl.SSLWantReadError):
                if not (data := source.recv(_CHUNK)):
                    return
                (reader if source is camera else camera).sendall(data)


def _handshake(host: str, port: int, timeout: float, *, verify: bool) -> ssl.SSLSocket:
    return _context(verify).wrap_socket(socket.create_connection((host, port), timeout), server_hostname=host)


@cache
def _context(verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _fingerprint(connection: ssl.SSLSocket) -> str:
    return hashlib.sha256(connection.getpeercert(binary_form=True) or b"").hexdigest()
