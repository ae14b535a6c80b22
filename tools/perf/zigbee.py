"""Declares each device of zigbee-herdsman-converters as Zigbee2MQTT would, and lists the alarms.

npm install --prefix DIR zigbee-herdsman-converters
python -m tools.perf.zigbee DIR
"""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from monitor.core.signals.kinds import ALARMS, taken_for
from monitor.core.signals.states import meaning
from monitor.sources.messages import MessageReader

NAME = "Kitchen smoke alarm"  # The worst that a user could call a device that is none.
ALARM_LIKE = re.compile("smoke|gas|leak|fall|sos|panic|emergen|monox|fire|flood|^co_")
DUMP = """
const {prepareDefinition} = require("zigbee-herdsman-converters");
const all = require("./node_modules/zigbee-herdsman-converters/dist/devices").default.map(prepareDefinition);
console.log(JSON.stringify(all.map(({description, exposes}) => (
    {description, exposes: typeof exposes === "function" ? exposes({isDummyDevice: true}, {}) : exposes}))));
"""


def properties(exposes: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for exposed in exposes:
        yield from [exposed] if "property" in exposed else properties(exposed.get("features", []))


def values(exposed: dict[str, Any]) -> list[object]:
    match exposed["type"]:
        case "binary":
            return [exposed["value_off"], exposed["value_on"]]
        case "enum":
            return list(exposed["values"])
        case "composite":
            return [{one["property"]: on for one in properties(exposed["features"])} for on in (False, True)]
    return [0, 1, 2] if exposed["type"] == "numeric" else ["on"]


def is_alarm(messages: MessageReader, exposed: dict[str, Any]) -> bool:
    payloads = (json.dumps({exposed["property"]: value}).encode() for value in values(exposed))
    return any(
        taken_for(one.entity, meaning(one.state or ""), one.device_class, one.entity_name, "new") in ALARMS
        for payload in payloads
        for one in messages.read(f"zigbee2mqtt/{NAME}", payload)
        if one.entity
    )


def main(folder: str) -> None:
    definitions = json.loads(subprocess.check_output(["node", "-e", DUMP], cwd=folder))
    groups = ("watched", "settings or measurements that are watched", "alarm-like, and not watched")
    watched, wrong, passed_over = lists = [Counter[str]() for _ in groups]
    total = devices = 0
    for definition in definitions:
        messages, before = MessageReader("zigbee2mqtt/#"), watched.total()
        declared = json.dumps([{"friendly_name": NAME, "definition": definition}])
        messages.read("zigbee2mqtt/bridge/devices", declared.encode())
        for exposed in properties(definition["exposes"]):
            total, key = total + 1, exposed["property"]
            reports = exposed["type"] in ("binary", "enum") and not exposed["access"] & 2
            if is_alarm(messages, exposed):
                (watched if reports else wrong)[key] += 1
            elif reports and ALARM_LIKE.search(f"{key} {exposed.get('values')}"):
                passed_over[key] += 1
        devices += watched.total() > before
    print(f"{len(definitions):,} devices with {total:,} properties; {devices} have an alarm")
    for title, keys in zip(groups, lists, strict=True):
        print(f"\n{keys.total()} {title}:", ", ".join(f"{key} ({n})" for key, n in sorted(keys.items())))


if __name__ == "__main__":
    main(sys.argv[1])
