"""Watches a run with its dashboard, until it is stopped."""

import asyncio
import webbrowser
from threading import Thread

from monitor.cli.screen import Screen
from monitor.engine.run import MonitorRun
from monitor.web import SessionControls, serving


async def serve(run: MonitorRun, port: int, screen: Screen, *, guide: bool = False) -> None:
    """With `guide`, the page opens in the browser, and leads through the camera demo."""
    config = run.session.config
    async with (
        run.watching(),
        serving(run.hub, config, port, SessionControls(run.session), model=config.model, guide=guide) as url,
    ):
        screen.note(f"The dashboard is at {url}")
        if guide:  # Some browsers don't return until they are closed.
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        await asyncio.Event().wait()
