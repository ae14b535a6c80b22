import io

from rich.console import Console

from monitor.cli.terminal import TerminalView
from monitor.core.batch import Batch
from monitor.core.inputs import Lost, Tick
from monitor.core.watcher import Watcher
from monitor.status.board import Board
from tests.support.streams import event, found, play


def test_the_view_shows_blindness_and_keeps_markup_and_escapes_as_text():
    screen, board = io.StringIO(), Board()
    view = TerminalView(board, Console(file=screen, width=100, force_terminal=True, color_system=None))
    inputs = [event(0), Lost(time=3, cause="[/] no signal")]
    effects = play(Watcher(), inputs, lambda query: found("[link=x]Fire\x1b]0;title\x07"))
    for listener in (board, view):
        listener.hear(Batch("[b]hall", "e", Tick(time=0), tuple(effects)))
    view.close(board.summary())
    shown = screen.getvalue()
    assert r"[link=x]Fire\x1b]0;title\x07" in shown
    assert "BLIND: [/] no signal" in shown
    assert any("[b]hall" in line and "BLIND" in line for line in shown.splitlines())
