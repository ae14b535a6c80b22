"""Cameras that speak HTTP: a stream of JPEGs, or one picture for each request.

They are not left to FFmpeg, which would take a snapshot for a stream that has ended, would not check a
picture's size first, and does not say why it failed.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPException, HTTPResponse, HTTPSConnection, responses
from urllib import request
from urllib.error import HTTPError, URLError

from monitor.core.errors import InputError
from monitor.core.readings import Image
from monitor.sources.frames.address import CameraAddress
from monitor.sources.frames.camera import Frames
from monitor.sources.frames.certificates import connect
from monitor.sources.frames.files import starts_like_a_picture
from monitor.sources.frames.pictures import MAX_BYTES, decode_picture
from monitor.sources.frames.streams import stream_frames

_LINE = 1 << 16
_POLL = 0.02


def http_frames(address: CameraAddress, silence: float) -> Frames:
    with _get(address, silence) as response:
        headers = response.headers
        if headers.get_content_maintype() == "multipart":
            for part in _parts(response, (headers.get_boundary() or "").strip("-").encode()):
                yield partial(decode_picture, part)
            return
        snapshot = headers.get_content_maintype() == "image" or starts_like_a_picture(response.peek(12))
        if not snapshot and headers.get_content_type() == "text/html":
            raise InputError("the address gives a web page: use the camera's stream or snapshot URL")
    if not snapshot:
        yield from stream_frames(address, silence)
        return
    while True:
        yield partial(_snapshot, address, silence)  # Nothing is fetched until a sample is due.
        time.sleep(_POLL)


def _snapshot(address: CameraAddress, silence: float) -> Image:
    with _get(address, silence) as response:
        return decode_picture(response.read(MAX_BYTES + 1))


class _Https(request.HTTPSHandler):
    def __init__(self, trust: tuple[str, ...]) -> None:
        super().__init__()
        self._trust = trust

    def https_open(self, req: request.Request) -> HTTPResponse:
        trust = self._trust

        class Connection(HTTPSConnection):
            def connect(self) -> None:
                self.sock = connect(self.host, self.port, trust, req.timeout or 0)

        return self.do_open(Connection, req)


@contextmanager
def _get(address: CameraAddress, silence: float) -> Iterator[HTTPResponse]:
    # The password is offered to this host alone, so a redirect can't carry it off; nor does a proxy see it.
    logins = request.HTTPPasswordMgrWithDefaultRealm()
    if address.user is not None:
        logins.add_password(None, "/".join(address.url.split("/")[:3]), address.user, address.password)
    opener = request.build_opener(
        request.ProxyHandler({}),
        _Https(address.trust),
        request.HTTPDigestAuthHandler(logins),
        request.HTTPBasicAuthHandler(logins),
    )
    try:
        with opener.open(address.url, timeout=silence) as response:
            yield response
    except HTTPError as error:
        hint = ": check the user and password" if error.code in (401, 403) else ""
        raise InputError(f"the camera answered {error.code} {responses.get(error.code, '')}{hint}") from None
    except (OSError, HTTPException) as error:
        reason = error.reason if isinstance(error, URLError) else error
        if isinstance(reason, TimeoutError):
            raise InputError(f"no picture from the camera for {silence:g} s") from None
        # Only the system's own words are shown: other messages may quote the URL.
        cause = getattr(reason, "strerror", None) or type(reason).__name__
        raise InputError(f"the connection to the camera failed: {cause}") from None


def _parts(response: HTTPResponse, boundary: bytes) -> Iterator[bytes]:
    """Split a multipart reply. Cameras are loose about dashes, blank lines and stating a length."""
    length, in_headers = None, False
    while line := response.readline(_LINE):
        key, colon, value = line.partition(b":")
        if colon:
            in_headers = True
            if key.strip().lower() == b"content-length" and value.strip().isdigit():
                length = int(value)
        elif in_headers and not line.strip():
            part = _up_to(response, b"--" + boundary) if length is None else _exactly(response, length)
            if part is None:
                return
            yield part
            length, in_headers = None, False


def _exactly(response: HTTPResponse, length: int) -> bytes | None:
    wanted = min(length, MAX_BYTES + 1)
    part = response.read(wanted)
    return part if len(part) == wanted else None


def _up_to(response: HTTPResponse, delimiter: bytes) -> bytes | None:
    part = bytearray()
    while line := response.readline(MAX_BYTES):
        before, found, _ = line.partition(delimiter)
        part += before
        if found or len(part) > MAX_BYTES:
            return bytes(part)
    return None
