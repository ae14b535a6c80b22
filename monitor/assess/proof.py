"""Finds out whether the start of a full window reaches a chat model.

Some servers drop the start of what passes their context, and answer as if nothing had happened. So the first
observation holds a code that the model is asked to repeat. A small model may not manage that. Then the
window is sent again with a longer start: if the server counts no more tokens, it never read the start.
"""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from monitor.assess.build import build_assessor
from monitor.assess.settings import AssessorSettings
from monitor.core.errors import InputError
from monitor.core.types import Query
from monitor.models.base import Model, ModelError, Reply, Request, Wrapper
from monitor.models.failures import START_DROPPED
from monitor.models.single_call import estimate_tokens

_TASK = "This is a test. The first observation gives a code. Report one hazard, named with just that code."
_PADDING = "The room is quiet, and the clock ticks on the wall.\n" * 8


class _Kept(Wrapper):
    """Keeps the last request, and what came of it."""

    request: Request
    text, counted = "", 0

    async def complete(self, request: Request) -> Reply:
        self.request, self.text, self.counted = request, "", 0
        try:
            reply = await self._model.complete(request)
        except ModelError as error:
            self.counted = error.usage.input_tokens
            raise
        self.text, self.counted = reply.text, reply.usage.input_tokens
        return reply


async def prove(
    model: Model, settings: AssessorSettings, query: Query, pictures: Mapping[str, bytes]
) -> bool:
    """True if the start arrived, False if that can't be told. Raises InputError for a failure or a loss."""
    code, first, kept = f"K{secrets.randbelow(10**5):05}", query.window[0], _Kept(model)
    marked = first.model_copy(update={"text": f"The code is {code}. {first.text or ''}"})
    # One call, with the prompt at its usual length: a vote would only repeat it.
    once = {"kind": "direct" if settings.kind == "direct" else "rules"}
    asking = settings.model_copy(update=once | {"situation": f"{settings.situation} {_TASK}".strip()})
    query = query.model_copy(update={"window": (marked, *query.window[1:])})
    cause = (await build_assessor(asking, kept).assess(query, pictures)).cause
    # A model that lost its instructions often replies with nonsense, so the loss is looked for first.
    arrived = code in kept.text or await _start_is_counted(kept, code)
    if cause is not None:
        raise InputError(cause)
    return arrived


async def _start_is_counted(kept: _Kept, code: str) -> bool:
    request, before = kept.request, kept.counted
    # Our own estimate stands in where a server gives no count, and no true count is as low as the second.
    if before == estimate_tokens(request.system, *request.parts) or before < len(request.system) / 8:
        return False
    parts = tuple(p.replace(code, code + _PADDING) if isinstance(p, str) else p for p in request.parts)
    with suppress(ModelError):
        await kept.complete(replace(request, parts=parts))
    if kept.counted and kept.counted - before < len(_PADDING) / 8:
        raise InputError(START_DROPPED)
    return bool(kept.counted)
