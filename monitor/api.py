"""The Python API: the job of `monitor watch`, as an iterator."""

import asyncio
import os
import queue
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from monitor.config.settings import load_config
from monitor.core.effects import Alert, Blind, Missed, Recovered
from monitor.core.errors import InputError, Problem
from monitor.core.step import Step
from monitor.engine.assembly import build_sources
from monitor.engine.run import MonitorRun
from monitor.sources.own_events import OwnEvents
from monitor.status.status import Summary

Notice = Alert | Blind | Recovered | Missed | Problem | Summary


def watch(
    *sources: str | int | os.PathLike[str],
    events: Iterable[str | Mapping[str, Any]] | None = None,
    model: str | None = None,
    base_url: str | None = None,
    config: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    journal: str | os.PathLike[str] | None = None,
    follow: bool = False,
) -> Iterator[Notice]:
    """Watch sources, or your own `events`, and yield what a person should hear of; the Summary is last.

    `settings` are dotted config keys, as for `--set`. Nothing is stored unless `journal` is given.
    Bad input raises InputError here; watching begins with the iteration, and ends if you leave the loop.

        for notice in monitor.watch("kitchen.log"):
            if isinstance(notice, monitor.Alert):
                print(notice.hazard, notice.advice)
    """
    flags = {key: value for key, value in {"model.name": model, "model.base_url": base_url}.items() if value}
    loaded = load_config(None if config is None else Path(config), {**(settings or {}), **flags})
    opened = build_sources(
        loaded, [str(s) if isinstance(s, int) else os.fspath(s) for s in sources], follow=follow
    )
    if events is not None:
        opened.append(OwnEvents([events] if isinstance(events, str | Mapping) else events))
    if not opened:
        raise InputError("give a source or events to watch")
    return _Relay(MonitorRun(loaded, opened, journal=None if journal is None else Path(journal))).notices()


class _Relay:
    """Runs the monitor in a thread, so that it works inside or outside an event loop, and never waits."""

    def __init__(self, run: MonitorRun) -> None:
        self._run = run
        self._notices: queue.SimpleQueue[Notice | None] = queue.SimpleQueue()
        run.hub.listeners.append(self)

    def hear(self, step: Step) -> None:
        for effect in step.effects:
            if isinstance(effect, Alert | Blind | Recovered | Missed):
                self._notices.put(effect)

    def problem(self, problem: Problem) -> None:
        self._notices.put(problem)

    def notices(self) -> Iterator[Notice]:
        loop = asyncio.new_event_loop()
        task = loop.create_task(self._run.watch())
        task.add_done_callback(lambda _: self._notices.put(None))
        thread = threading.Thread(target=loop.run_until_complete, args=(asyncio.wait([task]),), daemon=True)
        thread.start()
        try:
            yield from iter(self._notices.get, None)
            task.result()
            yield self._run.hub.status.summary()
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.join()
            loop.close()
            self._run.close()
