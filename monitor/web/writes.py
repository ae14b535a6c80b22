"""The routes that push observations, or pass on what a person decided."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, TypeVar

from fastapi import APIRouter, Path, Request, Response
from pydantic import Field

from monitor.config.settings import Config
from monitor.core.effects import Alert
from monitor.core.errors import InputError
from monitor.core.inputs import Control, Dismiss, LookNow, Silence, Tune, WatchFor
from monitor.core.types import Settings
from monitor.engine.assembly import words_to_watch_for
from monitor.journal.entries import Mark
from monitor.sources.frames import decode_picture
from monitor.sources.logs import parse_events
from monitor.sources.logs.settings import MAX_LINE
from monitor.web.bodies import read_body, read_form, reply
from monitor.web.controls import Controls, RefusedError
from monitor.web.dashboard import Dashboard
from monitor.web.uploads import Uploads

MAX_FRAME = 8_000_000  # Bytes.
MAX_NAME = 200  # Characters of a pushed stream's name.
MAX_SILENCE = 86_400  # Seconds. A silence that is forgotten must end by itself.

Ability = TypeVar("Ability")
CameraId = Annotated[str, Path(max_length=64)]


class _Silencing(Settings, frozen=True):
    stream: str
    seconds: float = Field(ge=0, le=MAX_SILENCE)
    hazard: str | None = None
    only: bool = False


class _StreamBody(Settings, frozen=True):
    stream: str


class _Tuning(Settings, frozen=True):
    stream: str
    threshold: float | None = Field(ge=0, le=1)


class _WatchForBody(Settings, frozen=True):
    stream: str
    text: str


class _Marking(Settings, frozen=True):
    mark: Mark | None


class _MarkingMany(_Marking, frozen=True):
    ids: tuple[str, ...] = Field(max_length=1000)
    unshown: bool = False  # Also the open alerts that the page has no room for.


def write_routes(
    dashboard: Dashboard, controls: Controls | None, uploads: Uploads, config: Config | None
) -> APIRouter:
    """`config` is None where the models run elsewhere."""
    routes = APIRouter(prefix="/api")
    push_event = controls.push_event if controls else None
    push_frame = controls.push_frame if controls else None
    watch_file = controls.watch_file if controls else None
    tell = controls.tell if controls else None
    decoding = asyncio.Semaphore(2)  # A small file can unpack to a picture of 200 MB.

    @routes.post("/events")
    async def event(request: Request) -> Response:
        push = _offered(push_event)
        readings = parse_events(await read_body(request, MAX_LINE, "the event"))
        if any(len(reading.stream or "") > MAX_NAME for reading in readings):
            raise InputError(f"the stream's name is over the limit of {MAX_NAME} characters")
        streams = [await push(reading) for reading in readings]  # One record may hold several signals.
        return reply({"stream": streams[0]}, 202)

    @routes.post("/cameras/{camera}")
    async def frame(camera: CameraId, request: Request) -> Response:
        push = _offered(push_frame)
        data = await read_body(request, MAX_FRAME, "the frame")
        async with decoding:
            image = await asyncio.to_thread(decode_picture, data)
        return reply({"stream": await push(camera, image)}, 202)

    @routes.delete("/cameras/{camera}")
    async def camera_off(camera: CameraId) -> Response:
        return reply({"stream": await _offered(push_frame)(camera, None)}, 202)

    @routes.post("/files")
    async def file(name: str, request: Request) -> Response:
        return reply({"source": await uploads.take(request, name, _offered(watch_file))}, 202)

    async def pass_on(stream: str, control: Control) -> Response:
        await _offered(tell)(stream, control)
        return reply({"stream": stream}, 202)

    @routes.post("/silence")
    async def silence(request: Request) -> Response:
        form = await read_form(request, _Silencing)
        return await pass_on(form.stream, Silence(**form.model_dump(exclude={"stream"})))

    @routes.post("/dismiss")
    async def dismiss(request: Request) -> Response:
        return await pass_on((await read_form(request, _StreamBody)).stream, Dismiss())

    @routes.post("/threshold")
    async def tune(request: Request) -> Response:
        form = await read_form(request, _Tuning)
        return await pass_on(form.stream, Tune(threshold=form.threshold))

    @routes.post("/watch-for")
    async def watch_for(request: Request) -> Response:
        form = await read_form(request, _WatchForBody)
        return await pass_on(form.stream, WatchFor(text=words_to_watch_for(form.text, config)))

    @routes.post("/look")
    async def look(request: Request) -> Response:
        return await pass_on((await read_form(request, _StreamBody)).stream, LookNow())

    async def mark_all(ids: Sequence[str], mark: Mark | None) -> list[str]:
        """Gives the ids that are known. Each stream whose lessons change is told."""
        hub = dashboard.hub
        before = {name: list(stream.lessons) for name, stream in hub.status.streams.items()}
        marked: list[Alert] = []
        for id_ in ids:
            marked += filter(None, [hub.mark(id_, mark)])
            await asyncio.sleep(0)  # There may be thousands, and each old one is read from the journal.
        for name in {alert.stream for alert in marked} & before.keys():
            if tell is not None and list(hub.status.streams[name].lessons) != before[name]:
                await tell(name, hub.status.streams[name].teaching())
        await hub.settled()
        return [alert.id for alert in marked]

    @routes.post("/alerts/mark")
    async def mark_many(request: Request) -> Response:
        form = await read_form(request, _MarkingMany)
        marked = await mark_all(
            [*form.ids, *(dashboard.hub.status.cards.unshown if form.unshown else ())], form.mark
        )
        return reply({"ids": marked, "mark": form.mark})

    @routes.post("/alerts/{alert}/mark")
    async def mark(alert: str, request: Request) -> Response:
        form = await read_form(request, _Marking)
        if not await mark_all([alert], form.mark):
            raise RefusedError(404, "there is no such alert")
        return reply({"id": alert, "mark": form.mark})

    return routes


def _offered(ability: Ability | None) -> Ability:
    if ability is None:
        raise RefusedError(501, "this command's dashboard can't do that")
    return ability
