"""A user's program, written against the docs of release 0.1.0. Its arguments: a model's URL, and a folder."""

import json
import sys
from pathlib import Path

import monitor

url, folder = sys.argv[1], Path(sys.argv[2])
events = ["Ana lights the hob.", {"text": "Ana drops a towel on it.", "time": 60, "location": "kitchen"}, {}]
notices = monitor.watch(
    events=events,
    model="openai:scripted",
    base_url=url,
    config=None,
    settings={"alerting.threshold": 0.6},
    journal=folder / "program.db",
    follow=False,
)
said = {}
for notice in notices:
    match notice:
        case monitor.Alert():
            names = "stream index observed_at severity hazard reason advice confidence rule query"
            said["alert"] = {name: getattr(notice, name) for name in names.split()}
            said["evidence"] = [
                [isinstance(o, monitor.Observation), o.stream, o.index, o.text, o.location, o.clock, o.frame]
                for o in notice.evidence
            ]
        case monitor.Blind() | monitor.Missed() | monitor.Recovered():
            said["could not look"] = notice.stream
        case monitor.Problem():
            said["problem"] = [notice.source, bool(notice.message)]
        case monitor.Summary():
            names = (
                "observations queries alerts suppressed unassessed skipped problems calls input_tokens cost"
            )
            said["summary"] = {name: getattr(notice, name) for name in names.split()}
try:
    monitor.watch(folder / "absent.log")
except monitor.InputError:
    said["refused"] = True
print(json.dumps(said))
