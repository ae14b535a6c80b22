"""Logs as sources: files, followed files, pipes, and single events."""

from monitor.sources.logs.json_events import parse_event, parse_events
from monitor.sources.logs.settings import LogSettings
from monitor.sources.logs.sources import LogFile, StandardInput, parse_text

__all__ = ["LogFile", "LogSettings", "StandardInput", "parse_event", "parse_events", "parse_text"]
