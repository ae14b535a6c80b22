"""Builds the sender of a target. A library is imported only if a target needs it."""

from monitor.core.errors import InputError
from monitor.notify.base import Sender
from monitor.notify.settings import AppriseTarget, MqttTarget, Target, WebhookTarget


def build_sender(target: Target, *, watching: bool) -> Sender:
    """Checks the target's settings without waiting for it. `watching` is false for a test alert."""
    try:
        match target:
            case AppriseTarget():
                from monitor.notify.services import AppriseSender

                return AppriseSender(target)
            case WebhookTarget():
                from monitor.notify.webhook import WebhookSender

                return WebhookSender(target)
            case MqttTarget():
                from monitor.notify.mqtt import MqttSender

                return MqttSender(target, watching=watching)
    except InputError as error:
        raise InputError(f"notification target {target.name}: {error}") from None
