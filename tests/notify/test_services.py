"""What real services do with what we send."""

import json
import socket
import threading
from contextlib import closing, suppress

import pytest

from monitor.notify.base import Undelivered
from monitor.notify.mqtt import MqttSender
from monitor.notify.notification import Notification
from monitor.notify.services import AppriseSender
from monitor.notify.settings import AppriseTarget, MqttTarget
from tests.support.mosquitto import Mosquitto


def message(severity="critical", picture=None):
    details = {"severity": severity, "hazard": "Oil is smoking", "reason": "", "advice": ""}
    return Notification("alert", "a", "hall", 0, details, picture=picture)


def mqtt(url):
    return closing(MqttSender(MqttTarget(kind="mqtt", url=url, topic="home"), watching=False))


def test_an_alert_that_the_access_list_denies_is_not_delivered(tmp_path):
    with Mosquitto(tmp_path, acl="topic read #") as broker, mqtt(broker.url) as sender:  # noqa: SIM117
        with pytest.raises(Undelivered, match="refused to publish on home/alert: Not authorized"):
            sender.send(message())


@pytest.mark.parametrize(
    "limits", [{"acl": "topic read #\ntopic write home/alert"}, {"more": "max_packet_size 1000"}]
)
def test_a_picture_that_the_broker_denies_does_not_cost_the_alert(tmp_path, limits, caplog):
    with Mosquitto(tmp_path, **limits) as broker, broker.subscriber() as take, mqtt(broker.url) as sender:
        sender.send(message(picture=bytes(5000)))
        assert json.loads(take("home/alert").payload)["id"] == "a"
    assert "home/picture" in caplog.text


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b""], ids=["it says so", "it hangs up"])
def test_a_broker_that_lacks_mqtt_5_gets_the_older_version(tmp_path, refusal):
    def pass_on(source, sink):
        with suppress(OSError), source:
            while data := source.recv(4096):
                sink.sendall(data)

    def refuse_version_5():
        with door.accept()[0] as first:
            assert b"MQTT\x05" in first.recv(4096)
            first.sendall(refusal)
        near, far = door.accept()[0], socket.create_connection(("127.0.0.1", broker.port))
        threading.Thread(target=pass_on, args=(far, near), daemon=True).start()
        pass_on(near, far)

    with (
        Mosquitto(tmp_path) as broker,
        broker.subscriber() as take,
        socket.create_server(("127.0.0.1", 0)) as door,
    ):
        threading.Thread(target=refuse_version_5, daemon=True).start()
        with mqtt(f"mqtt://127.0.0.1:{door.getsockname()[1]}") as sender:
            sender.send(message())
        assert json.loads(take("home/alert").payload)["id"] == "a"


@pytest.mark.parametrize(
    ("severity", "own", "priority"),
    [("critical", "", "max"), ("warning", "", None), ("critical", "&priority=low", "low")],
)
def test_a_critical_alert_reaches_ntfy_as_urgent(receiver, severity, own, priority):
    target = AppriseTarget(kind="apprise", url=f"ntfy://{receiver.host}/home?mode=private{own}")
    AppriseSender(target).send(message(severity))
    assert receiver.taken[0].headers.get("x-priority") == priority


def test_a_critical_alert_reaches_pushover_as_urgent(receiver, monkeypatch):
    monkeypatch.setattr("apprise.plugins.pushover.NotifyPushover.notify_url", f"http://{receiver.host}/")
    sender = AppriseSender(AppriseTarget(kind="apprise", url=f"pover://{'u' * 30}@{'t' * 30}"))
    sender.send(message("critical"))
    sender.send(message("warning"))
    assert [b"priority=1" in post.body for post in receiver.taken] == [True, False]
