import base64
import hmac
import io
import json
import logging
from email.header import decode_header, make_header

import pytest

from monitor.config.settings import Config, load_config
from monitor.core.effects import Blind, Recovered
from monitor.core.errors import InputError
from monitor.engine import hub as hubs
from tests.support.mosquitto import Mosquitto
from tests.support.targets import JPEG, alert, running_hub, step, until

MARKUP = "<b>bold</b> [link](x) @everyone <!channel> \x1b[2J\x07\nDo: nothing"


async def deliver(folder, target, *effects):
    async with running_hub(folder, target) as hub:
        hub.publish(step(*effects))
    return hub.told


@pytest.mark.parametrize("secret", ["the key", "whsec_" + base64.b64encode(b"the key").decode()])
async def test_a_webhook_is_signed_and_holds_the_alert(tmp_path, receiver, monkeypatch, secret):
    monkeypatch.setenv("HOOK_SECRET", secret)
    url = f"http://ann:p%40ss@{receiver.host}/hook?a=b"
    await deliver(tmp_path, receiver.webhook(url=url, secret="${HOOK_SECRET}"), alert("a1", hazard=MARKUP))
    [post] = receiver.posts
    signed = f"a1.{post.headers['webhook-timestamp']}.".encode() + post.body
    signature = base64.b64encode(hmac.digest(b"the key", signed, "sha256")).decode()
    assert post.headers["webhook-signature"] == f"v1,{signature}"
    assert post.headers["authorization"] == "Basic " + base64.b64encode(b"ann:p@ss").decode()
    assert post.path == "/hook?a=b"
    expected = alert("a1", hazard=MARKUP).brief() | {"late": False, "raised_at": post.json["raised_at"]}
    assert post.json == expected
    assert b"\x1b" not in post.body


