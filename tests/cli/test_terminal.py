import io
import sys
from pathlib import Path

import pytest
from rich.console import Console

from monitor.cli.screen import Screen
from monitor.cli.terminal import TerminalView
from monitor.cli.wording import describe
from monitor.core.errors import Problem
from monitor.core.inputs import Lost
from monitor.core.state import State
from monitor.core.step import Step
from monitor.core.watcher import Watcher
from monitor.engine.hub import Hub
from tests.support.commands import objects
from tests.support.streams import event, found, only, play
from tests.support.targets import alert


def test_the_view_shows_blindness_and_keeps_markup_and_escapes_as_text():
    screen, hub = io.StringIO(), Hub()
    view = TerminalView(hub.status, Console(file=screen, width=100, force_terminal=True, color_system=None))
    inputs = [event(0), Lost(time=3, cause="[/] no signal")]
    effects = play(
        Watcher(), inputs, lambda query: found("[link=x]Fire\x1b]0;title\x07"), state=State(stream="[b]hall")
    )
    for notice in (*only("alert", effects), *only("blind", effects)):
        hub.publish(Step.of(notice))
        view.show(notice)
    view.close(hub.status.summary())
    shown = screen.getvalue()
    assert r"[link=x]Fire\x1b]0;title\x07" in shown
    assert "BLIND: [/] no signal" in shown
    assert any("[b]hall" in line and "BLIND" in line for line in shown.splitlines())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_full_standard_error_costs_no_alert(tmp_path, monkeypatch):
    with Path("/dev/full").open("w") as full, (tmp_path / "out").open("w") as out:
        monkeypatch.setattr(sys, "stderr", full)
        monkeypatch.setattr(sys, "stdout", out)
        screen = Screen(Hub().status, as_json=True)
        screen.problem(Problem("hall", "line 2 is bad"))
        screen.hear(Step.of(alert("a")))
        screen.close()
    assert [line["type"] for line in objects((tmp_path / "out").read_text())] == ["alert", "summary"]


@pytest.mark.parametrize(("clock", "shown"), [("10:15", "[10:15]"), (None, "[2:35:00]")])
def test_an_alert_is_printed_with_its_logs_time_of_day(clock, shown):
    seen = event(0, 9300).model_copy(update={"clock": clock})
    (raised,) = only("alert", play(Watcher(), [seen], lambda query: found("Fire")))
    assert describe(raised).startswith(shown)
