"""Calls a blocking sender from the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from monitor.notify.base import Sender, Undelivered
from monitor.notify.notification import Notification

MAX_SEND_SECONDS = 45.0  # For a target that answers, but never finishes.


async def send(sender: Sender, message: Notification) -> None:
    """Raises Undelivered, and nothing else, whatever goes wrong."""
    try:
        async with asyncio.timeout(MAX_SEND_SECONDS):
            await detached(lambda: sender.send(message))
    except Undelivered:
        raise
    except TimeoutError:
        raise Undelivered(f"not done in {MAX_SEND_SECONDS:g} s") from None
    except Exception as error:
        raise Undelivered(f"sending failed ({type(error).__name__})") from None


async def detached(call: Callable[[], None]) -> None:
    """Like asyncio.to_thread, but a call that hangs takes no thread from others nor delays the exit."""
    done: Future[None] = Future()
    done.set_running_or_notify_cancel()

    def work() -> None:
        try:
            call()
        except Exception as error:
            done.set_exception(error)
        else:
            done.set_result(None)

    threading.Thread(target=work, daemon=True).start()
    await asyncio.wrap_future(done)
