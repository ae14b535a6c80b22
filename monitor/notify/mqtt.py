"""Publishes to an MQTT broker, over a connection that stays open so that its loss shows."""

import contextlib
import threading
from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from monitor.notify.base import TIMEOUT, Undelivered, split_url
from monitor.notify.notification import Notification
from monitor.notify.settings import MqttTarget, reveal
from monitor.notify.topics import Publication, Topics


class MqttSender:
    """Only a sender that is `watching` speaks for the monitor's status: a test must not set it offline."""

    def __init__(self, target: MqttTarget, *, watching: bool) -> None:
        parts = split_url(reveal(target.url), "mqtt", "mqtts")
        self._topics = Topics(target)
        self._watching = watching
        self._tried = threading.Event()
        self._trouble = "the broker can't be reached"
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = self._answered
        client.on_connect_fail = lambda *_: self._tried.set()
        if parts.username:
            client.username_pw_set(unquote(parts.username), parts.password and unquote(parts.password))
        if parts.scheme == "mqtts":
            client.tls_set()
        if watching:
            will = self._topics.status(online=False)
            client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        client.reconnect_delay_set(1, 10)
        client.connect_async(parts.hostname or "", parts.port or (8883 if parts.scheme == "mqtts" else 1883))
        client.loop_start()

    def send(self, message: Notification) -> None:
        self._tried.wait(TIMEOUT)
        if not self._client.is_connected():
            raise Undelivered(self._trouble)
        for publication in self._topics.of(message):
            self._confirm(self._publish(publication), TIMEOUT)

    def close(self) -> None:
        if self._watching and self._client.is_connected():
            with contextlib.suppress(Undelivered):
                self._confirm(self._publish(self._topics.status(online=False)), 0.5)
        self._client.disconnect()  # Its thread then ends. To join it could mean waiting for a dead broker.

    def _answered(self, _client: Client, _data: object, _flags: object, code: ReasonCode, _: object) -> None:
        if code.is_failure:
            self._trouble = f"the broker refused the connection: {code}"
        else:
            self._trouble = "the connection to the broker was lost"
            for publication in self._topics.greeting() if self._watching else ():
                self._publish(publication)
        self._tried.set()

    def _publish(self, publication: Publication) -> MQTTMessageInfo:
        return self._client.publish(publication.topic, publication.payload, qos=1, retain=publication.retain)

    def _confirm(self, sent: MQTTMessageInfo, seconds: float) -> None:
        with contextlib.suppress(RuntimeError, ValueError):  # How paho says that it could not send.
            sent.wait_for_publish(seconds)
            if sent.is_published():
                return
        raise Undelivered("the broker did not confirm the message")
