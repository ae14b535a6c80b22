"""Brings log events from an MQTT topic into their lanes."""

import asyncio
from contextlib import closing, suppress

from monitor.broker import layout
from monitor.broker.link import Link, Report
from monitor.broker.messages import Pushed
from monitor.broker.sending import send_dead_letter, send_input
from monitor.config.broker import BrokerSettings
from monitor.config.tls import tls_context
from monitor.core.errors import InputError, Problem
from monitor.sources.broker_address import parse_address
from monitor.sources.logs import parse_event
from monitor.sources.messages import Devices
from monitor.sources.mqtt_client import PORTS, Received, Subscription, Trouble
from monitor.sources.subscribed import readings_in, stream_of

_POLL = 0.2  # Seconds for which a stop may wait.


class MqttBridge:
    """For a URL such as mqtt://HOST/home/+/events. An event that names no stream is in its topic's.

    Signals share one stream, so that a condition can join them.
    """

    def __init__(self, url: str, settings: BrokerSettings, report: Report) -> None:
        self._address = parse_address(url, PORTS)
        self._stream, self._devices = stream_of(self._address), Devices()
        self._report = report
        self._tls = tls_context(settings) if self._address.scheme == "mqtts" else None

    async def run(self, link: Link) -> None:
        """Run until cancelled."""
        url = self._address.url
        with closing(Subscription(self._address, tls=self._tls, lasting=True)) as subscription:
            while True:
                match await asyncio.to_thread(subscription.next, _POLL):
                    case Received() as message:
                        await self._forward(link, message)
                    case Trouble(cause, final=True):
                        raise InputError(f"{url}: {cause}; check the user and the password")
                    case Trouble(cause):
                        self._report(Problem(url, f"waiting for it: {cause}"))

    async def _forward(self, link: Link, message: Received) -> None:
        try:
            for pushed in self._events(message):
                await send_input(link, pushed)
        except InputError as error:
            await send_dead_letter(link, message.topic, message.payload, str(error))
            self._report(Problem(message.topic, f"a message went to {layout.DEAD}: {error}"))
        message.ack()

    def _events(self, message: Received) -> list[Pushed]:
        with suppress(InputError):
            readings = readings_in(message, self._devices)
            if not readings or any(reading.entity for reading in readings):
                return [Pushed.of(reading, self._stream) for reading in readings]
        # A retained event is an old one, which each new subscription would get again.
        return [] if message.retained else [Pushed.of(parse_event(message.payload), message.topic)]
