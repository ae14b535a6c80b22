"""The routes with which zones are drawn, changed and taught."""

import asyncio

from fastapi import APIRouter, Request, Response

from monitor.core.errors import InputError
from monitor.core.types import Settings
from monitor.perception.settings import Zone
from monitor.perception.zone_store import Lesson
from monitor.perception.zoning import Zoning
from monitor.web.bodies import read_form, reply
from monitor.web.controls import RefusedError
from monitor.web.dashboard import Dashboard
from monitor.web.streams import describe_zone


class _Drawing(Settings, frozen=True):
    stream: str
    zone: Zone
    replaces: str | None = None


class _Naming(Settings, frozen=True):
    stream: str
    name: str


class _Teaching(_Naming, frozen=True):
    lesson: Lesson | None  # None forgets every example.


def zone_routes(dashboard: Dashboard, zoning: Zoning) -> APIRouter:
    routes, store = APIRouter(prefix="/api/zones"), zoning.store

    def check(stream: str) -> None:
        if stream not in dashboard.hub.status.streams:
            raise RefusedError(404, "there is no such stream")

    def changed(stream: str) -> Response:
        dashboard.refresh(stream)
        return reply([describe_zone(zone) for zone in store.zones(stream)])

    @routes.get("")
    async def zones(stream: str) -> Response:
        return reply([describe_zone(zone) for zone in store.zones(stream)])

    @routes.post("")
    async def put(request: Request) -> Response:
        form = await read_form(request, _Drawing)
        check(form.stream)
        # If the detector is still loading, the stream goes blind over a wrong label instead.
        loaded = form.zone.objects and zoning.models.detector.start().done()
        if loaded and (cause := zoning.models.unknown_object(form.zone)):
            raise InputError(cause)
        await asyncio.to_thread(store.put, form.stream, form.zone, replaces=form.replaces)
        return changed(form.stream)

    @routes.post("/remove")
    async def remove(request: Request) -> Response:
        form = await read_form(request, _Naming)
        await asyncio.to_thread(store.remove, form.stream, form.name)
        return changed(form.stream)

    @routes.post("/teach")
    async def teach(request: Request) -> Response:
        form = await read_form(request, _Teaching)
        if form.lesson is None:
            await asyncio.to_thread(store.forget, form.stream, form.name)
        elif (jpeg := dashboard.live_picture(form.stream)) is None:
            raise InputError("this stream shows no live picture to learn from")
        else:
            await asyncio.to_thread(store.teach, form.stream, form.name, form.lesson, jpeg)
        return changed(form.stream)

    return routes
