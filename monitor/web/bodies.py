"""Reads the bodies of requests within limits, and writes those of responses."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from monitor.core.errors import InputError
from monitor.web.controls import RefusedError

STALL = 30.0  # Seconds that a sender may pause within a body.
MAX_FORM = 65_536  # Bytes of a request that carries no observation.
_FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "is an unknown key",
    "json_invalid": "is not valid JSON",
    "string_too_short": "can't be empty",
    "string_too_long": "is over the limit of {max_length} characters",
    "too_short": "needs at least {min_length} items",
    "too_long": "is over the limit of {max_length} items",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
}

Form = TypeVar("Form", bound=BaseModel)


def reply(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    # In ASCII, since a model's text may hold half a surrogate pair, which UTF-8 can't.
    return Response(json.dumps(body), status, headers, media_type="application/json")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"error": message}, status, headers)


async def chunks(request: Request, limit: int, what: str) -> AsyncIterator[bytes]:
    too_large = RefusedError(413, f"{what} is over the limit of {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    stream, size = request.stream(), 0
    try:
        while chunk := await asyncio.wait_for(anext(stream, b""), STALL):
            size += len(chunk)
            if size > limit:
                raise too_large
            yield chunk
    except (TimeoutError, ClientDisconnect):
        raise RefusedError(408, f"{what} stopped arriving") from None


async def read_body(request: Request, limit: int, what: str) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, limit, what)])


async def read_form(request: Request, form: type[Form]) -> Form:
    try:
        return form.model_validate_json(await read_body(request, MAX_FORM, "the request"))
    except ValidationError as error:
        raise InputError(in_words(error.errors())) from None


def in_words(faults: Iterable[Mapping[str, Any]]) -> str:
    """Say what is wrong with a request, as a sentence that the page can show."""
    said = []
    for fault in faults:
        field = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "the request")
        if fault["type"] in _FAULTS:
            said.append(f"{field} {_FAULTS[fault['type']].format(**fault.get('ctx', {}))}")
        else:
            said.append(fault["msg"].removeprefix("Value error, ").replace("Input should", f"{field} must"))
    return "; ".join(dict.fromkeys(said))
