"""The terminal view: alerts scroll by, above a live table of the streams."""

from rich import box
from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from monitor.cli.wording import describe, describe_summary
from monitor.core.batch import Batch, Problem
from monitor.core.effects import Alert, Recovered
from monitor.core.text import clock, plain
from monitor.core.types import SEVERITIES
from monitor.status.board import Board, Summary

MAX_ROWS = 12
_SEVERITY_STYLES = {"advisory": "cyan", "warning": "yellow", "critical": "bold red"}
_STATE_STYLES = {"watching": "green", "assessing": "cyan", "ended": "dim", "blind": "bold white on magenta"}


def alert_panel(alert: Alert, when: str) -> Panel:
    body = Table.grid(padding=(0, 1))
    body.add_column(style="dim")
    body.add_column(overflow="fold")
    body.add_row("What", Text(plain(alert.hazard), style="bold"))
    for label, words in (("Why", alert.reason), ("Do", alert.advice)):
        if words:
            body.add_row(label, Text(plain(words)))
    title = Text(plain(f"{alert.severity.upper()} · {alert.stream} · {when}"))
    return Panel(body, title=title, title_align="left", border_style=_SEVERITY_STYLES[alert.severity])


class TerminalView:
    def __init__(self, board: Board, console: Console | None = None) -> None:
        self._board = board
        self._live = Live(console=console, get_renderable=self._table, refresh_per_second=4)
        self._live.start()

    def hear(self, batch: Batch) -> None:
        for effect in batch.effects:
            if isinstance(effect, Alert):
                logged_at = effect.evidence[-1].clock if effect.evidence else None
                self._live.console.print(alert_panel(effect, logged_at or f"{clock(effect.time)} in"))
            elif line := describe(effect):
                self._live.console.print(Text(line, "green" if isinstance(effect, Recovered) else "magenta"))

    def problem(self, problem: Problem) -> None:
        self._live.console.print(Text(plain(f"{problem.source}: {problem.message}"), "yellow"))

    def close(self, summary: Summary) -> None:
        self._live.stop()
        self._live.console.print(Text(describe_summary(summary)))

    def _table(self) -> Table:
        table = Table("Stream", "State", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for heading in ("Seen", "Calls", "Delay", *(s.title() for s in reversed(SEVERITIES))):
            table.add_column(heading, justify="right")
        # A copy, since Rich draws from a thread of its own. Blind streams are never the ones cut off.
        streams = sorted(self._board.streams.copy().items(), key=lambda item: item[1].blind is None)
        for name, status in streams[:MAX_ROWS]:
            table.add_row(
                Text(plain(name)),
                Text(status.state.upper() if status.blind else status.state, _STATE_STYLES[status.state]),
                str(status.observations),
                str(status.usage.calls),
                "" if status.delay is None else f"{status.delay:.2f} s",
                *(
                    Text(str(status.alerts[s]), _SEVERITY_STYLES[s] if status.alerts[s] else "dim")
                    for s in reversed(SEVERITIES)
                ),
            )
        if len(streams) > MAX_ROWS:
            table.caption = f"and {len(streams) - MAX_ROWS} more streams"
        return table
