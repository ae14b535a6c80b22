"""Where a command's chat models get their replies: kept answers, the cache, a batch, or the provider."""

from dataclasses import dataclass, replace
from pathlib import Path

from benchmark.answers import AnsweredModel, Answers, KeepingModel
from benchmark.batch import BatchFolder, BatchModel
from benchmark.cache import Cache
from monitor.models.base import Model, Reply, Request, Wrapper
from monitor.models.build import build_model
from monitor.models.ledger import Ledger, MemoryLedger
from monitor.models.settings import ModelSettings

_SAMPLES_A_RUN = 1000


@dataclass(frozen=True)
class Replies:
    cache: Path | None = None
    batch: BatchFolder | None = None
    answers: Answers | None = None  # With these, no provider is called.
    kept: Answers | None = None  # Takes every reply that is used.

    def model(self, settings: ModelSettings, ledger: Ledger | None = None, run: int = 0) -> Model:
        """Stands in for the monitor's `build_model`. Each `run` gets replies of its own."""
        model: Model | None = None
        if self.batch is not None:
            model = BatchModel(settings, self.batch, MemoryLedger() if ledger is None else ledger, run)
        elif self.answers is None:
            model = _Seeded(build_model(settings, ledger), run)
        if model is not None and self.cache is not None:
            model = Cache(model, settings, self.cache, run)
        if self.answers is not None:
            model = AnsweredModel(settings, self.answers, run, model)
        assert model is not None
        return model if self.kept is None else KeepingModel(model, settings, self.kept, run)


class _Seeded(Wrapper):
    """Numbers a run's requests apart, since a model in this process takes its seed from that number."""

    def __init__(self, model: Model, run: int) -> None:
        super().__init__(model)
        self._first = _SAMPLES_A_RUN * run

    async def complete(self, request: Request) -> Reply:
        return await self._model.complete(replace(request, sample=self._first + request.sample))
