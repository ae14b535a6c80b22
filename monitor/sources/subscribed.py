"""An MQTT topic as a live source. All that comes on it is one stream, so conditions can join its signals."""

import re
import ssl
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from urllib.parse import urlsplit

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, CaughtUp, Item, Outage, Reading
from monitor.sources.broker_address import Address, parse_address
from monitor.sources.messages import Devices, read_message
from monitor.sources.mqtt_client import PORTS, Received, Subscribed, Subscription, Trouble, topic_of

_POLL = 0.2  # Seconds for which a stop may wait.


class Topic:
    """For a URL such as mqtt://HOST/zigbee2mqtt/#. What is under `own` is the monitor's, and is not read."""

    live, open_ended = True, False

    def __init__(self, url: str, *, tls: ssl.SSLContext | None = None, own: Sequence[str] = ()) -> None:
        self._address = parse_address(url, PORTS)
        self.name, self.epoch = stream_of(self._address), str(time.time_ns())
        self.key = f"{self._address.url}/{topic_of(self._address)}"
        self._tls, self._own = tls, tuple(f"{root}/" for root in own)

    def read(self, stop: threading.Event) -> Iterator[Item]:
        devices = Devices()
        with closing(Subscription(self._address, tls=self._tls)) as subscription:
            while not stop.is_set():
                match subscription.next(_POLL):
                    case Received() as message:
                        yield from self._items(message, devices)
                        message.ack()
                    case Subscribed():
                        yield CaughtUp()
                    case Trouble(cause):
                        yield Outage(cause)

    def _items(self, message: Received, devices: Devices) -> Sequence[Item]:
        if message.topic.startswith(self._own):
            return []
        try:
            return readings_in(message, devices)
        except InputError as error:
            return [BadInput(message.topic, str(error))]


def stream_of(address: Address) -> str:
    """The topic up to its first wildcard, or else the host."""
    return re.split(r"[+#]", topic_of(address))[0].strip("/") or urlsplit(address.url).hostname or "mqtt"


def readings_in(message: Received, devices: Devices) -> list[Reading]:
    """Of a retained message only the states count: they still hold, where an event is merely old."""
    readings = read_message(message.topic, message.payload, devices)
    if not message.retained:
        return readings
    return [replace(one, time=None, clock=None, recalled=True) for one in readings if one.entity is not None]
