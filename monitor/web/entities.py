"""The route that lists a stream's entities: how each is, what it was taken for, and what watches it."""

from fastapi import APIRouter, Response

from monitor.core.signals.appliances import allowance
from monitor.core.signals.kinds import APPLIANCES
from monitor.core.signals.tracked import SignalState
from monitor.core.signals.watchlist import Watchlist
from monitor.status.status import Status
from monitor.web.bodies import reply
from monitor.web.controls import RefusedError


def entity_routes(status: Status, watchlist: Watchlist) -> APIRouter:
    routes = APIRouter()

    @routes.get("/api/entities")
    async def entities(stream: str) -> Response:
        if stream not in status.streams:
            raise RefusedError(404, "there is no such stream")
        known = status.streams[stream].signals or SignalState()
        return reply([_row(watchlist, stream, known, entity) for entity in sorted(known.own)])

    return routes


def _row(watchlist: Watchlist, stream: str, known: SignalState, entity: str) -> dict[str, object]:
    signal = known.own[entity]
    row = {"entity": entity, "name": signal.name, "state": signal.state} | watchlist.about(
        stream, entity, signal
    )
    if signal.kind in APPLIANCES:
        row |= allowance(known, entity)._asdict()
    return row
