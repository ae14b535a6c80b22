"""Puts the routes together, and runs them inside another program's event loop."""

import asyncio
import contextlib
import mimetypes
import socket
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qs

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.types import MAX_WATCH_FOR
from monitor.engine.assembly import build_watchlist
from monitor.journal.schema import JournalError
from monitor.models.settings import ModelSettings
from monitor.web.access import Access, RateLimit
from monitor.web.answering import answering_routes
from monitor.web.bodies import MAX_FORM, in_words, read_body, refusal
from monitor.web.controls import ABILITIES, Controls, RefusedError
from monitor.web.dashboard import Dashboard
from monitor.web.reads import read_routes
from monitor.web.request_checks import COOKIE, RequestChecks
from monitor.web.uploads import Uploads
from monitor.web.writes import write_routes
from monitor.web.zones import zone_routes

STATIC = Path(__file__).parent / "static"
MAX_CONNECTIONS = 512
_GRACE = 1.0  # Seconds that open requests get when the command stops.
_COOKIE_SECONDS = 30 * 86_400


class EmbeddedServer(uvicorn.Server):
    """Leaves signals, logging and standard output to the command that it runs in."""

    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A request that is hung up on ends quietly. One that uvicorn cancels ends in a traceback.
        asyncio.get_running_loop().call_later(_GRACE, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def build_app(
    dashboard: Dashboard,
    controls: Controls | None,
    access: Access,
    config: Config,
    model: ModelSettings | None,
    uploads: Uploads,
    *,
    guide: bool = False,
) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers won't run.
    setup = {
        "abilities": [name for name in ABILITIES if getattr(controls, name, None)],
        "model": model and ("Embedded model, on this machine" if config.traits.free else config.assessed_by),
        "caps": model.model_dump(include={"max_calls_per_hour", "max_spend_per_hour"}) if model else {},
        "threshold": getattr(config.alerting, "threshold", None),
        "video": config.video.model_dump(include={"fps", "size"}),
        "takes_words": model is None or not config.traits.free,
        "max_words": MAX_WATCH_FOR,
        "guide": guide,
        "max_upload": uploads.limit,
    }
    app = FastAPI(openapi_url=None)
    app.include_router(_page_routes(access))
    app.include_router(read_routes(dashboard, build_watchlist(config), setup))
    app.include_router(write_routes(dashboard, controls, uploads, config if model else None))
    app.include_router(answering_routes(dashboard.hub))
    if controls is not None and controls.zoning is not None:
        app.include_router(zone_routes(dashboard, controls.zoning))
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (InputError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return RequestChecks(app, access, RateLimit(config.web.rate))


def _page_routes(access: Access) -> APIRouter:
    routes = APIRouter()

    @routes.api_route("/", methods=["GET", "HEAD"])
    async def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @routes.get("/login")
    async def login_page() -> Response:
        return FileResponse(STATIC / "login.html")

    @routes.post("/login")
    async def login(request: Request) -> Response:
        form = parse_qs((await read_body(request, MAX_FORM, "the form")).decode(errors="replace"))
        if not access.admits(form.get("token", [""])[0].strip()):
            return RedirectResponse("/login#wrong", 303)
        response = RedirectResponse("/", 303)
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            COOKIE, access.cookie, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="strict"
        )
        return response

    return routes


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case RefusedError():
            return refusal(error.status, str(error))
        case JournalError():
            return refusal(503, str(error))
        case HTTPException():
            return refusal(error.status_code, error.detail.lower(), error.headers)
        case RequestValidationError():
            return refusal(400, in_words(error.errors()))
    return refusal(400, str(error))
