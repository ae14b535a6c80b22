"""The subjects and their messages, as an AsyncAPI document.

FastStream writes it from these declarations. The real subscribers take raw bytes (consuming.py says why), and
so could describe nothing.
"""

from importlib import metadata

from faststream.nats import NatsBroker
from faststream.specification import AsyncAPI
from pydantic import BaseModel

from monitor.broker import layout
from monitor.broker.messages import Delayed, LaneMessage, Outcome


class LogEvent(BaseModel):
    """One log event, as a line of a JSON Lines file would give it."""

    text: str
    time: float | str | None = None
    stream: str | None = None
    location: str | None = None


def document() -> str:
    broker = NatsBroker(logger=None)

    @broker.subscriber(f"{layout.LANES}.{{lane}}", title="lane")
    def lane(message: LogEvent | LaneMessage) -> None:
        """One stream's input, in order. Other programs send a LogEvent, to the lane of its stream."""

    @broker.subscriber(layout.TIMERS, title="timers")
    def timers(message: Delayed) -> None:
        """Messages that workers put off until later."""

    about = "What came of each message of a lane. The collector is its only consumer."
    broker.publisher(layout.OUTCOMES, title="outcomes", schema=Outcome, description=about)
    about = (
        "Messages that could not be read. The headers Monitor-Subject and Monitor-Cause say whence and why."
    )
    broker.publisher(layout.DEAD, title="dead", schema=bytes, description=about)
    version = metadata.version("proactive-monitor")
    return AsyncAPI(broker, title="proactive-monitor", version=version).to_specification().to_json()
