"""Brings log events from an MQTT topic into their lanes."""

import asyncio
from contextlib import closing

from monitor.broker import layout
from monitor.broker.link import Link, Report
from monitor.broker.messages import Pushed
from monitor.broker.sending import send_dead_letter, send_input
from monitor.broker.tls import tls_context
from monitor.config.broker import BrokerSettings
from monitor.core.errors import InputError, Problem
from monitor.sources.broker_address import parse_address
from monitor.sources.logs import parse_event
from monitor.sources.mqtt_client import PORTS, Received, Subscription, Trouble, topic_of

_POLL = 0.2  # Seconds for which a stop may wait.


class MqttBridge:
    """For a URL such as mqtt://HOST/home/+/events. An event that names no stream is in its topic's."""

    def __init__(self, url: str, settings: BrokerSettings, report: Report) -> None:
        self._address = parse_address(url, PORTS)
        topic_of(self._address)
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
        if not message.retained:  # It is an old event, which each new subscription would get again.
            try:
                await send_input(link, Pushed.of(parse_event(message.payload), message.topic))
            except InputError as error:
                await send_dead_letter(link, message.topic, message.payload, str(error))
                self._report(Problem(message.topic, f"a message went to {layout.DEAD}: {error}"))
        message.ack()
