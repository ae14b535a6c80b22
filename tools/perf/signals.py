"""Readings a second through the whole of `monitor watch`, and its memory: python -m tools.perf.signals

The rate is by the process's CPU time, all threads together and start-up included, so it is that of one core.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import tomli_w

ENTITIES = 1000
ROOMS = ENTITIES // 10
_NUMBERS = ("temperature", "humidity", "power", "lux", "battery")
_SWITCHES = ("motion", "door", "window", "tap", "smoke")


def conditions() -> Iterator[dict[str, object]]:
    """One for each room, of every sort in turn."""
    for room in range(ROOMS):
        motion, door = (f"binary_sensor.room{room}_{name}" for name in ("motion", "door"))
        sorts: list[dict[str, object]] = [
            {"all": [{"entity": door, "is": "on"}, {"entity": motion, "is": "off"}], "for": 300},
            {"all": [{"entity": "sensor.*_temperature", "above": 35 + room / 10}], "for": 120},
            {
                "all": [{"entity": f"binary_sensor.room{room}_*", "is": "on"}],
                "for": 400,
                "between": ["22:00", "06:00"],
            },
            {"all": [{"entity": door, "is": "on"}], "times": 4, "within": 120},
            {"all": [{"entity": f"*room{room}_mot*", "is": "on"}], "absent": True, "for": 600},
        ]
        yield {"hazard": f"Condition {room}", **sorts[room % len(sorts)]}


def lines(count: int) -> Iterator[str]:
    """Each entity reports about every 20 s. The last reading sets off a smoke alarm."""
    chance = random.Random(0)
    for number in range(count):
        room, name = chance.randrange(ROOMS), chance.choice(_NUMBERS + _SWITCHES)
        if name in _NUMBERS:
            entity, state = f"sensor.room{room}_{name}", f"{chance.gauss(22, 6):.1f}"
        else:
            on = name != "smoke" and chance.random() < 0.3
            entity, state = f"binary_sensor.room{room}_{name}", "on" if on else "off"
        if number == count - 1:
            entity, state = "binary_sensor.room0_smoke", "on"
        yield json.dumps({"time": 1_772_488_800 + number / 50, "entity": entity, "state": state}) + "\n"


def measure(log: Path, config: Path, *more: str) -> tuple[float, float, int]:
    """CPU seconds and peak megabytes until the smoke alarm is told, and the alerts by then."""
    journal = log.with_name(f"{time.time_ns()}.db")
    words = ("watch", str(log), "--config", str(config), "--journal", str(journal), "--json", *more)
    with subprocess.Popen([sys.executable, "-m", "monitor", *words], stdout=subprocess.PIPE) as process:
        said = enumerate(process.stdout or (), start=1)
        alerts = next(count for count, line in said if b"Smoke detected" in line)
        if b"torch" in Path(f"/proc/{process.pid}/maps").read_bytes():
            raise SystemExit("a model was loaded")
        process.terminate()
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, alerts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "counts", nargs="*", type=int, default=[100_000, 400_000], help="readings in each log"
    )
    with tempfile.TemporaryDirectory() as folder:
        log, config = Path(folder, "home.jsonl"), Path(folder, "config.toml")
        config.write_text(tomli_w.dumps({"signals": {"time_zone": "UTC"}, "conditions": list(conditions())}))
        for count in parser.parse_args().counts:
            with log.open("w") as file:
                file.writelines(lines(count))
            for name, more in (("a file", ()), ("followed, with checkpoints", ("--follow",))):
                seconds, megabytes, alerts = measure(log, config, *more)
                rate = f"{count / seconds:,.0f} a second"
                print(f"{count:,} readings, {name}: {rate}, {megabytes:.0f} MB, {alerts} alerts", flush=True)


if __name__ == "__main__":
    main()
