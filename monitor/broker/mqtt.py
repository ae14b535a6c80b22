"""Brings log events from an MQTT topic into their lanes."""

import asyncio
import contextlib
import logging
import re
import socket
from urllib.parse import unquote

import zmqtt
from faststream import AckPolicy
from faststream.mqtt import MQTTBroker
from faststream.mqtt.message import MQTTMessage
from faststream.security import BaseSecurity, SASLPlaintext

from monitor.broker import layout
from monitor.broker.address import parse_address, tls_context
from monitor.broker.link import Link, Report
from monitor.broker.messages import Pushed
from monitor.broker.sending import send_dead_letter, send_input
from monitor.config.broker import BrokerSettings
from monitor.core.batch import Problem
from monitor.core.errors import InputError
from monitor.sources.logs import parse_event

_FILTER = re.compile(r"((\+|[^/+#{}]*)/)*(\+|#|[^/+#{}]*)")  # FastStream would take braces for a pattern.
_PAUSE = 1.0  # Seconds between tries to connect.
_REFUSALS = (4, 5)  # The return codes for a wrong password, and for no permission.


class MqttBridge:
    """For a URL such as mqtt://HOST/home/+/events. An event that names no stream is in its topic's."""

    def __init__(self, url: str, settings: BrokerSettings, report: Report) -> None:
        self._address = address = parse_address(url, {"mqtt": 1883, "mqtts": 8883})
        self._topic = unquote(address.path)
        if not self._topic or not _FILTER.fullmatch(self._topic):
            raise InputError("--mqtt needs a topic after the host, such as mqtt://HOST/home/+/events")
        self._report = report
        context = tls_context(settings) if address.scheme == "mqtts" else None
        self._security = (
            BaseSecurity(context)
            if address.user is None
            else SASLPlaintext(address.user, address.password or "", context)
        )

    async def run(self, link: Link) -> None:
        """Run until cancelled."""
        logging.getLogger("zmqtt").setLevel(logging.CRITICAL)  # Each trouble is reported here, and once.
        told = False
        while True:
            # A session that lasts, under a name that lasts, keeps the events that come while this is down.
            broker = MQTTBroker(
                self._address.url,
                client_id=f"monitor{layout.digest(f'{socket.gethostname()} {self._topic}')[:16]}",
                clean_session=False,
                version="3.1.1",
                keepalive=10,
                reconnect=zmqtt.ReconnectConfig(enabled=False),
                security=self._security,
                graceful_timeout=None,
                logger=None,
            )
            subscriber = broker.subscriber(
                self._topic, qos=zmqtt.QoS.AT_LEAST_ONCE, ack_policy=AckPolicy.MANUAL
            )
            try:
                await broker.start()
                told = False
                async for message in subscriber:
                    await self._forward(link, message)
            except (zmqtt.MQTTError, OSError) as error:
                if isinstance(error, zmqtt.MQTTConnectError) and error.return_code in _REFUSALS:
                    raise InputError(f"{self._address.url} refused the user or the password") from None
                if not told:
                    self._report(Problem(self._address.url, f"waiting for it ({type(error).__name__})"))
                told = True
            finally:
                # Not FastStream's stop, which unsubscribes, and so would end the keeping of events.
                with contextlib.suppress(Exception):
                    await asyncio.wait_for(broker.config.client.disconnect(), _PAUSE)
            await asyncio.sleep(_PAUSE)

    async def _forward(self, link: Link, message: MQTTMessage) -> None:
        raw = message.raw_message
        if not raw.retain:  # A retained event is an old one, which each new subscription would get again.
            try:
                await send_input(link, Pushed.of(parse_event(raw.payload), raw.topic))
            except InputError as error:
                await send_dead_letter(link, raw.topic, raw.payload, str(error))
                self._report(Problem(raw.topic, f"a message went to {layout.DEAD}: {error}"))
        await message.ack()
