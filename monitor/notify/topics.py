"""The MQTT topics and payloads, and their description for Home Assistant."""

import hashlib
import json
import re
from collections.abc import Mapping

from monitor.core.text import plain
from monitor.core.types import SEVERITIES
from monitor.notify.notification import Notification
from monitor.notify.settings import MqttTarget
from monitor.sources.mqtt_client import Publication


class Topics:
    """Only states are retained: a kept alert would sound again whenever a subscriber came back."""

    def __init__(self, target: MqttTarget) -> None:
        self._root = target.topic
        self._discovery = target.discovery
        self.answers = f"{self._root}/acknowledge"

    def status(self, *, online: bool) -> Publication:
        return Publication(f"{self._root}/status", "online" if online else "offline", retain=True)

    def greeting(self) -> list[Publication]:
        """Sent on connecting: Home Assistant would miss an alert that came together with its entity."""
        alert = {"state_topic": f"{self._root}/alert", "event_types": SEVERITIES}
        picture = {"image_topic": f"{self._root}/picture", "content_type": "image/jpeg"}
        return [
            *self._entity("event", "alert", "Alert", alert),
            *self._entity("image", "evidence", "Evidence", picture),
            self.status(online=True),
        ]

    def of(self, message: Notification) -> list[Publication]:
        """The last is the message itself."""
        if message.type == "alert":
            payload = json.dumps(message.payload() | {"event_type": message.details["severity"]})
            # The picture first, so that an automation which the alert sets off finds the right one.
            picture = [Publication(f"{self._root}/picture", message.picture)] if message.picture else []
            return [*picture, Publication(f"{self._root}/alert", payload)]
        if message.type == "missed":
            return [Publication(f"{self._root}/missed", json.dumps(message.payload()))]
        slug = _slug(message.stream)
        # The topic is a state, and a stream is blind for as long as any cause remains.
        state = message.payload() | ({"type": "blind"} if "cause" in message.details else {})
        topic = f"{self._root}/stream/{slug}"
        sensor = {
            "device_class": "problem",
            "state_topic": topic,
            "value_template": "{{ 'ON' if value_json.type == 'blind' else 'OFF' }}",
            "json_attributes_topic": topic,
        }
        return [
            *self._entity("binary_sensor", f"blind_{slug}", f"{plain(message.stream)[:60]} blind", sensor),
            Publication(topic, json.dumps(state), retain=True),
        ]

    def _entity(self, component: str, key: str, name: str, fields: Mapping[str, object]) -> list[Publication]:
        if self._discovery is False:
            return []
        node = _slug(self._root)
        config = {
            "name": name,
            "unique_id": f"{node}_{key}",
            "availability_topic": self.status(online=True).topic,
            "device": {"identifiers": [node], "name": self._root},
            **fields,
        }
        topic = f"{self._discovery}/{component}/{node}/{key}/config"
        return [Publication(topic, json.dumps(config), retain=True)]


def _slug(name: str) -> str:
    """One level of a topic, with no wildcard. Names that differ stay different."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40]
    return safe if safe == name else f"{safe}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