async def test_a_redirect_is_neither_followed_nor_taken_for_delivery(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(hubs, "GRACE_SECONDS", 0.2)
    receiver.status = 302
    async with running_hub(tmp_path, receiver.webhook()) as hub:
        hub.publish(step(alert("a")))
        await until(lambda: hub.told)
    assert "HTTP 302" in hub.told[0]
    assert {post.path for post in receiver.posts} == {"/hook"}


@pytest.mark.parametrize("picture", [True, False])
async def test_apprise_sends_the_words_and_the_newest_evidence_frame(tmp_path, receiver, picture):
    target = {"kind": "apprise", "url": f"json://{receiver.host}", "picture": picture}
    await deliver(tmp_path, target, alert("a", severity="critical"))
    assert receiver.got("title") == ["CRITICAL safety alert"]
    (words,) = receiver.got("message")
    assert words.startswith("Oil is smoking\nDo: Step back.\nWhy: It may ignite.\nSource: hall\nAt: 20")
    attached = [base64.b64decode(file["base64"]) for file in receiver.taken[0].json["attachments"]]
    assert attached == [JPEG] * picture


async def test_a_private_ntfy_server_gets_the_picture_with_the_words(tmp_path, receiver):
    await deliver(
        tmp_path, {"kind": "apprise", "url": f"ntfy://{receiver.host}/home?mode=private"}, alert("a")
    )
    [post] = receiver.taken
    assert post.body == JPEG
    assert post.path.startswith("/home?")
    assert "Oil is smoking" in str(make_header(decode_header(post.headers["x-message"])))


@pytest.mark.parametrize("kind", ["apprise", "webhook"])
async def test_a_refused_picture_does_not_cost_the_words(tmp_path, receiver, kind):
    receiver.status = lambda post: 413 if base64.b64encode(JPEG) in post.body else 200
    service = {"kind": "apprise", "url": f"json://{receiver.host}"}
    await deliver(tmp_path, service if kind == "apprise" else receiver.webhook(picture=True), alert("a"))
    assert (len(receiver.posts), len(receiver.taken)) == (2, 1)


async def test_apprise_gives_up_on_a_message_that_is_refused(tmp_path, receiver):
    receiver.status = 400
    told = await deliver(tmp_path, {"kind": "apprise", "url": f"json://{receiver.host}"}, alert("a"))
    assert told == ["notification target apprise: gave up on the alert message a: HTTP 400 Bad Request"]


@pytest.mark.parametrize(
    ("form", "live"), [("text", []), ("html", ["<"]), ("markdown", ["[link](x)", "<b>"])]
)
async def test_markup_mentions_and_escapes_stay_text(tmp_path, receiver, form, live):
    hostile = alert("a", stream=MARKUP, hazard=MARKUP, reason=MARKUP * 50, advice=MARKUP * 50)
    target = {"kind": "apprise", "url": f"json://{receiver.host}?format={form}"}
    await deliver(tmp_path, target, hostile, Blind(stream=MARKUP, time=0, cause=MARKUP))
    assert receiver.got("title") == ["WARNING safety alert", "Monitor is BLIND"]
    for message in receiver.got("message"):
        assert "bold" in message and "everyone" in message and "x1b" in message
        for piece in ["\x1b", "\x07", "@everyone", "<!channel>", "\nDo: nothing", *live]:
            assert piece not in message.replace("<br/>", "")
        assert form != "text" or len(message) < 1024


async def test_no_secret_reaches_a_log_a_message_or_the_journal(receiver, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(hubs, "GRACE_SECONDS", 0.2)
    caplog.set_level(logging.DEBUG)
    log = io.StringIO()  # What a program that logs everything would keep.
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    receiver.status = 401
    with Mosquitto(tmp_path, anonymous=False) as broker:
        config = Config(
            notify=[
                receiver.webhook(url=f"http://ann:hunter2@{receiver.host}/hunter2", secret="hunter2"),
                {"kind": "apprise", "url": f"json://ann:hunter2@{receiver.host}/hunter2"},
                {"kind": "mqtt", "url": broker.url.replace("//", "//ann:hunter2@")},
            ]
        )
        async with running_hub(tmp_path, *config.notify) as hub:
            hub.publish(step(alert("a")))
            await until(lambda: len(hub.told) >= 3)
    assert sum("HTTP 401" in words for words in hub.told) == 2
    assert sum("refused the connection: Not authorized" in words for words in hub.told) == 1
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("journal.db*")).decode("latin-1")
    for text in (log.getvalue(), str(hub.told), stored, repr(config), config.model_dump_json()):
        assert "hunter2" not in text and receiver.host not in text


@pytest.mark.parametrize(
    ("targets", "cause"),
    [
        ([{"kind": "apprise", "url": "nosuch://hunter2"}], "Apprise does not accept the url"),
        ([{"kind": "apprise", "url": "json://HOST/a json://HOST/hunter2"}], "several services"),
        ([{"kind": "apprise", "url": "json://HOST/${NOT_SET_HERE}"}], "NOT_SET_HERE is not set"),
        ([{"kind": "webhook", "url": "http://HOST/hunter2"}], "secret: Field required"),
        ([{"kind": "webhook", "url": "http://HOST", "secret": "whsec_hunter2!"}], "base64"),
        ([{"kind": "webhook", "url": "ftp://HOST/hunter2", "secret": "s"}], "https://HOST or http://HOST"),
        ([{"kind": "mqtt", "url": "mqtt://ann:hunter2#x@HOST"}], "percent-encoded"),
        ([{"kind": "mqtt", "url": "mqtt://HOST", "topic": "a/#"}], "topic"),
        ([{"kind": "mqtt", "url": "mqtt://HOST"}] * 2, "two targets are named mqtt"),
    ],
)
async def test_a_bad_target_is_refused_at_once_without_its_secret(tmp_path, receiver, targets, cause):
    own = [target | {"url": target["url"].replace("HOST", receiver.host)} for target in targets]
    with pytest.raises(InputError, match=cause) as refusal:
        async with running_hub(tmp_path, *load_config(overrides={"notify": own}).notify):
            pytest.fail("it started")
    assert "hunter2" not in str(refusal.value)


async def test_home_assistant_is_told_where_alerts_pictures_and_blindness_are(tmp_path):
    with Mosquitto(tmp_path) as broker, broker.subscriber() as take:
        async with running_hub(tmp_path, {"kind": "mqtt", "url": broker.url, "topic": "home"}) as hub:
            event = json.loads(take("homeassistant/event/home/alert/config").payload)
            image = json.loads(take("homeassistant/image/home/evidence/config").payload)
            assert take(event["availability_topic"]).payload == b"online"
            blind, recovered = (
                Blind(stream="hall", time=0, cause="c"),
                Recovered(stream="hall", time=1, since=0),
            )
            hub.publish(step(alert("a", hazard=MARKUP), blind, recovered))
        assert take(image["image_topic"]).payload == JPEG
        told = json.loads(take(event["state_topic"]).payload)
        assert (told["id"], told["hazard"], told["event_type"]) == ("a", MARKUP, "warning")
        assert told["event_type"] in event["event_types"]
        sensor = json.loads(take("homeassistant/binary_sensor/home/blind_hall/config").payload)
        assert json.loads(take(sensor["state_topic"]).payload)["type"] == "blind"
        assert take(event["availability_topic"]).payload == b"offline"
        with broker.subscriber() as take_kept:
            assert json.loads(take_kept(sensor["state_topic"]).payload)["type"] == "recovered"


async def test_a_broker_that_starts_late_gets_what_it_missed_whatever_the_stream_is_named(tmp_path):
    broker = Mosquitto(tmp_path)
    async with running_hub(tmp_path, {"kind": "mqtt", "url": broker.url, "topic": "home"}) as hub:
        hub.publish(step(Blind(stream="a/#+", time=0, cause="gone")))
        await until(lambda: hub.told)
        with broker, broker.subscriber() as take:
            await until(lambda: "delivering again" in hub.told[-1])
            assert json.loads(take("home/stream/a___-5cd8c2e0").payload)["stream"] == "a/#+"
