"""Zones on the page, in real Chromium."""

import asyncio
import itertools
import re
import threading
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest

from monitor.config.settings import Config
from monitor.engine.run import MonitorRun
from monitor.perception.zone_models import Lazy
from monitor.sources.frames import decode_picture
from monitor.web import SessionControls, serving
from tests.support.browser import TAP_SOUND, Client, dashboard, eventually, expect, fake_camera, opened
from tests.support.clips import encode
from tests.support.data import shared_data
from tests.support.scenes import ColourFinder, scene, thing, walk
from tests.support.streams import CLEAR, Scripted


class ColourEncoder:
    """A picture model that sees only how much of each colour there is."""

    def encode(self, picture):
        mean = np.asarray(picture, np.float32).mean(axis=(0, 1))
        return mean / np.linalg.norm(mean)


async def visit(look, journal):
    """Runs `look(web)` against a monitor whose detector and picture model go by colour."""
    config = Config(video={"frozen_after": 0})
    with closing(
        MonitorRun(config, [], journal=journal, pushed=True, assessor=Scripted(lambda query: CLEAR))
    ) as run:
        run.session.zoning.models.detector = Lazy(ColourFinder)
        run.session.zoning.models.encoder = Lazy(ColourEncoder)
        async with run.watching(), serving(run.hub, config, 0, SessionControls(run.session)) as url:
            await asyncio.to_thread(look, Client(url))


