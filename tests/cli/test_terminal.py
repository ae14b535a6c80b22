import io

from rich.console import Console

from monitor.cli.terminal import TerminalView
from monitor.core.inputs import Lost
from monitor.core.state import State
from monitor.core.step import Step
from monitor.core.watcher import Watcher
from monitor.engine.hub import Hub
from tests.support.streams import event, found, only, play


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
