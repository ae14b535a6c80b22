"""Serves a hub on the port that the command line names."""

import argparse
import asyncio
import os
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from monitor.config.settings import Config
from monitor.config.web import WebSettings
from monitor.core.errors import InputError
from monitor.engine.hub import Hub
from monitor.models.settings import ModelSettings
from monitor.web.access import Access
from monitor.web.controls import Controls


def add_web_options(parser: argparse.ArgumentParser) -> None:
    """Adds `args.web`: a port, or None. All else is in the config's [web] section."""
    parser.add_argument(
        "--web",
        type=_port,
        metavar="PORT",
        help="serve the dashboard and the HTTP API until stopped; 0 takes any free port",
    )


def _port(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 5 and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)


def check_port(settings: WebSettings, port: int) -> None:
    """Raise now the InputError that `serving` would, rather than after a model has loaded."""
    Access(settings)
    _listen(settings.host, port).close()


@asynccontextmanager
async def serving(
    hub: Hub,
    config: Config,
    port: int,
    controls: Controls | None = None,
    *,
    model: ModelSettings | None = None,
    guide: bool = False,
) -> AsyncIterator[str]:
    """Serve the dashboard while open. Gives its URL.

    Without `controls` the page can only look and mark alerts. It names `model` and shows its caps, so leave
    that out where the models run elsewhere. With `guide` it leads a newcomer through the camera demo.

        async with serving(hub, config, 8000, SessionControls(session), model=config.model):
            await asyncio.Event().wait()
    """
    from monitor.web.answering import path_to
    from monitor.web.app import EmbeddedServer, build_app
    from monitor.web.dashboard import Dashboard
    from monitor.web.uploads import Uploads

    access = Access(config.web)
    with (
        _listen(config.web.host, port) as listener,
        tempfile.TemporaryDirectory(prefix="monitor-", ignore_cleanup_errors=True) as folder,
    ):
        uploads = Uploads(Path(folder), round(config.web.max_upload_mb * 1e6))
        dashboard = Dashboard(hub, uploads.without_folder, controls.zoning if controls else None)
        server = EmbeddedServer(build_app(dashboard, controls, access, config, model, uploads, guide=guide))
        hub.listeners.append(dashboard)
        hub.mark_listeners.append(dashboard.marked)
        root = (config.web.url or _url(listener, anywhere=next(iter(config.web.names), None))).rstrip("/")
        hub.link = lambda alert_id: root + path_to(hub, alert_id)
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield _url(listener)
        finally:
            hub.listeners.remove(dashboard)
            hub.mark_listeners.remove(dashboard.marked)
            dashboard.pages.close()
            uploads.close()
            server.should_exit = True
            await running


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:  # The second is for a host name that can't be encoded.
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such host"
        raise InputError(f"can't serve the dashboard on port {port} of {host}: {cause}") from None
    # Connections inherit this. asyncio does not set it on a socket made this way, and an alert would wait
    # some 40 ms for the browser to acknowledge the message before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket, anywhere: str | None = None) -> str:
    """`anywhere` is the host to give for a listener on every address."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": anywhere or "127.0.0.1", "::": anywhere or "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
