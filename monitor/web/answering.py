"""The link in a notification, with which one alert can be acknowledged without the dashboard's token."""

import hmac
from html import escape

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from monitor.engine.hub import Hub
from monitor.web.controls import RefusedError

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
  <form class="card login" method="post"><h1>{hazard}</h1><p>{advice}</p>{answer}</form>
</body>
</html>
"""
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
    @routes.api_route(PREFIX + "{alert_id}/{signature}", methods=["GET", "HEAD", "POST"])
    async def answer(alert_id: str, signature: str, request: Request) -> Response:
        genuine = hmac.compare_digest(signature.encode(errors="replace"), _signature(hub, alert_id).encode())
        if not genuine or (alert := hub.alert(alert_id)) is None:
            raise RefusedError(404, "this link is not valid, or its alert is no longer kept")
        if request.method == "POST":
            hub.acknowledge(alert_id)
            await hub.settled()
        words = {"hazard": escape(alert.hazard), "advice": escape(alert.advice)}
        return HTMLResponse(_PAGE.format(answer=_ANSWERS[hub.mark_of(alert_id)], **words))

    return routes


def _signature(hub: Hub, alert_id: str) -> str:
    return hmac.new(hub.link_key, alert_id.encode(errors="replace"), "sha256").hexdigest()[:32]
