"""Keeps replies and assessments on disk, so that a twin's prefix, a sweep or a rerun costs nothing more."""

import hashlib
import json
import logging
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.private import create_private
from benchmark.version import assessor_version
from monitor.assess.base import Assessor
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.types import Assessment, Query, Usage
from monitor.models.base import Model, Reply, Request, Wrapper
from monitor.models.settings import ModelSettings

IN_MEMORY = Path(":memory:")

_log = logging.getLogger(__name__)

_SHAPES_THE_REPLY = {"name", "base_url", "max_output_tokens", "token_parameter", "temperature", "structured"}
# Each statement commits by itself, so a killed process loses at most the reply that it was writing.
_SET_UP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS replies_v1 (key TEXT PRIMARY KEY, text TEXT NOT NULL, usage TEXT NOT NULL);
"""


def reply_scope(settings: ModelSettings) -> dict[str, Any]:
    """The settings that belong in a reply's key. The arguments of a user's own model are among them."""
    # The effort only where it is set, so that caches from before there was such a key still match.
    effort = {"reasoning_effort"} if settings.reasoning_effort else set()
    return settings.model_dump(include=_SHAPES_THE_REPLY | effort | set(settings.model_extra or ()))


class ReplyCache:
    """Replies by what was asked, which is any JSON. A kept reply has tokens and a cost, but no calls."""

    def __init__(self, path: Path) -> None:
        try:
            if path != IN_MEMORY:
                create_private(path)
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=30)
            self._database.executescript(_SET_UP)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"can't use {path} as the reply cache: {error}") from None

    def get(self, asked: object) -> Reply | None:
        for text, usage in self._execute("SELECT text, usage FROM replies_v1 WHERE key = ?", _key(asked)):
            return Reply(json.loads(text), Usage.model_validate_json(usage))
        return None

    def put(self, asked: object, reply: Reply) -> None:
        # As JSON, since a reply may hold half a surrogate pair, which SQLite refuses.
        row = _key(asked), json.dumps(reply.text), reply.usage.model_dump_json(exclude={"calls"})
        self._execute("REPLACE INTO replies_v1 VALUES (?, ?, ?)", *row)

    def close(self) -> None:
        self._database.close()

    def _execute(self, statement: str, *values: str) -> list[tuple[str, str]]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:  # A full disk costs the saving, not the reply.
            _log.warning("the reply cache failed: %s", error)
            return []


def _key(asked: object) -> str:
    return hashlib.sha256(json.dumps(asked, default=str).encode()).hexdigest()


class Cache(Wrapper):
    """A model that looks in the reply cache first. Failures are never kept."""

    def __init__(self, model: Model, settings: ModelSettings, path: Path, run: int = 0) -> None:
        super().__init__(model)
        self._scope = [reply_scope(settings), run]
        self._replies = ReplyCache(path)

    async def complete(self, request: Request) -> Reply:
        parts = [p if isinstance(p, str) else [hashlib.sha256(p).hexdigest()] for p in request.parts]
        asked = [self._scope, request.system, parts, request.schema, request.sample]
        if (kept := self._replies.get(asked)) is not None and request.readable(kept.text):
            return kept
        reply = await self._model.complete(request)
        if request.readable(reply.text):
            self._replies.put(asked, reply)
        return reply

    async def aclose(self) -> None:
        self._replies.close()
        await super().aclose()


class AssessmentCache:
    """Wraps an assessor, and closes it. Failures are never kept.

    A chat model's replies are kept apart for each sample and run, so that they stay independent draws.
    Those of an assessor that always says the same are shared.
    """

    def __init__(self, path: Path, config: Config, assessor: Assessor) -> None:
        self.new_calls = 0
        self._assessor = assessor
        self._shared = config.traits.repeatable
        self._scope = [
            reply_scope(config.model),
            config.model.model_dump(include={"fallback", "fallback_base_url", "input_price", "output_price"}),
            config.assessor.model_dump(exclude={"rules_file"}),
            assessor_version(config.assessor, config.model),
        ]
        self._replies = ReplyCache(path)

    async def assess(self, draw: str, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        """The latency in the result is the one measured when the model was asked."""
        asked = self._asked(draw, query)
        if (kept := self._replies.get(asked)) is not None:
            return Assessment.model_validate_json(kept.text)
        started = time.monotonic()
        assessment = await self._assessor.assess(query, pictures)
        # What was sent can be made again from the window, and would be most of the file.
        exchanges = tuple(exchange.model_copy(update={"sent": ""}) for exchange in assessment.exchanges)
        assessment = assessment.model_copy(
            update={"latency": time.monotonic() - started, "exchanges": exchanges}
        )
        self.new_calls += assessment.usage.calls
        if assessment.cause is None:
            self._replies.put(asked, Reply(assessment.model_dump_json()))
        return assessment

    async def aclose(self) -> None:
        self._replies.close()
        await self._assessor.aclose()

    def _asked(self, draw: str, query: Query) -> object:
        window = [o.model_dump(exclude={"stream"}) for o in query.window]
        # Leaving out what the assessor ignores makes a new threshold free.
        told = () if self._shared and not any(o.frame for o in query.window) else query.open_hazards
        rest = query.model_dump(exclude={"type", "stream", "number", "time", "window", "open_hazards"})
        return [self._scope, window, rest, told, None if self._shared else draw]


@dataclass(frozen=True)
class CachedAssessor:
    """The cache, as the assessor of one sample in one run."""

    cache: AssessmentCache
    draw: str

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        return await self.cache.assess(self.draw, query, pictures)

    async def aclose(self) -> None:
        """The cache outlives the sample."""
