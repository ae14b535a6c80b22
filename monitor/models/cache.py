"""Keeps replies on disk, so that a repeated or resumed run pays only for what is new."""

import hashlib
import json
import logging
import sqlite3
from pathlib import Path
from typing import Any

from monitor.core.errors import InputError
from monitor.core.types import Usage
from monitor.models.base import Model, Reply, Request, Wrapper
from monitor.models.settings import ModelSettings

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
    return settings.model_dump(include=_SHAPES_THE_REPLY | set(settings.model_extra or ()))


class ReplyCache:
    """Replies by what was asked, which is any JSON. A kept reply has tokens and a cost, but no calls."""

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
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
