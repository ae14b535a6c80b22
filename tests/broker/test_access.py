"""Credentials, TLS, MQTT and the published description."""

import json
import subprocess

import pytest
from paho.mqtt import publish

from monitor.broker import layout
from monitor.broker.asyncapi import document
from monitor.broker.messages import read_lane_message
from monitor.core.errors import InputError
from monitor.sources.broker_address import parse_address
from tests.support.clips import program
from tests.support.commands import write_log
from tests.support.site import free_port, kill, listens

PASSWORD = "s3cret/p@ss#word"


def test_a_password_and_tls_are_used_and_checked_and_never_shown(site, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ed25519 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *request.split(), "-keyout", key, "-out", cert], check=True)
    site.broker("--user", "ann", "--pass", PASSWORD, "--tls", "--tlscert", cert, "--tlskey", key)
    log, trust = write_log(tmp_path / "hob.jsonl", "Smoke."), ("--set", f"broker.ca_file={cert}")

    def start(password, *words):
        return site.monitor("publish", log, "--broker", f"tls://ann:{password}@127.0.0.1:{site.port}", *words)

    right, wrong, untrusted = start(PASSWORD, *trust), start(PASSWORD + "x", *trust), start(PASSWORD)
    assert (right.wait(), wrong.wait(), untrusted.wait()) == (0, 2, 2)
    assert "Authorization" in site.output(wrong)
    assert "certificate" in site.output(untrusted)
    assert site.queues()[layout.INPUT_QUEUE]["messages"] == 2
    assert "s3cret" not in site.output()


def test_a_broker_without_tls_or_jetstream_is_refused_with_the_cause(site, tmp_path):
    site.spawn("plain", "nats-server", "-a", "127.0.0.1", "-p", site.port)
    site.wait_for(lambda: listens(site.port))
    log = write_log(tmp_path / "hob.jsonl", "Smoke.")
    plain = site.start("publish", log)
    secure = site.monitor("publish", log, "--broker", f"tls://127.0.0.1:{site.port}")
    assert (plain.wait(), secure.wait()) == (2, 2)
    assert "start nats-server with -js" in site.output(plain)
    assert "secure connection" in site.output(secure)


@pytest.mark.parametrize(
    "url", ["http://a:s3cret@host", "nats://a:s3cret@", "nats://a:s3cret", "nats://a:s3cret@host:99999", ""]
)
def test_a_bad_address_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="nats://HOST:PORT") as raised:
        parse_address(url, {"nats": 4222})
    assert "s3cret" not in str(raised.value)


def test_mqtt_events_reach_their_lanes_and_either_end_may_restart(site):
    def tell(payload):
        publish.single("home/hob/events", payload, qos=1, hostname="127.0.0.1", port=port)

    def stored():
        async def lane(js):
            return [(await js.get_msg(layout.INPUT_QUEUE, n + 1)).data for n in range(count)]

        count = site.queues().get(layout.INPUT_QUEUE, {}).get("messages", 0)
        sent = [read_lane_message(data, "") for data in site.ask(lane)]
        return [
            (one.stream, one.happened.observation.text) for one in sent if one.happened.type == "observed"
        ]

    port = free_port()
    site.broker()
    mosquitto = site.spawn("mosquitto", program("mosquitto"), "-v", "-p", port)
    bridge = site.start("publish", "--mqtt", f"mqtt://127.0.0.1:{port}/home/+/events")
    site.wait_for(lambda: "SUBACK" in site.output(mosquitto))
    tell("{junk")
    tell('{"text": "One."}')
    site.wait_for(lambda: site.output(mosquitto).count("Received PUBACK") == 2)
    kill(bridge)
    tell('{"text": "Two.", "stream": "hall"}')
    site.start("publish", "--mqtt", f"mqtt://127.0.0.1:{port}/home/+/events")
    site.wait_for(lambda: len(stored()) == 2)
    kill(mosquitto)
    mosquitto = site.spawn("mosquitto", program("mosquitto"), "-v", "-p", port)
    site.wait_for(lambda: "SUBACK" in site.output(mosquitto))
    assert stored() == [("home/hob/events", "One."), ("hall", "Two.")]
    assert "not valid JSON" in site.output(bridge)


def test_the_asyncapi_document_names_the_subjects_and_the_version():
    described = json.loads(document())
    addresses = {channel["address"] for channel in described["channels"].values()}
    assert addresses == {
        "monitor.v1.in.{lane}",
        "monitor.v1.timers",
        "monitor.v1.outcomes",
        "monitor.v1.dead",
    }
    assert described["components"]["schemas"]["Sent"]["properties"]["monitor_version"]["const"] == 1
