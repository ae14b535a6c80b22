"""A whole installation on loopback, whose parts are real processes that can be killed."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from monitor.broker import layout
from monitor.journal.store import Entry, Journal

Process = subprocess.Popen[bytes]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill(process: Process) -> None:
    process.kill()
    process.wait()


def cpu_seconds(process: Process) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def memory_mb(process: Process) -> float:
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Site:
    """Use it with `with`. Each process writes to a log of its own in `folder`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.journal = folder / "journal.db"
        self.store = folder / "store"
        self.port, self._status_port = free_port(), free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        self._logs: dict[Process, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._logs:
            kill(process)
            if process.stdin is not None:
                with suppress(BrokenPipeError):
                    process.stdin.close()

    def spawn(self, name: str, *words: object) -> Process:
        path = self.folder / f"{len(self._logs)}-{name}.log"
        with path.open("wb") as log:
            process = subprocess.Popen(list(map(str, words)), stdin=subprocess.PIPE, stdout=log, stderr=log)
        self._logs[process] = path
        return process

    def broker(self, *options: object) -> Process:
        place = ("-a", "127.0.0.1", "-p", self.port, "-m", self._status_port, "-sd", self.store)
        process = self.spawn("broker", "nats-server", "-js", *place, *options)
        self.wait_for(lambda: listens(self.port))
        return process

    def monitor(self, command: str, *words: object) -> Process:
        return self.spawn(command, sys.executable, "-m", "monitor", command, *words)

    def start(self, command: str, *words: object) -> Process:
        """Start `publish`, `worker` or `collect` on this site's broker."""
        journal = ("--journal", self.journal) if command == "collect" else ()
        return self.monitor(command, "--broker", self.url, *journal, *words)

    def output(self, process: Process | None = None) -> str:
        """What one process has printed, or all."""
        paths = self._logs.values() if process is None else [self._logs[process]]
        return "".join(path.read_text(errors="replace") for path in paths)

    def entries(self, *types: str, journal: Path | None = None) -> Sequence[Entry]:
        path = journal or self.journal
        if not path.exists():
            return []
        with closing(Journal(path)) as opened:
            return list(opened.entries(types))

    def status(self, page: str) -> Any:
        """A page of the broker's own monitoring."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self._status_port}/{page}", timeout=30) as reply:
            return json.load(reply)

    def queues(self) -> dict[str, Any]:
        """The state of each of the broker's queues and buckets, by name."""
        accounts = self.status("jsz?streams=true").get("account_details", [])
        return {q["name"]: q["state"] for account in accounts for q in account.get("stream_detail", [])}

    def ready_workers(self) -> int:
        connections = self.status("connz")["connections"]
        return sum(c.get("name") == "monitor worker" for c in connections)

    def drained(self) -> bool:
        """Whether every input has been played, and every outcome collected."""
        names = (layout.INPUT_QUEUE, layout.OUTCOME_QUEUE)
        return all(self.queues().get(name, {}).get("messages") == 0 for name in names)

    def wait_for(self, condition: Callable[[], object], seconds: float = 90.0, every: float = 0.1) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(f"waited {seconds:g} s. The logs end with:\n{self.output()[-4000:]}")
            time.sleep(every)
