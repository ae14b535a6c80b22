"""The page, in real Chromium."""

import re
import signal
import threading

import pytest

from monitor.sources.frames import decode_picture
from monitor.web.access import TOKEN_VARIABLE
from tests.support.browser import TAP_SOUND, dashboard, eventually, expect, fake_camera, opened
from tests.support.clips import encode, room, with_box, write_clip
from tests.support.data import shared_data
from tests.support.model_server import CLEAR, Answer, ModelServer, hazard
from tests.support.mosquitto import Mosquitto
from tests.support.site import free_port

EVERY = ("--set", "trigger.kind=every", "--set", "model.tries=1", "--set", "queue.max_pause=1")
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b> \x1b[31m \u202e'
AS_TEXT = '<img src=x onerror="document.title=1"><b>bold</b> \\u001b[31m \\u202e'


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera")
    frames = (with_box(room(), 20 * step, 100, 60, 160) for step in range(20))
    return fake_camera(write_clip(folder / "walk.mp4", frames), folder)


def picture_in(page, web, selector):
    """The picture that an image on the page shows, once the browser has decoded it."""
    image = page.locator(selector).first
    image.scroll_into_view_if_needed()
    source = eventually(lambda: image.evaluate("image => image.naturalWidth && image.getAttribute('src')"))
    return decode_picture(web.get(source).body)


def type_event(page, text):
    page.get_by_label("An event").fill(text)
    page.keyboard.press("Enter")


def test_from_the_camera_to_an_alert_a_silence_and_a_dead_model(camera):
    masks = ("--set", "video.masks=[{rectangle=[0, 0, 0.5, 1]}]")
    with (
        ModelServer([CLEAR]) as model,
        dashboard(*model.options(), *EVERY, *masks) as web,
        opened(web.url, camera=camera) as page,
    ):
        headline, badge = page.locator(".headline"), page.locator(".stream .badge")
        expect(headline).to_have_text("Nothing is being watched")
        page.get_by_role("button", name="Use this camera").click()
        expect(headline).to_have_text("No hazard seen")

        model.script = [hazard()]
        alert = page.locator("#open-alerts .alert")
        for words in (
            "Warning",
            "Oil is smoking in the pan",
            "It may ignite.",
            "Step back.",
            "s after capture",
        ):
            expect(alert).to_contain_text(words)
        for selector in (".alert .evidence img", ".picture img"):
            shown = picture_in(page, web, selector)
            width = shown.shape[1]
            assert shown[:, : width // 2 - 16].max() < 8 < 80 < shown[:, width // 2 + 16 :].mean()
        assert page.locator("video, canvas").count() == 0  # No unmasked preview.

        page.get_by_text("Silence and sensitivity").click()
        page.get_by_role("button", name="1 hour").click()
        expect(page.locator(".detail")).to_contain_text("Silenced: browser")
        model.script = [hazard("A child reaches for a knife", reason="Sharp.", severity="critical")]
        expect(page.locator('.moment[title*="knife (silence)"]').first).to_be_visible()
        assert len(web.get("/api/alerts").json) == 1
        page.get_by_role("button", name="Lift").click()
        expect(alert).to_have_count(2)
        page.get_by_role("button", name="Acknowledge all").click()

        model.script = [Answer(drop=True)]
        expect(headline).to_have_text("Blind on 1 stream")
        expect(badge).to_have_text("Blind")
        model.script = [CLEAR]
        expect(badge).to_have_text("Clear")
        page.get_by_role("button", name="Turn the camera off").click()
        expect(page.locator(".cause")).to_contain_text("the browser's camera was turned off")
        page.get_by_role("button", name="Dismiss").click()
        expect(badge).to_have_text("Ended")


def test_markup_in_an_event_a_name_or_a_reply_stays_text(tmp_path):
    reply = hazard(MARKUP, reason=MARKUP, advice=MARKUP)
    with ModelServer([reply]) as model, dashboard(*model.options()) as web, opened(web.url) as page:
        web.post("/api/events", {"text": MARKUP, "stream": MARKUP, "location": MARKUP})
        for selector in (".where", ".evidence", ".stream h3", ".tail", ".detail"):
            expect(page.locator(selector)).to_contain_text(AS_TEXT)
        page.get_by_role("button", name="See the window").click()
        for selector in (".alert h3", ".advice", ".reason", "#window .evidence", "#window .received"):
            expect(page.locator(selector)).to_contain_text("<b>bold</b>")
        assert page.locator('b, img[src="x"]').count() == 0
        assert not {"\x1b", "\u202e"} & set(page.locator("body").text_content() + web.stop()[1])


def test_a_phone_and_a_keyboard_reach_a_window_a_mark_the_sensitivity_and_sound():
    caps = ("--set", "model.max_calls_per_hour=50")
    with (
        ModelServer([CLEAR, hazard()]) as model,
        dashboard(*model.options(), *caps) as web,
        opened(web.url, viewport={"width": 340, "height": 700}) as page,
    ):
        page.evaluate(f"() => {{ {TAP_SOUND} }}")
        page.get_by_label("Sound").select_option("speak")
        type_event(page, "Tea is made. " + "x" * 300)
        expect(page.locator(".stream .badge")).to_have_text("Clear")
        notes = page.evaluate("heard.notes")
        type_event(page, "Oil smokes.")
        expect(page.locator("#usage")).to_contain_text("2 of 50")
        expect(page.locator(".tail .cited .text")).to_have_text("Oil smokes.")
        heard = page.evaluate("heard")
        assert heard["words"][-1] == ["Oil is smoking in the pan. Step back.", True]
        assert heard["notes"] > notes
        assert page.evaluate("document.documentElement.scrollWidth") == 340

        for button in page.locator("#inputs > button").all():
            assert button.evaluate("button => button.scrollWidth <= button.clientWidth")

        page.locator(".tail").focus()
        for key in ("Tab", "ArrowLeft", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#window .received")).to_have_text('{"hazards": []}')
        assert model.requests[0].text in page.locator("#window .sent").text_content()
        for key in ("Escape", "Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "ArrowRight"):
            page.keyboard.press(key)
        eventually(lambda: web.snapshot()["streams"][0]["threshold"] == 0.45)

        page.get_by_role("button", name="Silence 10 min").press("Enter")
        expect(page.locator(".silenced")).to_contain_text("Silenced for 10 min: Oil is smoking in the pan")
        page.get_by_role("button", name="False alarm").press("Enter")
        expect(page.locator("#history .marked")).to_have_text("Marked as a false alarm")


def test_a_page_knows_when_its_server_is_gone_and_finds_its_history_after_a_restart(tmp_path):
    port, picture = free_port(), tmp_path / "stove.png"
    picture.write_bytes(encode(room(), "PNG"))
    with ModelServer([hazard()]) as model, opened("about:blank") as page:
        headline = page.locator(".headline")
        with dashboard(*model.options(), port=port) as web:
            page.goto(web.url)
            page.set_input_files("#file", picture)
            page.get_by_role("button", name="Acknowledge", exact=True).click()
            expect(headline).to_have_text("Nothing is being watched")
            web.process.send_signal(signal.SIGSTOP)  # Hung, with its connection still open.
            expect(headline).to_have_text("No connection to the monitor")
            expect(page.locator(".stream .badge")).to_have_text("Unknown")
        with dashboard(*model.options(), port=port) as web:
            expect(page.locator("#earlier .badge")).to_have_text("Not running")
            expect(page.locator("#earlier .moment")).to_have_attribute("data-kind", "alert")
            expect(page.locator("#history .marked")).to_have_text("Acknowledged")
            page.get_by_text("Past alerts").click()
            assert round(picture_in(page, web, "#history img").mean()) == round(room().mean())
            page.get_by_role("button", name="See the window").click()
            expect(page.locator("#window")).to_contain_text("no longer in memory")


def test_a_half_filled_form_and_the_cameras_stream_outlast_a_restart(camera):
    port = free_port()
    with ModelServer([CLEAR]) as model, opened("about:blank", camera=camera) as page:
        with dashboard(*model.options(), port=port) as web:
            page.goto(web.url)
            page.get_by_role("button", name="Use this camera").click()
            page.get_by_role("button", name="Add a privacy mask").click()
            saving = []
            page.route("**/api/masks", lambda route: saving.append(route))
            page.get_by_role("button", name="Save the mask").click()
            page.get_by_role("button", name="Add a zone").click()
            page.get_by_label("Name", exact=True).fill("stairs")
            saving[0].continue_()  # The mask is saved only once the next form is open.
            expect(page.get_by_text("Privacy mask 1")).to_be_visible()
        expect(page.locator(".headline")).to_have_text("No connection to the monitor")
        with dashboard(*model.options(), port=port) as web:
            expect(page.locator("#streams .badge")).to_have_text("Clear")
            expect(page.get_by_label("Name", exact=True)).to_have_value("stairs")
            page.reload()
            page.get_by_role("button", name="Use this camera").click()
            expect(page.locator("#streams .badge")).to_have_text("Clear")
            assert [(s["name"], len(s["masks"])) for s in web.snapshot()["streams"]] == [("browser", 1)]


def test_dismiss_gives_up_on_a_dead_alarm_and_on_unreadable_replies():
    smoke = {"stream": "hall", "entity": "binary_sensor.smoke", "device_class": "smoke"}
    with (
        ModelServer([Answer(text="Hm.")]) as model,
        dashboard(*model.options(), *EVERY, "--set", "signals.ask_after=0") as web,
        opened(web.url) as page,
    ):
        for event in (smoke | {"state": "off"}, smoke | {"state": "unavailable"}, {"text": "Tea is made."}):
            web.post("/api/events", event)
        expect(page.locator('[data-name="events"] .cause')).to_contain_text("1 input never assessed")
        for name in ("hall", "events"):
            card = page.locator(f'[data-name="{name}"]')
            expect(card.locator(".badge")).to_have_text("Blind")
            card.get_by_role("button", name="Dismiss").click()
            expect(card.locator(".cause")).to_be_hidden()
        assert web.get("/healthz").json["blind"] == 0


def test_a_topic_that_is_connected_and_quiet_is_said_to_be_so(tmp_path):
    with (
        Mosquitto(tmp_path) as broker,
        ModelServer() as model,
        dashboard(f"{broker.url}/home/%23", *model.options()) as web,
    ):
        eventually(lambda: web.snapshot()["banner"]["headline"] == "Connected, and waiting for input")


def test_the_token_opens_the_page(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, token := "a+token&for/this=test")
    with ModelServer() as model, dashboard(*model.options()) as web, opened(web.url) as page:
        for typed, answer in (("wrong", "That is not the token."), (token, "Nothing is being watched")):
            page.get_by_label("token").fill(typed)
            page.keyboard.press("Enter")
            expect(page.get_by_text(answer)).to_be_visible()
        page.context.clear_cookies()  # As good as a new token.
        web.stop()
        with dashboard(*model.options(), port=web.port):
            expect(page.get_by_label("token")).to_be_visible()


def test_a_burst_a_double_tap_and_two_silences_on_a_phone():
    advisories = [hazard(f"Dust in room {number}", severity="advisory") for number in range(8)]
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    with (
        ModelServer(
            [advisories, hazard("Fire", severity="critical"), hazard("Crumbs", severity="advisory")]
        ) as model,
        dashboard(*model.options()) as web,
        opened(web.url, **phone) as page,
    ):
        page.evaluate(f"() => {{ {TAP_SOUND} }}")
        page.get_by_label("Sound").select_option("chime")
        eventually(lambda: page.evaluate("heard.notes"))
        for count in (8, 9, 10):
            web.post("/api/events", {"text": "Something happens."})
            web.alerts(count)
        alerts = page.locator("#open-alerts .alert")
        expect(alerts).to_have_count(10)
        expect(alerts.first).to_contain_text("Fire")
        assert 1175 in page.evaluate("heard.pitches")

        button = alerts.nth(1).get_by_role("button", name="Acknowledge")
        button.scroll_into_view_if_needed()
        box = button.bounding_box()
        for _ in range(2):
            page.touchscreen.tap(box["x"] + 9, box["y"] + 9)
            page.wait_for_timeout(200)
        expect(page.locator("main")).not_to_have_class("settling")
        expect(alerts).to_have_count(9)

        posts = []
        page.on("request", lambda request: request.method == "POST" and posts.append(request))
        page.get_by_role("button", name="Acknowledge all").tap()
        expect(alerts).to_have_count(0)
        assert len(posts) == 1

        for title in ("Fire", None):
            web.post("/api/silence", {"stream": "events", "seconds": 600, "hazard": title})
        lift = page.locator(".silenced li", has_text="every alert").get_by_role("button")
        assert min(lift.bounding_box()[side] for side in ("width", "height")) >= 44
        lift.tap()
        expect(page.locator(".silenced li")).to_have_text([re.compile(": Fire")])


def test_files_that_fail_stay_in_view_and_every_window_of_one_can_be_opened(tmp_path):
    answer = threading.Event()
    log = tmp_path / "day.log"
    log.write_text("".join(f"07:{minute:02} Minute {minute} passes.\n" for minute in range(55)))
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    (tmp_path / "empty.log").touch()
    with (
        ModelServer(lambda _: answer.wait(60) and CLEAR) as model,
        dashboard(*model.options()) as web,
        opened(web.url) as page,
    ):
        page.set_input_files("#file", [tmp_path / name for name in ("empty.log", "broken.mp4", "day.log")])
        expect(page.locator("#refusals")).to_contain_text("Can't watch empty.log: the file is empty")
        expect(page.locator('[data-name="broken"] .badge')).to_have_text("Missed input")
        day = page.locator('[data-name="day"]')
        day.locator(".moment").click()
        expect(page.locator("#window")).to_contain_text("has not answered yet")
        answer.set()
        expect(day.locator(".badge")).to_have_text("Ended")
        expect(page.locator("#window .received")).to_be_visible()
        page.keyboard.press("Escape")
        expect(day.locator(".from")).to_have_text("From 07:00")
        day.locator(".moment").first.click()
        page.get_by_role("button", name="Earlier").click()
        expect(page.locator("#window")).to_contain_text("Window 6:")


@pytest.mark.embedded
@pytest.mark.timeout(600)
def test_the_embedded_model_sees_a_fall_through_the_browsers_camera(tmp_path):
    pytest.importorskip("torch", reason="the local extra is not installed")
    camera = fake_camera(shared_data("falls") / "s3_fall_20.mp4", tmp_path)
    with dashboard() as web, opened(web.url, camera=camera) as page:
        page.get_by_role("button", name="Use this camera").click()
        alert = page.locator("#open-alerts .alert", has_text=re.compile("fall|floor", re.I))
        expect(alert.first).to_be_visible(timeout=180_000)
        assert picture_in(page, web, ".alert .evidence img").std() > 10
