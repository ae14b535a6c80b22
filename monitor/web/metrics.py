"""The status, as Prometheus metrics."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from monitor.core.effects import MONITOR
from monitor.status.status import Status

_COUNTS = {
    "observations": "Frames and log events taken in",
    "queries": "Windows cut",
    "suppressed": "Hazards that the alerting policy held back",
    "unassessed": "Windows that came back unassessed",
    "missed": "Observations that were never assessed",
    "skipped": "Frames that gave way to newer ones while the model was busy",
}
_USAGE = {
    "calls": "Model calls",
    "input_tokens": "Tokens sent to the model",
    "output_tokens": "Tokens that the model wrote",
    "cost": "Spend, at the configured prices",
}


class StatusMetrics(Collector):
    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        streams = self._status.running()
        standings = self._status.standings()
        for name, about in (_COUNTS | _USAGE).items():
            counter = CounterMetricFamily(f"monitor_{name}", about, labels=["stream"])
            for stream, status in streams.items():
                counter.add_metric(
                    [stream], getattr(status.counts.usage if name in _USAGE else status.counts, name)
                )
            yield counter
        alerts = CounterMetricFamily("monitor_alerts", "Alerts raised", labels=["stream", "severity"])
        blind = GaugeMetricFamily("monitor_blind", "1 while the stream is blind", labels=["stream"])
        delay = GaugeMetricFamily("monitor_assessment_seconds", "Of the last assessment", labels=["stream"])
        for stream, status in streams.items():
            for severity, count in status.counts.alerts.items():
                alerts.add_metric([stream, severity], count)
            blind.add_metric([stream], standings[stream] == "blind")
            if status.delay is not None:
                delay.add_metric([stream], status.delay)
        state = GaugeMetricFamily(
            "monitor_state", "1 for the stream's present state", labels=["stream", "state"]
        )
        for stream, standing in standings.items():
            if standing != "earlier":
                state.add_metric([stream, standing], 1)
        causes = GaugeMetricFamily("monitor_cause", "1 for each cause of blindness", labels=["stream", "key"])
        for stream in (MONITOR, *(name for name in streams if standings[name] == "blind")):
            for key in self._status.causes(stream):
                causes.add_metric([stream, key], 1)
        yield from (alerts, blind, delay, state, causes)
        healthy = self._status.health()["status"] == "ok"
        yield GaugeMetricFamily("monitor_healthy", "1 while /healthz says ok", healthy)
        yield GaugeMetricFamily("monitor_streams", "Streams in this run", len(streams))
        yield CounterMetricFamily(
            "monitor_problems", "Bad lines and other problems", self._status.problem_count
        )
