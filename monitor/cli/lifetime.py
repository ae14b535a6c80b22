"""What long-running commands share: their screen, their way of stopping, and their exit status."""

import asyncio
import contextlib
import gc
import signal
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from monitor.cli.dispatch import BAD_INPUT, PIPE_CLOSED, UNASSESSED
from monitor.cli.screen import Screen
from monitor.engine.hub import Hub
from monitor.engine.run import MonitorRun


@contextlib.contextmanager
def viewing(hub: Hub, *, as_json: bool) -> Iterator[Screen]:
    """Show what the hub hears, and the summary last."""
    hub.listeners.append(screen := Screen(hub.status, as_json=as_json))
    try:
        yield screen
    finally:
        screen.close()


def run_until_stopped(
    work: Coroutine[Any, Any, None], *, hung_up: Callable[[], None] | None = None, alone: Screen | None = None
) -> bool:
    """Run to the end, or until Ctrl-C or a signal cancels the work. Returns whether it ran to the end.

    `hung_up` is called first if the signal is SIGHUP. A screen that is `alone` takes the work with it.
    """

    async def main() -> None:
        task, loop = asyncio.ensure_future(work), asyncio.get_running_loop()

        def stop(first: Callable[[], None] | None = None) -> None:
            if not task.cancelling():  # A second signal must not cut short the telling of the first.
                if first is not None:
                    first()
                task.cancel()

        def stop_from_thread() -> None:
            with contextlib.suppress(RuntimeError):  # The work was over already.
                loop.call_soon_threadsafe(stop)

        if alone is not None:
            alone.on_failure = stop_from_thread
        with contextlib.suppress(NotImplementedError):  # Windows.
            loop.add_signal_handler(signal.SIGTERM, stop)
            if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
                loop.add_signal_handler(signal.SIGHUP, stop, hung_up)
        await task

    gc.freeze()  # Or the collector would now and then walk all that the SDKs imported, and hold up an alert.
    try:
        asyncio.run(main())
    except (KeyboardInterrupt, asyncio.CancelledError):
        return False
    return True


def watch_until_stopped(
    run: MonitorRun, screen: Screen, work: Coroutine[Any, Any, None], *, served: bool = False
) -> None:
    """A run whose standard output fails goes on, if a target or a page can still hear of it."""

    def hung_up() -> None:
        run.hub.stop_cause = "the monitor was stopped, as its terminal was closed"

    run_until_stopped(work, hung_up=hung_up, alone=None if served or run.hub.deliveries else screen)


def exit_status(run: MonitorRun, screen: Screen) -> int:
    summary = run.hub.status.summary()
    if screen.failure is not None:
        return PIPE_CLOSED if isinstance(screen.failure, BrokenPipeError) else BAD_INPUT
    if summary.missed or summary.blind_streams or run.unfinished:
        return UNASSESSED
    return BAD_INPUT if summary.problems else 0
