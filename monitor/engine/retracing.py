"""Plays a recording in the very order in which the live run took its inputs.

A simulated clock can't do that: live, a timer fires late, a frame is overtaken by a reply, and a log's
times jump or stand still.
"""

import hashlib
import json

from monitor.config.settings import Config
from monitor.core.inputs import End, Input, Replied, Tick
from monitor.core.watcher import Watcher
from monitor.engine.executor import Executor
from monitor.engine.pacing import SimulatedPacing


def window_settings_digest(watcher: Watcher) -> str:
    """A digest of the settings that decide where windows are cut."""
    config = Config(trigger=watcher.trigger, context=watcher.context, queue=watcher.queue)
    settings = json.loads(config.model_dump_json(include={"trigger", "context", "queue"}), parse_int=float)
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


class RetracingPacing:
    """Follows the recorded ticks and replies while they apply, and hands over to `simulated` when not.

    They apply if the Watcher cuts as the recorded one did, and for as long as the same calls fail. A recorded
    Replied says only when the reply came and whether it failed: the assessor is asked anew.
    """

    def __init__(self, executor: Executor, simulated: SimulatedPacing, *, same_windows: bool) -> None:
        self._executor = executor
        self._simulated = simulated
        self._retracing = same_windows

    async def play(self, happened: Input) -> None:
        if self._retracing:
            await self._retrace(happened)
        elif isinstance(happened, End):
            # Not `stopped`: a policy must not be charged for what still waited when the person left.
            await self._simulated.play(End(time=happened.time))
        elif not isinstance(happened, Tick | Replied):
            await self._simulated.play(happened)

    async def _retrace(self, happened: Input) -> None:
        executor = self._executor
        if not isinstance(happened, Replied):
            executor.feed(happened)
            if isinstance(happened, End):  # No input can now come between the windows that are left.
                self._retracing = False
                await self._simulated.play(happened)
        elif (query := executor.state.in_flight) is None or query.number != happened.number:
            self._retracing = False
        else:
            assessment = await executor.assess(query)
            self._retracing = (assessment.cause is None) == (happened.assessment.cause is None)
            executor.feed(happened.model_copy(update={"assessment": assessment}))
