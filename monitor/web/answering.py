"""The link in a notification, with which one alert can be acknowledged without the dashboard's token."""

import asyncio
import hmac
import time
from html import escape

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from monitor.engine.hub import Hub

PREFIX = "/acknowledge/"
_PAGE = """<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Safety alert</title>
  <link rel="icon" href="/static/logo.svg">
  <link rel="stylesheet" href="/static/css/base.css">
  <link rel="stylesheet" href="/static/css/login.css">
</head>
<body>
  <form class="card login" method="post">{content}</form>
</body>
</html>
"""
_ALERT = """<p class="quiet">{severity} · {stream} · {when}</p>
<h1>{hazard}</h1><p>{reason}</p><p><strong>{advice}</strong></p>"""
_NOT_VALID = """<h1>This link does not work</h1>
<p>It was cut short, or its alert is no longer kept. Nothing was acknowledged.</p>
<p><a href="/">Open the dashboard</a></p>"""
_ANSWERS = {
    None: '<button class="primary">Acknowledge: I am dealing with it</button>',
    "acknowledged": "<p><strong>Acknowledged.</strong> It will not be sent again.</p>",
    "false_alarm": "<p><strong>Someone has marked this as a false alarm.</strong></p>",
}


def path_to(hub: Hub, alert_id: str) -> str:
    return f"{PREFIX}{alert_id}/{_signature(hub, alert_id)}"


def answering_routes(hub: Hub) -> APIRouter:
    routes = APIRouter()

    # Chat programs fetch a link to preview it. So a GET only shows the button that posts.
    @routes.api_route(PREFIX + "{link:path}", methods=["GET", "HEAD", "POST"])
    async def answer(link: str, request: Request) -> Response:
        alert_id, _, signature = link.partition("/")
        genuine = hmac.compare_digest(signature.encode(errors="replace"), _signature(hub, alert_id).encode())
        if not genuine or (card := await asyncio.to_thread(hub.card, alert_id)) is None:
            return HTMLResponse(_PAGE.format(content=_NOT_VALID), 404)
        if request.method == "POST":
            hub.acknowledge(alert_id)
            await hub.settled()
        words = {name: escape(str(value)) for name, value in card.alert.brief().items()}
        when = time.strftime("%d %b, %H:%M %Z", time.localtime(card.at))
        about = _ALERT.format_map(words | {"when": when, "severity": card.alert.severity.capitalize()})
        return HTMLResponse(_PAGE.format(content=about + _ANSWERS[hub.mark_of(alert_id)]))

    return routes


def _signature(hub: Hub, alert_id: str) -> str:
    return hmac.new(hub.link_key, alert_id.encode(errors="replace"), "sha256").hexdigest()[:32]
