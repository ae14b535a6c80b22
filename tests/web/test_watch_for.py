"""A person's own words to watch for, the demo with a chat model, and the stage view."""

import json

from tests.support.browser import TAP_SOUND, dashboard, eventually, expect, fake_camera, opened
from tests.support.clips import room, with_box, write_clip
from tests.support.commands import run, write_log
from tests.support.model_server import CLEAR, Answer, ModelServer, hazard

KNIFE, KETTLE = "a knife near the edge", "the kettle is on"


def test_the_flags_words_reach_every_stream_and_are_refused_without_a_chat_model(tmp_path):
    log = write_log(tmp_path / "hall.jsonl", "Tea is made.")
    clip = write_clip(tmp_path / "yard.mp4", [room()] * 5)
    with ModelServer([CLEAR]) as model:
        assert run("watch", log, clip, *model.options(), "--watch-for", KNIFE).returncode == 0
    assert len(model.requests) >= 2 and all(KNIFE in request.system for request in model.requests)
    for command in (("watch", log), ("demo",), ("demo", "camera")):
        done = run(*command, "--watch-for", KNIFE)
        assert done.returncode == 2 and "need a chat model" in done.stderr


def test_words_apply_at_once_are_kept_over_a_restart_and_can_be_cleared():
    def asked(web):
        count = len(model.requests)
        web.post("/api/events", {"text": "Tea is made."})
        eventually(lambda: len(model.requests) > count and web.snapshot()["streams"][0]["state"] == "clear")
        return [words for words in (KNIFE, KETTLE) if words in model.requests[-1].system]

    with ModelServer([CLEAR]) as model:
        with dashboard(*model.options(), "--watch-for", KNIFE) as web:
            assert asked(web) == [KNIFE]
            assert web.post("/api/watch-for", {"stream": "events", "text": KETTLE}).status == 202
            assert asked(web) == [KETTLE]
        with dashboard(*model.options()) as web:
            assert (asked(web), web.snapshot()["streams"][0]["watch_for"]) == ([KETTLE], KETTLE)
            web.post("/api/watch-for", {"stream": "events", "text": ""})
            assert asked(web) == []


def test_the_demo_asks_continuously_and_its_stage_view_warns_in_large_type_and_aloud(tmp_path, monkeypatch):
    def script(request):
        found = [hazard("A knife is at the edge")] if KNIFE in request.system else []
        return Answer(text=json.dumps({"hazards": found, "scene": "Someone <b>cooks</b>."}))

    monkeypatch.setenv("BROWSER", "true")
    frames = (with_box(room(), 100 + step % 2, 100, 60, 160) for step in range(20))
    camera = fake_camera(write_clip(tmp_path / "still.mp4", frames), tmp_path)
    options = ("--set", "model.input_price=1000", "--set", "model.output_price=0")
    options += ("--set", f"detector.name='{tmp_path}'")  # The demo must do without one.
    with (
        ModelServer(script) as model,
        dashboard(*model.options(), *options, command=("demo", "camera")) as web,
        opened(web.url, camera=camera, viewport={"width": 1280, "height": 800}) as page,
    ):
        page.evaluate(f"() => {{ {TAP_SOUND} }}")
        expect(page.locator("#guide")).to_contain_text("The pictures are sent to openai:")
        page.get_by_role("button", name="Use this camera").click()
        page.get_by_role("button", name="Stage view").click()
        expect(page.locator(".said")).to_contain_text("Someone <b>cooks</b>.")
        eventually(lambda: len(model.requests) >= 4)
        expect(page.locator("#usage")).to_contain_text("Spend0.")
        page.get_by_label("what to look out for").fill(KNIFE)
        page.keyboard.press("Enter")
        warning = page.locator(".verdict strong")
        expect(warning).to_have_text("A knife is at the edge")
        assert warning.evaluate("words => parseFloat(getComputedStyle(words).fontSize)") >= 40
        assert page.locator(".picture img").bounding_box()["width"] > 700
        assert page.evaluate("document.documentElement.scrollHeight") <= 800
        eventually(lambda: ["A knife is at the edge. Step back.", True] in page.evaluate("heard.words"))
        page.keyboard.press("Escape")
        expect(page.locator("#open-alerts .alert")).to_be_visible()


def test_the_guide_keeps_its_steps_and_its_buttons_in_view_and_counts_only_a_new_warning(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("BROWSER", "true")
    camera = fake_camera(write_clip(tmp_path / "still.mp4", [room()] * 10), tmp_path)
    options = ("--set", f"detector.name='{tmp_path}'", "--set", "video.frozen_after=0")
    with (
        ModelServer([CLEAR]) as model,
        dashboard(*model.options(), *options, command=("demo", "camera")) as web,
        opened(web.url, camera=camera, viewport={"width": 1280, "height": 800}) as page,
    ):
        page.get_by_role("button", name="Use this camera").click()
        page.get_by_role("button", name="Teach it a stair gate").click()
        expect(page.locator(".headline")).to_have_text("A zone needs its examples")
        expect(page.get_by_role("button", name="This is dangerous")).to_be_in_viewport(ratio=1)
        guide = """async (age) => {
            const { now, state } = await import("/static/js/state.js");
            state.alerts.set("old", { rule: "zone:gate", at: now() - age });
            (await import("/static/js/guide.js")).showGuide();
            state.alerts.delete("old");
            return document.querySelector("#guide").innerText;
        }"""
        assert "That was the warning" not in page.evaluate(guide, 600)
        assert all(
            words in page.evaluate(guide, 0) for words in ("That was the warning", "A book is the gate")
        )


def test_look_now_asks_whatever_the_trigger_says(tmp_path):
    camera = fake_camera(write_clip(tmp_path / "still.mp4", [room()] * 10), tmp_path)
    rarely = ("--set", "trigger.kind=interval", "--set", "trigger.seconds=600")
    with (
        ModelServer([CLEAR, hazard()]) as model,
        dashboard(*model.options(), *rarely, "--set", "video.frozen_after=0") as web,
        opened(web.url, camera=camera) as page,
    ):
        page.get_by_role("button", name="Use this camera").click()
        page.get_by_role("button", name="Stage view").click()
        expect(page.locator(".verdict strong")).to_have_text("No hazard seen")
        page.get_by_role("button", name="Look now").click()
        expect(page.locator(".verdict strong")).to_have_text("Oil is smoking in the pan")
        assert len(model.requests) == 2
