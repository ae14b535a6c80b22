"""Publishes to an MQTT broker, over a connection that stays open so that its loss shows."""

import contextlib
import logging
import re
from collections.abc import Callable

from paho.mqtt.client import Client, MQTTMessage

from monitor.notify.base import TIMEOUT, Refused, Undelivered, split_url
from monitor.notify.notification import Notification
from monitor.notify.settings import MqttTarget, reveal
from monitor.notify.topics import Topics
from monitor.sources.broker_address import parse_address
from monitor.sources.mqtt_client import PORTS, Connection, Denied, NotPublished

log = logging.getLogger(__name__)


class MqttSender(Connection):
    """Only a sender that is `watching` speaks for the monitor's status: a test must not set it offline."""

    def __init__(self, target: MqttTarget, *, watching: bool) -> None:
        parts = split_url(reveal(target.url), *PORTS)
        self._topics = Topics(target)
        self._watching = watching
        self._denied: set[str] = set()
        self.on_answer: Callable[[str], object] = lambda alert_id: None
        will = self._topics.status(online=False) if watching else None
        super().__init__(parse_address(f"{parts.scheme}://{parts.netloc}", PORTS), will=will)

    def connected(self, client: Client) -> None:
        if self._watching:
            client.on_message = self._answered
            client.subscribe(self._topics.answers, qos=1)
        for publication in self._topics.greeting() if self._watching else ():
            client.publish(publication.topic, publication.payload, qos=1, retain=publication.retain)

    def send(self, message: Notification) -> None:
        *extras, main = self._topics.of(message)
        try:
            for extra in extras:
                try:
                    self.publish(extra, TIMEOUT)
                except Denied as error:  # A picture or a description is not worth the message.
                    if extra.topic not in self._denied:
                        log.warning("%s", error)
                    self._denied.add(extra.topic)
            self.publish(main, TIMEOUT)
        except NotPublished as error:
            # A denied alert is kept until the access list is mended. Nothing else may hold alerts up.
            lost = isinstance(error, Denied) and message.type != "alert"
            raise (Refused if lost else Undelivered)(str(error)) from None

    def _answered(self, client: Client, _data: object, message: MQTTMessage) -> None:
        """The payload is an alert's id, or JSON that has one. A retained one is of unknown age."""
        client.ack(message.mid, message.qos)
        text = message.payload.decode(errors="replace")
        found = re.search(r'"id"\s*:\s*"([\w-]+)"', text) or re.fullmatch(r'\s*"?([\w-]+)"?\s*', text)
        if found and not message.retain:
            with contextlib.suppress(RuntimeError):  # The run is over.
                self.on_answer(found[1])

    def close(self) -> None:
        if self._watching:
            with contextlib.suppress(NotPublished):
                self.publish(self._topics.status(online=False), 0.5)
        super().close()
