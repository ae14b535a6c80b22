"""Plays lines of signals through the real reader, intake and Watcher."""

import tomllib

from monitor.config.settings import Config
from monitor.core.readings import Reading
from monitor.engine.assembly import build_watcher
from monitor.engine.intake import Intake
from monitor.perception.settings import VideoSettings
from monitor.sources.logs import parse_text
from tests.support.streams import only, play


def watcher_of(config=""):
    return build_watcher(Config.model_validate(tomllib.loads(config)))


def observed(*lines):
    """A line is "12:00 ENTITY STATE" on 2 March 2026, or has a date of its own, or is a Reading."""
    intake = Intake("s", VideoSettings())

    def read(line):
        dated = line if line[0] == "{" or line[4] == "-" else f"2026-03-02 {line}"
        return next(parse_text(dated))

    return [intake.admit(line if isinstance(line, Reading) else read(line)) for line in lines]


def alerts(config, *lines):
    return only("alert", play(watcher_of(config), observed(*lines)))


def clocks(config, *lines):
    return [alert.clock for alert in alerts(config, *lines)]
