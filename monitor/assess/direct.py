"""One call a window. The kind "rules" also shows the shipped rules that fit."""

from collections.abc import Mapping

from monitor.assess import prompt
from monitor.assess.calls import Calls
from monitor.assess.chat import ChatAssessor
from monitor.core.types import Hazard, Query


class DirectAssessor(ChatAssessor):
    async def _find(self, calls: Calls, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard] | None:
        draws = await self._draw(calls, query, pictures, prompt.WARN, samples=1)
        return list(draws[0]) if draws else None
