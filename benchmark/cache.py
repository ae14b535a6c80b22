"""Keeps assessments in the reply cache, so that a twin's prefix, a sweep or a rerun costs nothing more."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from monitor.assess.base import Assessor
from monitor.assess.version import assessor_version
from monitor.config.settings import Config
from monitor.core.types import Assessment, Query
from monitor.models.base import Reply
from monitor.models.cache import ReplyCache, reply_scope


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
        return [self._scope, window, query.fresh, told, None if self._shared else draw]


@dataclass(frozen=True)
class CachedAssessor:
    """The cache, as the assessor of one sample in one run."""

    cache: AssessmentCache
    draw: str

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        return await self.cache.assess(self.draw, query, pictures)

    async def aclose(self) -> None:
        """The cache outlives the sample."""
