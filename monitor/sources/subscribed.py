"""An MQTT topic as a live source. All that comes on it is one stream, so conditions can join its signals."""

import hashlib
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, CaughtUp, Item, Outage, Receipt
from monitor.sources.broker_address import parse_address
from monitor.sources.messages import MessageReader, root_of
from monitor.sources.mqtt_client import PORTS, Disconnected, Received, Subscribed, Subscription, topic_of

_POLL = 0.2  # Seconds for which a stop may wait.
_BATCH = 100  # Messages that are confirmed together, while more are waiting.


class Topic:
    """For a URL such as mqtt://HOST/zigbee2mqtt/#. What is under `own` is the monitor's, and is not read."""

    live, open_ended = True, False
    bridged = False  # For `publish --mqtt`: a log event that names no stream is in its topic's.

    def __init__(self, url: str, *, tls: ssl.SSLContext | None = None, own: Sequence[str] = ()) -> None:
        self._address = parse_address(url, PORTS)
        self._topic, self.epoch = topic_of(self._address), str(time.time_ns())
        self.name = root_of(self._topic) or urlsplit(self._address.url).hostname or "mqtt"
        self.key = f"{self._address.url}/{self._topic}"
        self._tls, self._own = tls, tuple(f"{root}/" for root in own)
        self._session = ""

    def keep_session(self, owner: str = "") -> None:
        """Have the broker keep what comes until this `owner` is back. It must then confirm each Receipt.

        A command that only looks must not do this: it would take the messages of a running monitor.
        """
        identity = f"{socket.gethostname()} {self._topic}{owner}".encode(errors="replace")
        self._session = f"monitor{hashlib.sha256(identity).hexdigest()[:16]}"

    def read(self, stop: threading.Event) -> Iterator[Item]:
        messages = MessageReader(self._topic)
        acks: list[Callable[[], object]] = []
        subscription = Subscription(self._address, messages.also_needed(), self._tls, self._session)
        with closing(subscription):
            while not stop.is_set():
                match heard := subscription.next(0 if acks and not messages.holding else _POLL):
                    case Received():
                        yield from self._items(heard, messages)
                        acks.append(heard.ack)
                    case Subscribed():
                        yield CaughtUp()
                    case Disconnected(cause, final=True) if self.bridged:
                        raise InputError(f"{self._address.url}: {cause}; check the user and the password")
                    case Disconnected(cause):
                        yield Outage(cause)
                yield from messages.due(time.monotonic())
                if acks and not messages.holding and (heard is None or len(acks) >= _BATCH):
                    confirm, acks = partial(_call_each, acks), []
                    if self._session:
                        yield Receipt(confirm)
                    else:
                        confirm()

    def _items(self, message: Received, messages: MessageReader) -> Sequence[Item]:
        if (topic := message.topic).startswith(self._own):
            return []
        try:
            readings = messages.read(topic, message.payload, retained=message.retained, now=time.monotonic())
        except InputError as error:
            return [BadInput(topic, str(error))]
        if not self.bridged:
            return readings
        return [one if one.entity or one.stream else replace(one, stream=topic) for one in readings]


def _call_each(acks: Sequence[Callable[[], object]]) -> None:
    for ack in acks:
        ack()
