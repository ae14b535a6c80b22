"""The one place that assembles a run in this process, for the command, the API and the dashboard alike."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from functools import partial
from pathlib import Path

from monitor.assess.base import Assessor, prepare
from monitor.config.export import config_table
from monitor.config.settings import Config
from monitor.engine.assembly import (
    begins_with_prose,
    build_assessor,
    build_watcher,
    build_zoning,
    is_log,
    words_to_watch_for,
)
from monitor.engine.checkpoint import saved_ledger
from monitor.engine.hub import Hub
from monitor.engine.retracing import window_settings_digest
from monitor.engine.session import Session
from monitor.recording.recorder import Recorder
from monitor.sources.base import Source


class MonitorRun:
    """Making one raises InputError for whatever is wrong, and loads the models. Close it afterwards.

    `pushed` says that readings will also be pushed into its session. With `frames_only`, a model for text
    is not loaded until it is needed. An `assessor` replaces the config's. `watch_for` replaces the words
    that each stream has kept.

        with closing(Run(config, sources, journal=path)) as run:
            run.hub.listeners.append(view)
            asyncio.run(run.watch())
    """

    def __init__(
        self,
        config: Config,
        sources: Sequence[Source],
        *,
        journal: Path | None = None,
        record: Path | None = None,
        pushed: bool = False,
        frames_only: bool = False,
        assessor: Assessor | None = None,
        watch_for: str | None = None,
    ) -> None:
        self._sources = sources
        watch_for = watch_for and words_to_watch_for(watch_for, config)
        # Stopping is how a live source ends. A file that is stopped has a rest that nobody looked at.
        self.unfinished = {source.name for source in sources if not source.live}
        live = pushed or any(source.live for source in sources)
        self._live = live or any(source.open_ended for source in sources)
        names = [source.name for source in sources] or ["(pushed)"]
        hub = self.hub = Hub(
            journal, config.journal, config.notify, config.heartbeat, sources=names, live=self._live
        )
        self._recorder: Recorder | None = None
        try:
            if record is not None:
                recorder = self._recorder = Recorder(
                    record, config_table(config), window_settings_digest(build_watcher(config)), hub.report
                )
                hub.listeners.append(recorder)
                hub.mark_listeners.append(recorder.mark)
            zoning = build_zoning(config, sources, journal=journal)
            self._assessor = assessor or build_assessor(
                config, ledger=saved_ledger(hub.writer, config.model, live=live)
            )
            text, frames = any(map(begins_with_prose, sources)), not all(map(is_log, sources))
            # Now, so that no first alert waits for a download. With no source, either kind may be pushed.
            prepare(self._assessor, text=text or not (sources or frames_only), frames=frames or not sources)
            self.session = Session(config, self._assessor, hub, zoning)
            self.session.watch_for = watch_for
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.hub.close()

    @contextlib.asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        """Watch the sources. Leaving waits until all of them is assessed; cancelling stops them."""
        async with (
            contextlib.aclosing(self._assessor),
            self._recorder.running() if self._recorder else contextlib.nullcontext(),
            self.hub.running(live=self._live),
            self.session.running(),
        ):
            for source, task in zip(self._sources, self.session.watch(self._sources), strict=True):
                task.add_done_callback(partial(self._finish, source.name))
            yield

    async def watch(self) -> None:
        async with self.watching():
            pass

    def _finish(self, source: str, task: "asyncio.Task[None]") -> None:
        if not task.cancelled():
            self.unfinished.discard(source)
