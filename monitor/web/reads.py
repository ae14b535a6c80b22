"""The routes that change nothing."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from monitor.core.signals.appliances import allowance
from monitor.core.signals.kinds import APPLIANCES
from monitor.core.signals.tracked import SignalState
from monitor.core.signals.watchlist import Watchlist
from monitor.web.bodies import reply
from monitor.web.controls import RefusedError
from monitor.web.dashboard import Dashboard
from monitor.web.metrics import StatusMetrics
from monitor.web.streams import describe_alert

MAX_ALERTS = 10_000  # In one answer.


def read_routes(dashboard: Dashboard, watchlist: Watchlist, setup: Mapping[str, object]) -> APIRouter:
    """`setup` is what a page needs to know of the config."""
    routes, status = APIRouter(), dashboard.hub.status

    @routes.api_route("/healthz", methods=["GET", "HEAD"])
    async def health() -> Response:
        # 200 even when blind: a restart mends no camera, and would drop the streams that do work.
        return reply(status.health())

    @routes.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(StatusMetrics(status)), media_type=CONTENT_TYPE_LATEST)

    @routes.get("/api/alerts")
    async def alerts(
        stream: str | None = None, last: Annotated[int, Query(ge=1, le=MAX_ALERTS)] = 1000
    ) -> Response:
        found = await dashboard.hub.alerts(last, stream)
        return await asyncio.to_thread(lambda: reply([alert.brief() for alert in found]))

    @routes.get("/api/entities")
    async def entities(stream: str) -> Response:
        if stream not in status.streams:
            raise RefusedError(404, "there is no such stream")
        known = status.streams[stream].signals or SignalState()
        return reply([_describe_entity(watchlist, stream, known, entity) for entity in sorted(known.own)])

    @routes.get("/api/windows/{window}")
    async def window(window: str) -> Response:
        if (found := dashboard.windows.get(window)) is None:
            raise RefusedError(404, "this window is no longer in memory")
        return Response(found, media_type="application/json")

    @routes.get("/api/moments/{moment}")
    async def moment_alerts(stream: str, moment: int, back: int = 0, window: str | None = None) -> Response:
        """The alerts of one of a bar's windows or, if it has none, the one that is `back` from its newest."""
        moments = status.streams[stream].timeline.moments if stream in status.streams else []
        ids = [id_ for m in moments if m.id == moment for own, id_ in m.alerts if own == window]
        wanted = ids if window else ids[::-1][back : back + 1]
        found = [await asyncio.to_thread(dashboard.hub.alert, id_) for id_ in wanted]
        return reply([describe_alert(alert) for alert in found if alert])

    @routes.get("/api/frame")
    async def frame(key: str, alert: str | None = None) -> Response:
        if (jpeg := await dashboard.picture(key, alert)) is None:
            raise RefusedError(404, "this frame is no longer kept")
        return Response(jpeg, media_type="image/jpeg")

    @routes.get("/api/live")
    async def live() -> Response:
        dashboard.pages.check_room()

        async def events() -> AsyncIterator[str]:
            yield _event("setup", setup)
            async with aclosing(dashboard.pages.follow(dashboard.snapshot, dashboard.pulse)) as updates:
                async for messages in updates:
                    yield "".join(_event(kind, body) for kind, body in messages)

        return StreamingResponse(
            events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
        )

    return routes


def _describe_entity(watchlist: Watchlist, stream: str, known: SignalState, entity: str) -> dict[str, object]:
    signal = known.own[entity]
    row = {"entity": entity, "name": signal.name, "state": signal.state} | watchlist.about(
        stream, entity, signal
    )
    if signal.kind in APPLIANCES:
        row |= allowance(known, entity)._asdict()
    return row


def _event(kind: str, body: object) -> str:
    return f"data: {json.dumps([kind, body])}\n\n"