@contextmanager
def filming(web, pictures):
    stop = threading.Event()

    def film():
        for picture in itertools.cycle([cv2.imencode(".jpg", one)[1].tobytes() for one in pictures]):
            web.post("/api/cameras/one", picture)
            if stop.wait(0.5):
                return

    (thread := threading.Thread(target=film)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def zones(web):
    return {zone["name"]: zone for zone in web.get("/api/zones?stream=browser").json}


def show(web, picture, camera="one"):
    """Sends one frame. Gives its stream as the page would show it."""
    name = web.post(f"/api/cameras/{camera}", encode(picture)).json["stream"]
    web.post("/api/alerts/mark", {"ids": [], "mark": None})  # It is answered once all before it is told.
    return next(stream for stream in web.snapshot()["streams"] if stream["name"] == name)


GATE = {"name": "gate", "rectangle": [0.3, 0.3, 0.7, 0.9]}


def gate(state, take):
    """A cat stands for the open gate. No two takes are quite alike."""
    return scene(thing(0.5 + take / 200, label="cat" if state == "dangerous" else "cup", width=0.2))


def teach(web, lesson, picture):
    show(web, picture)
    return web.post("/api/zones/teach", {"stream": "browser", "name": "gate", "lesson": lesson})


async def test_a_slip_in_teaching_is_shown_changes_no_verdict_and_can_be_removed(tmp_path):
    def look(web):
        show(web, scene())
        web.post("/api/zones", {"stream": "browser", "zone": GATE})  # It also watches for a person.
        for take in range(5):
            for state in ("safe", "dangerous"):
                assert teach(web, state, gate(state, take)).status == 200
        teach(web, "safe", gate("dangerous", 6))
        for state in ("safe", "dangerous"):
            assert show(web, gate(state, 6))["scene"]["zones"][0]["likeness"] == state
        assert {alert["hazard"] for alert in web.alerts(1)} == {"gate looks dangerous"}
        with opened(web.url) as page:
            expect(page.locator(".conflict")).to_contain_text("Conflict: 1 example")
            slip = page.locator(".examples li", has_text="safe?")
            shown = decode_picture(web.get(slip.locator("img").get_attribute("src")).body)
            assert (shown.shape[1], shown[100, 150, 1] > 150) == (pytest.approx(256, abs=2), True)
            slip.get_by_role("button").click()
            expect(page.locator(".examples li")).to_have_count(10)
            expect(page.locator(".conflict")).to_be_hidden()
            with page.expect_event("dialog") as asked:
                page.once("dialog", lambda dialog: dialog.dismiss())
                page.get_by_role("button", name="Forget the examples").click()
            assert "Forget all" in asked.value.message and zones(web)["gate"]["safe"] == 5

    await visit(look, tmp_path / "j.db")


async def test_an_untaught_zone_is_neither_blind_nor_green_and_a_camera_that_is_off_teaches_nothing(tmp_path):
    def look(web):
        show(web, scene())
        for zone in (GATE | {"objects": []}, GATE | {"name": "steps"}):
            web.post("/api/zones", {"stream": "browser", "zone": zone})
        with opened(web.url) as page:
            button = page.get_by_role("button", name="This is safe").first
            with filming(web, [scene()]):
                expect(page.locator(".headline")).to_have_text("A zone needs its examples")
                expect(page.locator(".guesses")).to_contain_text("Steps: clear")
                place = button.bounding_box()
            web.request("DELETE", "/api/cameras/one")
            taught = web.post("/api/zones/teach", {"stream": "browser", "name": "gate", "lesson": "safe"})
            assert "no live picture" in taught.json["error"]
            expect(page.locator(".guesses")).to_contain_text("Steps: not watched")
            expect(page.locator(".scene .calm")).to_have_count(0)
            expect(button).to_be_disabled()
            assert button.bounding_box() == place

    await visit(look, tmp_path / "j.db")


async def test_each_camera_keeps_its_zones_and_masks_in_whichever_order_they_come(tmp_path):
    def first(web):
        assert [show(web, scene(), camera)["name"] for camera in ("one", "two")] == ["browser", "browser-2"]
        web.post("/api/zones", {"stream": "browser-2", "zone": GATE})
        with opened(web.url) as page:
            card = page.locator('[data-name="browser"]')
            expect(card).to_contain_text("Mask any television or screen")
            card.get_by_role("button", name="Add a privacy mask").click()
            page.get_by_role("button", name="Save the mask").click()
            expect(card).to_contain_text("Privacy mask 1")

    def middle(web, stream):
        return decode_picture(web.get(f"/api/frame?key={stream['frame']}").body)[150:250, 260:380].max()

    def second(web):
        new, two, one = (show(web, scene(), camera) for camera in ("new", "two", "one"))
        assert [stream["name"] for stream in (one, two, new)] == ["browser", "browser-2", "browser-3"]
        assert [len(stream["zones"]) for stream in (one, two, new)] == [0, 1, 0]
        assert middle(web, one) < 8 < 80 < middle(web, two)
        web.post("/api/masks/remove", {"stream": "browser", "mask": {"polygon": one["masks"][0]}})
        assert middle(web, show(web, scene())) > 80

    for look in (first, second):
        await visit(look, tmp_path / "j.db")


async def test_a_zone_is_drawn_kept_and_counts_down_to_a_warning(tmp_path):
    def draw(web):
        with (
            filming(web, walk(0.1, 0.12, 3)),
            opened(web.url, viewport={"width": 1200, "height": 1200}) as page,
        ):
            page.get_by_role("button", name="Add a zone").click()
            page.get_by_label("Name", exact=True).fill("<b>stairs")
            page.get_by_label("The warning").fill("Heading for the open stairs")
            box = page.locator(".handles").bounding_box()
            page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 0.6 * box["height"])
            page.mouse.down()
            page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 0.95 * box["height"], steps=3)
            page.mouse.up()
            page.get_by_label("The whole zone").press("Shift+ArrowRight")
            page.get_by_role("button", name="Add a corner").click()
            page.get_by_label("Watch for").fill("persn")
            eventually(
                lambda: page.keyboard.press("Enter") or page.locator(".zone-form .error").text_content()
            )
            expect(page.locator(".zone-form .error")).to_contain_text("try 'person'")
            page.get_by_label("Watch for").fill("people")
            page.keyboard.press("Enter")
            expect(page.locator(".zone-form .error")).to_contain_text("use 'person' for anyone")
            page.get_by_label("Watch for").fill("x" * 61)
            page.keyboard.press("Enter")
            expect(page.locator(".zone-form .error")).to_contain_text("“Watch for” is over the limit of 60")
            page.get_by_label("Watch for").fill("person")
            page.get_by_role("button", name="Save the zone").click()
            expect(page.locator(".tag.calm")).to_have_text("<b>stairs")
            page.get_by_text("Teach by example").click()
            page.get_by_role("button", name="This is safe").click()
            expect(page.get_by_role("button", name="This is safe")).to_contain_text("1")
            page.once("dialog", lambda asked: asked.accept())
            page.get_by_role("button", name="Forget the examples").click()
            expect(page.get_by_role("button", name="This is safe")).to_contain_text("0")

    def watch(web):
        corners = zones(web)["<b>stairs"]["corners"]
        assert (len(corners), corners[0]) == (5, pytest.approx([0.75, 0.6], abs=0.01))
        with opened(web.url) as page, filming(web, [*walk(0.1, 0.72, 12), *[scene(thing(0.1))] * 2]):
            expect(page.locator(".countdown")).to_have_text(re.compile(r"\d\.\d s"))
            expect(page.locator(".scene .course")).to_be_attached()
            alert = page.locator("#open-alerts .alert").first
            expect(alert).to_contain_text("Heading for the open stairs")
            expect(alert.get_by_role("button", name="See the window")).to_be_hidden()
            page.get_by_role("button", name="Edit").click()
            page.get_by_role("button", name="Delete the zone").click()
            eventually(lambda: not zones(web))

    def explain(web):
        with opened(web.url) as page:
            page.get_by_text("Streams of earlier runs").click()
            page.locator('.timeline [data-kind="alert"]').first.click()
            expect(page.locator("#window")).to_contain_text("from the zone")
            eventually(lambda: page.locator("#window img").evaluate("image => image.naturalWidth"))

    for look in (draw, watch, explain):
        await visit(look, tmp_path / "j.db")


@pytest.mark.embedded
@pytest.mark.timeout(900)
def test_the_demo_leads_from_the_camera_to_a_spoken_warning_and_a_retake(tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    clip = shared_data("harmless-video") / "one-by-one-person-detection.mp4"
    with (
        dashboard(command=("demo", "camera")) as web,
        opened(web.url, camera=fake_camera(clip, tmp_path, seconds=20)) as page,
    ):
        page.evaluate(f"() => {{ {TAP_SOUND} }}")
        page.get_by_role("button", name="Use this camera").click()
        page.get_by_role("button", name="Lean towards a hot hob").click()
        expect(page.locator("#guide")).to_contain_text("That was the warning", timeout=120_000)
        spoken = ["You are heading for the hot hob. Stop, and lean back.", True]
        eventually(lambda: page.evaluate("heard.words").count(spoken) >= 2, 120)
