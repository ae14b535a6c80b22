"""Logs as sources: files, followed files, pipes, and single events."""

from monitor.sources.logs.json_events import parse_event
from monitor.sources.logs.parser import parse_text
from monitor.sources.logs.settings import LogSettings
from monitor.sources.logs.sources import LogFile, StandardInput

__all__ = ["LogFile", "LogSettings", "StandardInput", "parse_event", "parse_text"]
