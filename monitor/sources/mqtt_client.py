"""The one MQTT client: a connection that mends itself, for publishing and for subscribing."""

import contextlib
import queue
import re
import ssl
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from monitor.core.errors import InputError
from monitor.sources.broker_address import BrokerAddress

PORTS = {"mqtt": 1883, "mqtts": 8883}
_FILTER = re.compile(r"((\+|[^/+#\0]*)/)*(\+|#|[^/+#\0]*)")
_KEEPALIVE = 10  # Seconds. A connection that has died in silence shows within twice this.
_PAUSE = 1.0  # Seconds between tries to connect.
_LARGEST = 0xFFFFFFFF
_WEEK = 7 * 86_400  # For which the broker keeps a session that nobody comes back to.
_UNCONFIRMED = 65_535  # Messages that may be on their way. By default Mosquitto drops all past 1,020.
_HEADER = 16  # Bytes that a packet takes besides its topic and payload, at most.


@dataclass(frozen=True)
class Disconnected:
    """There is no connection, or no subscription. The cause is fit to show."""

    cause: str
    final: bool = False  # The broker refused the user or the topic, so waiting won't help.


class NotPublished(Exception):
    """The broker did not confirm a message."""


class Denied(NotPublished):
    """The broker refused this message, and may take others."""


@dataclass(frozen=True)
class Publication:
    topic: str
    payload: str | bytes
    retain: bool = False


@dataclass(frozen=True)
class Received:
    topic: str
    payload: bytes
    retained: bool  # The broker kept it from before the subscription, so it may be of any age.
    ack: Callable[[], object]  # Call it once the message is safe.


