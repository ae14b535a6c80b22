"""Words for what happened, safe to put on a terminal."""

from datetime import datetime

from monitor.core.effects import Alert, Blind, Missed, Notice, PartlyRecovered, Recovered
from monitor.core.text import clock, plain
from monitor.status.period import Period
from monitor.status.status import Summary


def describe(effect: Notice) -> str:
    match effect:
        case Alert():
            parts = (("", effect.hazard), ("Why: ", effect.reason), ("Do: ", effect.advice))
            words = f"{effect.severity.upper()}: " + " | ".join(label + text for label, text in parts if text)
        case Blind():
            words = f"BLIND: {effect.cause}"
        case PartlyRecovered():
            words = f"still blind, but this is over: {effect.ended}"
        case Recovered():
            words = f"watching again, after {effect.time - effect.since:.0f} s blind"
        case Missed(indexes=indexes):
            numbers = ", ".join(map(str, indexes))
            words = f"NOT ASSESSED: observation{'s' * (len(indexes) > 1)} {numbers}: {effect.cause}"
    when = logged_at(effect) if isinstance(effect, Alert) else None
    return plain(f"[{when or clock(effect.time)}] {effect.stream} {words}")


def logged_at(alert: Alert) -> str | None:
    """Its time of day, if its log has clock times."""
    return alert.clock or (alert.evidence[-1].clock if alert.evidence else None)


def describe_summary(summary: Summary) -> str:
    counts = [
        f"observations: {summary.observations}",
        f"queries: {summary.queries}",
        f"alerts: {summary.alerts}",
        f"suppressed: {summary.suppressed}",
    ]
    unusual = {
        "unassessed windows": summary.unassessed,
        "observations NEVER ASSESSED": summary.missed,
        "streams BLIND at the end": summary.blind_streams,
        "frames skipped": summary.skipped,
        "problems": summary.problems,
        "tokens": summary.input_tokens + summary.output_tokens,
        "cost": round(summary.cost, 4),
    }
    return ", ".join(counts + [f"{name}: {value}" for name, value in unusual.items() if value])


def local_time(unix: float) -> str:
    return f"{datetime.fromtimestamp(unix):%Y-%m-%d %H:%M:%S}"


def describe_blindness(past: Period, most: int = 20) -> list[str]:
    """The hours, and the longest stretches in their order."""
    longest = sorted(past.blind, key=lambda stretch: stretch.since - stretch.until)[:most]
    lines = [f"Blind: {past.blind_hours():.2f} hours" if past.blind else "Blind: never"]
    for stretch in sorted(longest, key=lambda stretch: stretch.since):
        span = f"{local_time(stretch.since)} for {clock(stretch.until - stretch.since)}"
        lines.append(plain(f"  {span} {stretch.stream}: {stretch.cause}"))
    if len(past.blind) > most:
        lines.append(f"  and {len(past.blind) - most} shorter stretches")
    return [*lines, f"Inputs never assessed: {past.missed}"] if past.missed else lines
