"""Teaching by a false-alarm mark, from the page to the journal and back."""

from tests.support.browser import dashboard, eventually, expect, opened
from tests.support.commands import objects, run, write_log
from tests.support.model_server import ModelServer, hazard


def test_a_mark_holds_its_line_through_a_restart_until_it_is_untaught(tmp_path):
    def notes(web):
        return [moment["note"] for stream in web.snapshot()["streams"] for moment in stream["timeline"]]

    with ModelServer([hazard("Smoke")]) as model:
        options = (*model.options(), "--journal", tmp_path / "j.db")
        with dashboard(*options) as web:
            web.post("/api/events", {"text": "The toast smokes."})
            (alert,) = web.alerts(1)
            web.post(f"/api/alerts/{alert['id']}/mark", {"mark": "false_alarm"})
            web.post("/api/events", {"text": "the toast smokes"})
            eventually(lambda: "Smoke (taught)" in notes(web))
            web.stop()
        with dashboard(*options) as web, opened(web.url) as page:
            web.post("/api/events", {"text": "07:40 The toast smokes!"})
            eventually(lambda: notes(web).count("Smoke (taught)") == 2)
            page.get_by_text("Held as false alarms").click()
            expect(page.locator(".lessons li")).to_contain_text("The toast smokes.")
            page.get_by_role("button", name="Un-teach").click()
            expect(page.locator(".lessons")).to_be_hidden()
            web.post("/api/events", {"text": "The toast smokes."})
            assert len(web.alerts(2)) == 2


def test_a_mark_on_a_file_that_has_ended_holds_in_its_next_run(tmp_path):
    log = write_log(tmp_path / "hall.jsonl", "The toast smokes.")
    with ModelServer([hazard("Smoke")]) as model:
        options = (log, *model.options(), "--journal", tmp_path / "j.db")
        with dashboard(*options) as web:
            (alert,) = web.alerts(1)
            assert web.post(f"/api/alerts/{alert['id']}/mark", {"mark": "false_alarm"}).status == 200
            web.stop()
        (summary,) = objects(run("watch", *options, "--json").stdout)
    assert (summary["alerts"], summary["suppressed"]) == (0, 1)
