"""The routes with which zones and privacy masks are drawn, and zones are taught."""

import asyncio
import contextlib
import hashlib
import os
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response

from monitor.core.errors import InputError
from monitor.core.types import Settings
from monitor.perception.examples import Examples, features_of, preview
from monitor.perception.settings import Mask, Zone
from monitor.perception.zone_models import Loading, Zoning
from monitor.perception.zone_store import LESSONS, Lesson, example_files
from monitor.web.bodies import read_form, reply
from monitor.web.controls import RefusedError
from monitor.web.dashboard import Dashboard
from monitor.web.streams import describe_zone


class _Drawing(Settings, frozen=True):
    stream: str
    zone: Zone
    replaces: str | None = None


class _ZoneBody(Settings, frozen=True):
    stream: str
    name: str


class _Teaching(_ZoneBody, frozen=True):
    lesson: Lesson | None  # None forgets every example.


class _Forgetting(_ZoneBody, frozen=True):
    example: str


class _Masking(Settings, frozen=True):
    stream: str
    mask: Mask


def zone_routes(dashboard: Dashboard, zoning: Zoning) -> APIRouter:
    routes, store = APIRouter(prefix="/api"), zoning.store

    def check(stream: str) -> None:
        if stream not in dashboard.hub.status.streams:
            raise RefusedError(404, "there is no such stream")

    def changed(stream: str) -> Response:
        dashboard.refresh(stream)
        return reply([describe_zone(zone) for zone in store.zones(stream)])

    @routes.get("/zones")
    async def zones(stream: str) -> Response:
        return reply([describe_zone(zone) for zone in store.zones(stream)])

    @routes.post("/zones")
    async def put(request: Request) -> Response:
        form = await read_form(request, _Drawing)
        check(form.stream)
        # If the detector is still loading, the stream goes blind over a wrong label instead.
        loaded = form.zone.objects and zoning.models.detector.start().done()
        if loaded and (cause := zoning.models.unknown_object(form.zone)):
            raise InputError(cause)
        if not form.zone.guarded:
            zoning.models.encoder.start()  # So that it is ready when the examples are.
        await asyncio.to_thread(store.put, form.stream, form.zone, replaces=form.replaces)
        return changed(form.stream)

    @routes.post("/zones/remove")
    async def remove(request: Request) -> Response:
        form = await read_form(request, _ZoneBody)
        await asyncio.to_thread(store.remove, form.stream, form.name)
        return changed(form.stream)

    @routes.post("/zones/teach")
    async def teach(request: Request) -> Response:
        form = await read_form(request, _Teaching)
        if form.lesson is None:
            await asyncio.to_thread(store.forget, form.stream, form.name)
        elif (jpeg := dashboard.live_picture(form.stream)) is None:
            raise InputError("this stream shows no live picture to learn from")
        else:
            zone = await asyncio.to_thread(store.teach, form.stream, form.name, form.lesson, jpeg)
            dashboard.refresh(form.stream)
            with contextlib.suppress(InputError, Loading):  # The stream is blind over either, and says why.
                encode = zoning.models.encoder.get(wait=False).encode
                await asyncio.to_thread(features_of, getattr(zone, form.lesson)[-1:], zone, encode)
        return changed(form.stream)

    @routes.get("/zones/examples")
    async def examples(stream: str, name: str) -> Response:
        return reply(await asyncio.to_thread(_describe_examples, store.named(stream, name), zoning))

    @routes.get("/zones/examples/{example}")
    async def example_picture(example: str, stream: str, name: str) -> Response:
        zone = store.named(stream, name)
        jpeg = await asyncio.to_thread(lambda: preview(_find(zone, example), zone))
        return Response(jpeg, media_type="image/jpeg")

    @routes.post("/zones/examples/remove")
    async def remove_example(request: Request) -> Response:
        form = await read_form(request, _Forgetting)
        zone = store.named(form.stream, form.name)
        await asyncio.to_thread(lambda: store.forget(form.stream, form.name, _find(zone, form.example)))
        return changed(form.stream)

    @routes.post("/masks")
    @routes.post("/masks/remove")
    async def mask(request: Request) -> Response:
        form = await read_form(request, _Masking)
        check(form.stream)
        await asyncio.to_thread(store.set_mask, form.stream, form.mask, on=request.url.path == "/api/masks")
        dashboard.refresh(form.stream)
        return reply([{"polygon": mask.corners} for mask in store.masks(form.stream)])

    return routes


def _describe_examples(zone: Zone, zoning: Zoning) -> list[dict[str, Any]]:
    conflicts: set[Path] = set()
    if zone.safe and zone.dangerous:
        with contextlib.suppress(InputError, Loading):
            conflicts = Examples(zone, zoning.models.encoder.get(wait=False).encode).conflicts
    return [
        {"id": _id_of(file), "lesson": lesson, "conflict": file in conflicts}
        for lesson in LESSONS
        for file in example_files(getattr(zone, lesson))
    ]


def _id_of(file: Path) -> str:
    """Its path is the server's own affair."""
    return hashlib.sha256(os.fsencode(file)).hexdigest()[:16]


def _find(zone: Zone, example: str) -> Path:
    for file in (*example_files(zone.safe), *example_files(zone.dangerous)):
        if _id_of(file) == example:
            return file
    raise RefusedError(404, "this zone has no such example")
