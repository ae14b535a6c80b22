"""Asks several times, and keeps what the draws agree on."""

from collections.abc import Mapping

from monitor.assess import prompt
from monitor.assess.calls import Calls
from monitor.assess.chat import ChatAssessor
from monitor.assess.merge import merge
from monitor.core.types import Hazard, Query


class VoteAssessor(ChatAssessor):
    async def _find(self, calls: Calls, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard] | None:
        samples = self._settings.samples
        draws = await self._draw(calls, query, pictures, prompt.WARN, samples)
        clear = sum(not draw for draw in draws)
        # Clear needs most of the draws that were asked for, so a failed one never helps it.
        if 2 * clear > samples:
            return []
        if not draws or 2 * clear > len(draws):
            return None
        candidates = merge(draws)
        agreed = [candidate for candidate in candidates if 2 * candidate.votes >= len(draws)]
        # Draws that all see danger, but word it too differently to be matched, have not voted for clear.
        return [candidate.hazard for candidate in agreed or candidates[:1]]
