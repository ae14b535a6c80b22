"""Holds calls and spend under their caps.

A call is counted before it is made, so a cap on calls is exact. Its cost is known only afterwards, so the
most that it may cost is held meanwhile: spend passes its cap by one call at most, however many are in flight.
"""

import asyncio
import contextlib
import time
import uuid
from collections.abc import Callable

from monitor.core.types import Usage
from monitor.models.base import DeadlineError, Model, ModelError, Reply, Request, Wrapper
from monitor.models.ledger import CostHold, Ledger, Spending
from monitor.models.settings import ModelSettings
from monitor.models.single_call import estimate_tokens

_POLL = 0.05  # Seconds between looks at a ledger whose room is all held.
_GRACE = 30.0  # Seconds past its deadline that a call has to settle.


class _AllHeldError(Exception):
    """Whether there is room depends on what the calls in flight turn out to cost."""


class Budget(Wrapper):
    def __init__(
        self, model: Model, settings: ModelSettings, ledger: Ledger, *, clock: Callable[[], float] = time.time
    ) -> None:
        super().__init__(model)
        self._settings = settings
        self._ledger = ledger
        self._clock = clock

    async def complete(self, request: Request) -> Reply:
        call = uuid.uuid4().hex
        tokens = estimate_tokens(request.system, *request.parts)
        worst = self._settings.cost(tokens, self._settings.max_output_tokens)
        await self._reserve(call, worst)
        used = Usage(cost=worst)  # An abandoned call may still run to its end, and be billed.
        try:
            reply = await self._model.complete(request)
            used = reply.usage
            return reply
        except ModelError as error:
            if not isinstance(error, DeadlineError):
                used = error.usage
            raise
        finally:
            await self._settle(call, used.model_copy(update={"calls": 0}))

    async def _reserve(self, call: str, worst: float) -> None:
        while True:
            try:
                return await self._ledger.update(lambda spending: self._admit(spending, call, worst))
            except _AllHeldError:
                await asyncio.sleep(_POLL)
            except ModelError:
                raise
            except Exception as error:  # A shared ledger is on the network. No call goes uncounted.
                cause = f"can't reach the budget's ledger ({type(error).__name__})"
                raise ModelError(cause, transient=True) from None

    async def _settle(self, call: str, used: Usage) -> None:
        # A paid reply is not thrown away over this. The hold expires, and is charged in full.
        with contextlib.suppress(Exception):
            await self._ledger.update(lambda spending: spending.settled(call, used, self._clock()))

    def _admit(self, spending: Spending, call: str, worst: float) -> Spending:
        now, settings = self._clock(), self._settings
        for other, hold in spending.holds.items():
            if hold.expires < now:
                spending = spending.settled(other, Usage(cost=hold.cost), now)
        hour, held = spending.last_hour(now), sum(hold.cost for hold in spending.holds.values())
        for key, cap, used, pending in (
            ("max_calls", settings.max_calls, spending.total.calls, 0.0),
            ("max_calls_per_hour", settings.max_calls_per_hour, hour.calls, 0.0),
            ("max_spend", settings.max_spend, spending.total.cost, held),
            ("max_spend_per_hour", settings.max_spend_per_hour, hour.cost, held),
        ):
            if cap is not None and used >= cap:
                raise ModelError(f"the budget is spent: model.{key} is {cap:g}", final=True)
            if cap is not None and used + pending >= cap:
                raise _AllHeldError
        hold = CostHold(cost=worst, expires=now + settings.timeout + _GRACE)
        return spending.plus(Usage(calls=1), now).holding(call, hold)
