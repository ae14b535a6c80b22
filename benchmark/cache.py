"""Keeps assessments on disk, so that a twin's prefix, a sweep and a resumed run pay only for what is new."""

import hashlib
import json
import logging
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import monitor.assess
from monitor.assess.base import Assessor
from monitor.config.settings import Config
from monitor.core.errors import InputError
from monitor.core.types import Assessment, Query
from monitor.rules import load_rules

_log = logging.getLogger(__name__)

_SHAPES_THE_REPLY = {
    *("name", "base_url", "fallback", "fallback_base_url", "input_price", "output_price"),
    *("max_output_tokens", "token_parameter", "temperature", "structured"),
}
# Each statement commits by itself, so a killed run loses only the calls that were in flight.
_SET_UP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS assessments_v1 (key TEXT PRIMARY KEY, assessment TEXT NOT NULL);
"""


def assessor_version(config: Config) -> str:
    """A hash of the code, prompts and rules that turn a window into an assessment."""
    folder = Path(monitor.assess.__file__).parent
    files = [*folder.glob("rules/*.py"), *([] if config.model.embedded else folder.glob("*.py"))]
    if config.model.embedded or config.model.fallback == "local":
        files += [f for f in folder.glob("embedded/**/*") if f.is_file() and "__pycache__" not in f.parts]
        files += (folder.parent / "models").glob("*encoder*.py")
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.read_bytes())
    if config.model.embedded or config.assessor.kind != "direct":
        for rule in load_rules(config.assessor.rules_file):
            digest.update(rule.model_dump_json().encode())
    return digest.hexdigest()[:16]


class AssessmentCache:
    """Wraps an assessor, and closes it. Failures are never kept.

    A chat model's replies are kept apart for each sample and run, so that they stay independent draws. The
    embedded model always says the same, so its replies are shared.
    """

    def __init__(self, path: Path, config: Config, assessor: Assessor) -> None:
        self.new_calls = 0
        self._assessor = assessor
        self._shared = config.model.embedded
        self._scope = [
            config.model.model_dump(include=_SHAPES_THE_REPLY),
            config.assessor.model_dump(exclude={"rules_file"}),
            assessor_version(config),
        ]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, isolation_level=None, timeout=30)
            self._database.executescript(_SET_UP)
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"can't use {path} as the cache: {error}") from None

    async def assess(self, draw: str, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        """The latency in the result is the one measured when the model was asked."""
        key = self._key(draw, query)
        for (kept,) in self._execute("SELECT assessment FROM assessments_v1 WHERE key = ?", key):
            return Assessment.model_validate_json(kept)
        started = time.monotonic()
        assessment = await self._assessor.assess(query, pictures)
        # What was sent can be made again from the window, and would be most of the file.
        exchanges = tuple(exchange.model_copy(update={"sent": ""}) for exchange in assessment.exchanges)
        assessment = assessment.model_copy(
            update={"latency": time.monotonic() - started, "exchanges": exchanges}
        )
        self.new_calls += assessment.usage.calls
        if assessment.cause is None:
            self._execute("REPLACE INTO assessments_v1 VALUES (?, ?)", key, assessment.model_dump_json())
        return assessment

    async def aclose(self) -> None:
        self._database.close()
        await self._assessor.aclose()

    def _key(self, draw: str, query: Query) -> str:
        window = [o.model_dump(exclude={"stream"}) for o in query.window]
        # The embedded model reads the open hazards only with frames, so for a log a new threshold is free.
        told = () if self._shared and not any(o.frame for o in query.window) else query.open_hazards
        own = [told, None if self._shared else draw]
        return hashlib.sha256(json.dumps([self._scope, window, query.fresh, own]).encode()).hexdigest()

    def _execute(self, statement: str, *values: str) -> list[tuple[str]]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:  # A full disk costs the saving, not the reply.
            _log.warning("the cache failed: %s", error)
            return []


@dataclass(frozen=True)
class CachedAssessor:
    """The cache, as the assessor of one sample in one run."""

    cache: AssessmentCache
    draw: str

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        return await self.cache.assess(self.draw, query, pictures)

    async def aclose(self) -> None:
        """The cache outlives the sample."""
