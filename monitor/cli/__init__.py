"""The `monitor` command. A command's module is imported only when it is run, so that help is instant."""

from collections.abc import Sequence

from monitor.cli.dispatch import dispatch

COMMANDS = {
    "watch": "watch cameras, videos or logs, and warn",
    "demo": "see it work, on a bundled log or on your camera",
    "doctor": "try the config, the sources and the model, and name what is wrong",
    "events": "print the observations of a source as they are understood",
    "alerts": "print the alerts in the journal",
    "summary": "sum up the week's alerts, marks and blind hours",
    "dismiss": "take missed input out of view",
    "notify": "send a test alert to the config's notification targets",
    "rules": "search the rule base",
    "publish": "send cameras, videos or logs to a broker",
    "worker": "watch a share of a broker's streams",
    "collect": "journal and deliver a broker's alerts",
    "asyncapi": "print the broker's subjects and messages as an AsyncAPI document",
}


def main(argv: Sequence[str] | None = None) -> int:
    about = "Watches camera frames or log events and warns, unasked, before the accident."
    return dispatch("monitor", about, __name__, COMMANDS, argv)
