"""Runs the embedded checkers as an assessor. This module loads without torch; they do not."""

import asyncio
import logging
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from monitor.assess.base import Traits
from monitor.assess.settings import AssessorSettings
from monitor.core.errors import InputError
from monitor.core.types import Assessment, Exchange, Hazard, Observation, Query, Usage
from monitor.rules import load_rules

if TYPE_CHECKING:
    from monitor.assess.embedded.frames import FrameChecker
    from monitor.assess.embedded.text import TextChecker

log = logging.getLogger(__name__)


@cache
def _model_thread() -> ThreadPoolExecutor:
    """One for the process: a forward pass uses every core, and tokenizers can't be shared."""
    return ThreadPoolExecutor(1, "embedded-model")


def _check_installed() -> None:
    if missing := next((name for name in ("torch", "transformers") if find_spec(name) is None), None):
        raise InputError(
            f"the embedded model needs {missing}: install the local extra (pip install '.[local]' in the"
            " project's folder), or name another model with --model"
        )


@cache
def _picture_threads() -> ThreadPoolExecutor:
    """Cameras meet at the picture model, which takes what is waiting as one batch."""
    return ThreadPoolExecutor(8, "embedded-pictures")


class EmbeddedAssessor:
    """The text and the picture models are each loaded when first needed."""

    traits = Traits(free=True, repeatable=True)

    def __init__(self, settings: AssessorSettings, *, timeout: float | None = None) -> None:
        self._rules = load_rules(settings.rules_file)
        self._situation = settings.situation
        self._timeout = timeout

    @cached_property
    def _text(self) -> "TextChecker":
        from monitor.assess.embedded.text import TextChecker

        return TextChecker.load(self._rules, self._situation)

    @cached_property
    def _frames(self) -> "FrameChecker":
        from monitor.assess.embedded.frames import FrameChecker

        return FrameChecker(self._rules)

    def load(self, *, text: bool, frames: bool) -> None:
        """Download and load now what would otherwise hold up the first query."""
        for wanted, checker in ((text, "_text"), (frames, "_frames")):
            if wanted and checker not in vars(self):
                _check_installed()
                getattr(self, checker)

    async def assess(self, query: Query, pictures: Mapping[str, bytes]) -> Assessment:
        framed = [o.frame is not None for o in query.fresh_observations]
        loop, thread = asyncio.get_running_loop(), _picture_threads() if all(framed) else _model_thread()
        started, loaded = asyncio.Event(), threading.Event()

        def check() -> list[Hazard]:
            try:
                self.load(text=not all(framed), frames=any(framed))
                loaded.set()
            finally:
                loop.call_soon_threadsafe(started.set)
            return self._check(query, pictures)

        work = loop.run_in_executor(thread, check)
        try:
            await started.wait()  # Neither a download nor another stream's turn counts against the deadline.
            hazards = await asyncio.wait_for(work, self._timeout)
        except InputError as error:
            # A model that did not load reads nothing. One that did can never read this window.
            return Assessment.unassessed(str(error), final=loaded.is_set(), outage=not loaded.is_set())
        except TimeoutError:
            cause = f"the embedded model took over {self._timeout:g} s (model.timeout)"
            return Assessment.unassessed(cause, outage=True)
        finally:
            work.cancel()
        sent = "\n".join(f"#{o.index} {o.text or '(frame)'}" for o in query.window)
        received = "\n".join(f"{h.confidence:.2f} {h.hazard}" for h in hazards) or "No rule fits."
        exchange = Exchange(sent=sent, received=received)
        return Assessment(hazards=tuple(hazards), usage=Usage(calls=1), exchanges=(exchange,))

    def risk(self, observation: Observation, jpeg: bytes | None) -> float | None:
        """The confidence of the likeliest hazard in one observation, as a gate for a larger model."""
        alone = Query(stream="", number=0, time=0, window=(observation,), fresh=(observation.index,))
        pictures = {observation.frame: jpeg} if observation.frame and jpeg else {}
        try:
            hazards = _model_thread().submit(self._check, alone, pictures).result()
        except InputError as error:
            log.warning("no risk score, so the gate stays open: %s", error)
            return None
        return max((hazard.confidence for hazard in hazards), default=0.0)

    def _check(self, query: Query, pictures: Mapping[str, bytes]) -> list[Hazard]:
        fresh = query.fresh_observations
        self.load(text=any(o.frame is None for o in fresh), frames=any(o.frame for o in fresh))
        hazards = self._frames.check(query, pictures) if any(o.frame for o in fresh) else []
        return hazards + (self._text.check(query) if any(o.frame is None for o in fresh) else [])

    async def aclose(self) -> None:
        """Nothing is held open."""
