"""Zones on the page, in real Chromium."""

import asyncio
import itertools
import re
import threading
from contextlib import closing, contextmanager

import cv2
import pytest

from monitor.config.settings import Config
from monitor.engine.run import Run
from monitor.perception.zone_models import Lazy
from monitor.web import SessionControls, serving
from tests.support.browser import TAP_SOUND, Client, dashboard, eventually, expect, fake_camera, opened
from tests.support.data import shared_data
from tests.support.scenes import ColourFinder, scene, thing, walk
from tests.support.streams import CLEAR, Scripted


async def visit(look, journal):
    """Runs `look(web)` against a monitor whose detector finds the drawn scenes' things by their colour."""
    config = Config(video={"frozen_after": 0})
    with closing(
        Run(config, [], journal=journal, pushed=True, assessor=Scripted(lambda query: CLEAR))
    ) as run:
        run.session.zoning.models.detector = Lazy(ColourFinder)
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
            page.get_by_label("Watch for").fill("person")
            page.get_by_role("button", name="Save the zone").click()
            expect(page.locator(".tag.calm")).to_have_text("<b>stairs")
            page.get_by_text("Teach by example").click()
            page.get_by_role("button", name="This is safe").click()
            expect(page.get_by_role("button", name="This is safe")).to_contain_text("1")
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

    for look in (draw, watch):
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
