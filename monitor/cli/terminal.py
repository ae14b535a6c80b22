"""The terminal view: alerts scroll by, above a live table of the streams."""

from rich import box
from rich.console import Console
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from monitor.cli.wording import describe, describe_summary, logged_at
from monitor.core.effects import Alert, Notice, Recovered
from monitor.core.errors import Problem
from monitor.core.text import clock, plain
from monitor.core.types import SEVERITIES
from monitor.status.status import Status, Summary
from monitor.steady import steady

MAX_ROWS = 12
_SEVERITY_STYLES = {"advisory": "cyan", "warning": "yellow", "critical": "bold red"}
_STANDING_STYLES = {
    "blind": "bold white on magenta",
    "missed": "bold magenta",
    "hazard": "yellow",
    "silenced": "yellow",
    "waiting": "cyan",
    "clear": "green",
}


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
    def __init__(self, status: Status, console: Console | None = None) -> None:
        self._status = status
        self._live = Live(console=console, get_renderable=self._table, refresh_per_second=4)
        self._live.start()

    def show(self, notice: Notice) -> None:
        if isinstance(notice, Alert):
            self._live.console.print(alert_panel(notice, logged_at(notice) or f"{clock(notice.time)} in"))
        else:
            self._live.console.print(
                Text(describe(notice), "" if isinstance(notice, Recovered) else "magenta")
            )

    def note(self, line: str) -> None:
        self._live.console.print(Text(line))

    def problem(self, problem: Problem) -> None:
        self._live.console.print(Text(plain(f"{problem.source}: {problem.message}"), "yellow"))

    def close(self, summary: Summary) -> None:
        self._live.stop()
        self._live.console.print(Text(describe_summary(summary)))

    def _table(self) -> Table:
        table = Table("Stream", "State", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for heading in ("Seen", "Calls", "Delay", *(s.title() for s in reversed(SEVERITIES))):
            table.add_column(heading, justify="right")
        now = steady()
        streams = [(stream.standing(now), stream) for stream in self._status.running().values()]
        streams.sort(key=lambda pair: pair[0] not in ("blind", "missed"))  # These are never the ones cut off.
        for standing, status in streams[:MAX_ROWS]:
            table.add_row(
                Text(plain(status.name)),
                Text(
                    standing.upper() if standing in ("blind", "missed") else standing,
                    _STANDING_STYLES.get(standing, "dim"),
                ),
                str(status.counts.observations),
                str(status.counts.usage.calls),
                "" if status.delay is None else f"{status.delay:.2f} s",
                *(
                    Text(
                        str(status.counts.alerts[s]),
                        _SEVERITY_STYLES[s] if status.counts.alerts[s] else "dim",
                    )
                    for s in reversed(SEVERITIES)
                ),
            )
        if len(streams) > MAX_ROWS:
            table.caption = f"and {len(streams) - MAX_ROWS} more streams"
        return table
