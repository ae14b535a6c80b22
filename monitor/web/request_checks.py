"""Stands before every route: checks the caller, and puts the security headers on each response."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.web import answering
from monitor.web.access import Access, RateLimit
from monitor.web.bodies import refusal

COOKIE = "monitor"
_READS = ("GET", "HEAD")
_PUBLIC = ("/healthz", "/login")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " worker-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # Pictures of a home must not pile up in the browser's cache.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(self), microphone=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class RequestChecks:
    def __init__(self, app: ASGIApp, access: Access, limit: RateLimit) -> None:
        self._app = app
        self._access = access
        self._limit = limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._objection(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _objection(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "")
        if not self._access.knows_host(host):
            return refusal(403, "unknown Host: list the dashboard's names in web.names")
        # Programs such as curl send neither header. A link from another site may still open the page.
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path.startswith("/api/")
        if foreign or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return refusal(403, "requests from other sites are refused")
        # Counted apart, so that a flood of events does not keep a person from seeing the page.
        if not self._limit.allows((request.client and request.client.host, request.method in _READS)):
            message = f"over the limit of {self._limit.rate:g} requests a second (web.rate)"
            return refusal(429, message, {"Retry-After": "1"})
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        public = path in _PUBLIC or path.startswith(("/static/", answering.PREFIX))
        if public or self._access.admits(token, request.cookies.get(COOKIE, "")):
            return None
        if path == "/":
            return RedirectResponse("/login", 303)
        return refusal(401, "send the token as Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})
