"""A model with no server, for tests of what is built on models."""

import asyncio

from monitor.core.types import Usage
from monitor.models.base import Reply


class ScriptedModel:
    """Each step is a reply's text or an exception, and the last repeats for ever."""

    name = "scripted"

    def __init__(self, *steps):
        self.steps = steps
        self.requests = []
        self.closed = False

    async def complete(self, request):
        step = self.steps[min(len(self.requests), len(self.steps) - 1)]
        self.requests.append(request)
        await asyncio.sleep(0)  # Lets other calls begin, as a real one would.
        if isinstance(step, Exception):
            raise step
        return Reply(step, Usage(calls=1, input_tokens=100, output_tokens=20, cost=1.0))

    async def aclose(self):
        self.closed = True