class Connection:
    """Connects in a thread of its own, and again whenever the connection is lost, until it is closed.

    It speaks MQTT 5, since 3.1.1 acknowledges even a message that the broker's access list denied. Only
    a broker that refuses MQTT 5 gets 3.1.1. Subclasses hear of what happens, in the connection's threads.
    """

    def __init__(
        self,
        address: BrokerAddress,
        *,
        tls: ssl.SSLContext | None = None,
        session: str = "",
        will: Publication | None = None,
    ) -> None:
        """With a `session` name, the broker keeps subscribed messages while this is away."""
        self._address, self._session, self._will = address, session, will
        self._tls = (tls or ssl.create_default_context()) if address.scheme == "mqtts" else None
        self._client: Client | None = None  # While connected.
        self._trouble = Disconnected("the broker can't be reached")
        self._largest = _LARGEST
        self._tried, self._closed = threading.Event(), threading.Event()
        self._lock = threading.Lock()
        self._answers: dict[int, Future[ReasonCode]] = {}
        threading.Thread(target=self._keep_connected, name="mqtt", daemon=True).start()

    def publish(self, publication: Publication, timeout: float) -> None:
        """Block until the broker has accepted it. Raises NotPublished."""
        self._tried.wait(timeout)
        if (client := self._client) is None:
            raise NotPublished(self._trouble.cause)
        topic, payload = publication.topic, publication.payload
        if _HEADER + len(topic) + len(payload) > self._largest:
            raise Denied(f"the broker takes no message this large on {topic}")
        number = client.publish(topic, payload, qos=1, retain=publication.retain).mid
        try:
            code = self._answer(number).result(timeout)
        except TimeoutError:
            raise NotPublished("the broker did not confirm the message") from None
        finally:
            self._answers.pop(number, None)
        if code.is_failure:
            raise Denied(f"the broker refused to publish on {topic}: {code}")

    def close(self) -> None:
        self._closed.set()
        if (client := self._client) is not None:
            client.disconnect()  # Its thread then ends. To join it could mean waiting for a dead broker.

    def connected(self, client: Client) -> None:
        """The broker has accepted a connection."""

    def troubled(self, trouble: Disconnected) -> None:
        """A connection was lost, or a try failed."""

    def _answer(self, number: int) -> "Future[ReasonCode]":
        # Either the publisher or the broker's answer may come here first.
        with self._lock:
            return self._answers.setdefault(number, Future())

    def _keep_connected(self) -> None:
        while not self._closed.is_set():
            for version in (MQTTProtocolVersion.MQTTv5, MQTTProtocolVersion.MQTTv311):
                if (trouble := self._connect(version)) is not None:
                    break
            self._trouble = trouble or Disconnected("the server did not answer as an MQTT broker")
            self._tried.set()
            if not self._closed.is_set():
                self.troubled(self._trouble)
            self._closed.wait(_PAUSE)

    def _connect(self, version: MQTTProtocolVersion) -> Disconnected | None:
        """Returns when the connection has ended: why, or None if the broker may not know this version."""
        client, options = self._new_client(version)
        endings: list[Disconnected | None] = [None]

        def answered(_client: Client, _data: object, _flags: object, code: ReasonCode, limits: Any) -> None:
            if not code.is_failure:
                endings.append(Disconnected("the connection to the broker was lost"))
                self._largest = getattr(limits, "MaximumPacketSize", _LARGEST)
                self._answers, self._client = {}, client
                self.connected(client)
                self._tried.set()
            elif str(code) != "Unsupported protocol version":
                final = str(code) in ("Bad user name or password", "Not authorized")
                endings.append(Disconnected(f"the broker refused the connection: {code}", final))

        client.on_connect = answered
        client.on_socket_register_write = lambda *_: None  # With this set, only the loop below writes.
        client.on_publish = lambda _client, _data, number, code, _: self._answer(number).set_result(code)
        place = urlsplit(self._address.url)
        try:
            client.connect(place.hostname or "", place.port or 0, _KEEPALIVE, **options)
        except ssl.SSLError as error:
            return Disconnected(f"TLS with the broker failed ({error.reason})")
        except OSError:
            return Disconnected("the broker can't be reached")
        # Bytes that are no MQTT raise all sorts, and must cost only this connection.
        with contextlib.suppress(Exception):
            while client.loop() == MQTTErrorCode.MQTT_ERR_SUCCESS:
                if self._closed.is_set():
                    client.disconnect()
        self._client = None
        return endings[-1]

    def _new_client(self, version: MQTTProtocolVersion) -> tuple[Client, dict[str, Any]]:
        """And its options for connecting. An old client would send again what its callers gave up on."""
        options: dict[str, Any] = {}
        if modern := version == MQTTProtocolVersion.MQTTv5:
            wishes = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            wishes.SessionExpiryInterval = _WEEK if self._session else 0
            wishes.ReceiveMaximum = _UNCONFIRMED
            options = {"clean_start": not self._session, "properties": wishes}
        client = Client(
            CallbackAPIVersion.VERSION2,
            self._session,
            clean_session=None if modern else not self._session,
            protocol=version,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        if self._address.user is not None:
            client.username_pw_set(self._address.user, self._address.password)
        if self._tls is not None:
            client.tls_set_context(self._tls)
        if (will := self._will) is not None:
            client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        return client, options


@dataclass(frozen=True)
class Subscribed:
    """The broker has accepted the subscription, for the first time or after a trouble."""


class Subscription(Connection):
    """The messages on the address's topic, which may hold `+` and `#`."""

    def __init__(
        self, address: BrokerAddress, also: Sequence[str], tls: ssl.SSLContext | None, session: str
    ) -> None:
        """The topics in `also` are asked for first, and the broker is free to refuse them."""
        self._topics = [*also, topic_of(address)]
        self._heard: queue.Queue[Received | Subscribed | Disconnected] = queue.Queue(_UNCONFIRMED)
        self._told: Disconnected | None = None
        super().__init__(address, tls=tls, session=session)

    def next(self, timeout: float) -> Received | Subscribed | Disconnected | None:
        """What happened next, or None if nothing did in that time. A trouble that goes on is told once."""
        try:
            return self._heard.get(timeout=timeout)
        except queue.Empty:
            return None

    def connected(self, client: Client) -> None:
        client.on_subscribe = self._subscribed
        client.on_message = self._received
        client.subscribe([(topic, 1) for topic in self._topics])

    def troubled(self, trouble: Disconnected) -> None:
        if self._told is None or trouble.final > self._told.final:
            self._told = trouble
            self._put(trouble)

    def _subscribed(
        self, _client: Client, _data: object, _n: int, codes: list[ReasonCode], _: object
    ) -> None:
        if codes[-1].is_failure:
            self.troubled(Disconnected(f"the broker refused the subscription: {codes[-1]}", final=True))
        else:
            self._told = None
            self._put(Subscribed())

    def _received(self, client: Client, _data: object, message: MQTTMessage) -> None:
        ack = partial(client.ack, message.mid, message.qos)
        self._put(Received(message.topic, bytes(message.payload), bool(message.retain), ack))

    def _put(self, item: Received | Subscribed | Disconnected) -> None:
        while not self._closed.is_set():
            with contextlib.suppress(queue.Full):
                self._heard.put(item, timeout=_PAUSE)
                return


def topic_of(address: BrokerAddress) -> str:
    """The topic filter after the host. Raises InputError."""
    topic = unquote(address.path)
    if not topic or not _FILTER.fullmatch(topic):
        raise InputError("an MQTT address needs a topic after the host, such as mqtt://HOST/home/+/events")
    return topic
