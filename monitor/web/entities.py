"""The route that lists a stream's entities: how each is, what it was taken for, and what watches it."""

from fastapi import APIRouter, Response

from monitor.core.signals.board import Board
from monitor.core.signals.kinds import APPLIANCES
from monitor.core.signals.usage import allowance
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
        board = status.streams[stream].board or Board()
        return reply([_row(watchlist, stream, board, entity) for entity in sorted(board.signals)])

    return routes


def _row(watchlist: Watchlist, stream: str, board: Board, entity: str) -> dict[str, object]:
    signal = board.signals[entity]
    row = {"entity": entity, "name": signal.name, "state": signal.state} | watchlist.about(
        stream, entity, signal
    )
    if (appliance := APPLIANCES.get(signal.kind)) is not None:
        row |= allowance(appliance, board.uses.get(entity, ()))._asdict()
    return row
