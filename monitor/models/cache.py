"""Keeps replies on disk, so that a repeated or resumed run pays only for what is new."""

import hashlib
import json
import logging
import sqlite3
from pathlib import Path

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


class Cache(Wrapper):
    """A hit reports the tokens and cost of the original, but no call. Failures are never kept."""

    def __init__(self, model: Model, settings: ModelSettings, path: Path, run: int = 0) -> None:
        super().__init__(model)
        self._scope = [settings.model_dump(include=_SHAPES_THE_REPLY), run]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._database.executescript(_SET_UP)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"can't use {path} as the reply cache: {error}") from None

    async def complete(self, request: Request) -> Reply:
        key = self._key(request)
        for text, usage in self._execute("SELECT text, usage FROM replies_v1 WHERE key = ?", key):
            kept = Reply(json.loads(text), Usage.model_validate_json(usage))
            if request.readable(kept.text):
                return kept
        reply = await self._model.complete(request)
        if request.readable(reply.text):
            usage = reply.usage.model_dump_json(exclude={"calls"})
            # As JSON, since a reply may hold half a surrogate pair, which SQLite refuses.
            self._execute("REPLACE INTO replies_v1 VALUES (?, ?, ?)", key, json.dumps(reply.text), usage)
        return reply

    async def aclose(self) -> None:
        self._database.close()
        await super().aclose()

    def _key(self, request: Request) -> str:
        parts = [p if isinstance(p, str) else [hashlib.sha256(p).hexdigest()] for p in request.parts]
        whole = [self._scope, request.system, parts, request.schema, request.sample]
        return hashlib.sha256(json.dumps(whole).encode()).hexdigest()

    def _execute(self, statement: str, *values: str) -> list[tuple[str, str]]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:  # A full disk costs the saving, not the reply.
            _log.warning("the reply cache failed: %s", error)
            return []
