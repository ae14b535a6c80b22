"""What long-running commands share: their view, their way of stopping, and their exit status."""

import asyncio
import contextlib
import gc
import signal
import sys
from collections.abc import Coroutine, Iterator
from typing import Any

from monitor.cli.dispatch import BAD_INPUT, UNASSESSED
from monitor.cli.lines import JsonLines, PlainLines
from monitor.cli.terminal import TerminalView
from monitor.engine.hub import Hub
from monitor.status.board import Summary


@contextlib.contextmanager
def viewing(hub: Hub, *, as_json: bool) -> Iterator[None]:
    """Show what the hub hears, and the summary last."""
    view = JsonLines() if as_json else TerminalView(hub.board) if sys.stdout.isatty() else PlainLines()
    hub.listeners.append(view)
    try:
        yield
    finally:
        view.close(hub.board.summary())


def run_until_stopped(work: Coroutine[Any, Any, None]) -> bool:
    """Run to the end, or until Ctrl-C or SIGTERM cancels the work. Returns whether it ran to the end."""

    async def main() -> None:
        task = asyncio.ensure_future(work)
        with contextlib.suppress(NotImplementedError):  # Windows.
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await task

    gc.freeze()  # Or the collector would now and then walk all that the SDKs imported, and hold up an alert.
    try:
        asyncio.run(main())
    except (KeyboardInterrupt, asyncio.CancelledError):
        return False
    return True


def exit_status(summary: Summary) -> int:
    if summary.missed or summary.blind_streams:
        return UNASSESSED
    return BAD_INPUT if summary.problems else 0
