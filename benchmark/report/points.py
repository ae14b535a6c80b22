"""The table and the plots that set several runs side by side, for a sweep's report and for `table` alike."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchmark.rates import OVER_RUNS, RATES, TITLES
from benchmark.report import plots
from benchmark.report.tables import Cell, amount, rate_cell
from benchmark.run_folder import Manifest
from benchmark.studies.study import label
from benchmark.summary import Scores

_EXPOSURE = ("shown_rate", "mean_wait", "polling_wait", "needs_kept", "calls_per_hour", "tokens_per_hour")
_CAMERA = ("shown_rate", "timely_rate", "hit_rate", *OVER_RUNS, "false_alarms_per_hour", "alerts_per_hazard")
_LOGS = ("timely_rate", "hit_rate", *OVER_RUNS, "twin_alarm_rate", "paired_rate", "false_alarms_per_100")


@dataclass(frozen=True)
class Dot:
    """One run in a plot. Those of a family are joined by a line."""

    family: str
    name: str
    scores: Scores


def usual_columns(rows: Sequence[Scores]) -> list[str]:
    """The figures that suit these runs, and that any of them has."""
    if not any(row["assessed"] for row in rows):
        return known(rows, [*_EXPOSURE, "window_tokens"])
    if all(row["video"] for row in rows):
        return known(rows, [*_CAMERA, "median_delay", "median_lead", "calls_per_hour", "tokens_per_hour"])
    return known(rows, [*_LOGS, "false_alarms_per_hour", "median_delay", "median_lead", "window_tokens"])


def known(rows: Sequence[Scores], keys: Iterable[str]) -> list[str]:
    pooled = any(row["runs"] > 1 for row in rows)
    return [k for k in keys if any(row[k] is not None for row in rows) and (pooled or k not in OVER_RUNS)]


def usual_price(rows: Sequence[Scores]) -> str:
    """What a gain is bought with. On a camera, a count for each frame would depend on the frame rate."""
    if not any(row["assessed"] for row in rows):
        return "calls_per_hour"
    return "false_alarms_per_hour" if all(row["video"] for row in rows) else "false_alarms_per_100"


def cell(scores: Scores, key: str) -> Cell:
    return rate_cell(scores, key) if key in RATES else amount(scores[key])


def point_names(manifests: Sequence[Manifest]) -> list[tuple[str, str]]:
    """For each point of a sweep: its family, and the settings that tell it from the family's others."""
    names = []
    for manifest in manifests:
        family = [other.point or {} for other in manifests if other.family == manifest.family]
        point = manifest.point or {}
        varied = {key: value for key, value in point.items() if any(o.get(key) != value for o in family)}
        short = {key.rpartition(".")[2]: value for key, value in varied.items()}
        settings = label(short if len(short) == len(varied) else varied) if varied else ""
        if list(short) == [manifest.family]:  # The family is named after the one key that varies.
            settings = settings.partition("=")[2]
        names.append(("" if varied and manifest.family == label({}) else manifest.family or "", settings))
    return names


def trade_off(
    parts: Mapping[str, Sequence[Dot]],
    gain: str,
    price: str,
    *,
    limit: float | None = None,
    chosen: str | None = None,
    mark: str = "",
) -> plots.Plot:
    """A panel for each part of the data. `chosen` is the name of a dot."""
    scale, unit = (100, ", %") if gain in RATES and RATES[gain].share else (1, "")
    panels = {}
    for part, dots in parts.items():
        families = defaultdict(list)
        for dot in dots:
            if dot.scores["complete"] and None not in (dot.scores[gain], dot.scores[price]):
                families[dot.family].append(dot)
        lines, ring = {}, None
        for family, members in families.items():
            members.sort(key=lambda dot: (dot.scores[price], dot.scores[gain]))
            points = [(dot.scores[price], scale * dot.scores[gain]) for dot in members]
            ends = [dot.scores["intervals"][gain] for dot in members] if gain in RATES else []
            spans = [(scale * low, scale * high) for low, high in ends]
            lines[family] = plots.Series(points, [dot.name for dot in members], spans)
            ring = next((at for at, dot in zip(points, members, strict=True) if dot.name == chosen), ring)
        panels[part] = plots.Panel(lines, ring)
    title = f"{TITLES[gain].partition(',')[0]} against {TITLES[price].lower()}{mark}"
    return plots.panels(title, TITLES[price], f"{TITLES[gain]}{unit}{mark}", panels, limit=limit)
