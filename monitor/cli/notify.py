"""monitor notify"""

import argparse
import asyncio
import io
import time
import uuid
from contextlib import ExitStack, closing

from monitor.cli import options
from monitor.core.effects import Alert
from monitor.core.errors import InputError
from monitor.notify.base import Sender, Undelivered, in_time
from monitor.notify.delivery import build_sender
from monitor.notify.notification import Notification
from monitor.notify.settings import Target

UNDELIVERED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="the targets to try; by default all")
    options.add_config_options(parser)


def run(args: argparse.Namespace) -> int:
    targets = {target.name: target for target in options.config_from(args).notify}
    if not targets:
        raise InputError("there is no target: give --config a file with a [[notify]] section")
    if not set(args.names) <= set(targets):
        raise InputError(f"no target has that name; there are: {', '.join(targets)}")
    chosen = [target for name, target in targets.items() if name in args.names or not args.names]
    return 0 if asyncio.run(_try_all(chosen)) else UNDELIVERED


async def _try_all(targets: list[Target]) -> bool:
    with ExitStack() as stack:
        senders = [stack.enter_context(closing(build_sender(t, watching=False))) for t in targets]
        return all(await asyncio.gather(*map(_try, targets, senders)))


async def _try(target: Target, sender: Sender) -> bool:
    alert = Alert(
        id=f"test-{uuid.uuid4().hex[:15]}",
        stream="test",
        index=0,
        observed_at=0,
        time=0,
        severity=target.min_severity,
        hazard="This is a test. Nothing is wrong.",
        reason="Someone ran monitor notify.",
        advice="Nothing.",
        confidence=1,
    )
    picture = _test_card() if target.picture else None
    try:
        message = Notification("alert", alert.id, alert.stream, time.time(), alert.brief(), 0, picture)
        await in_time(sender.send, message)
    except Undelivered as failure:
        print(f"{target.name}: NOT DELIVERED: {failure}")
        return False
    print(f"{target.name}: delivered")
    return True


def _test_card() -> bytes:
    from PIL import Image, ImageDraw  # Slow to load, and help needs none.

    card, jpeg = Image.new("RGB", (320, 180), "steelblue"), io.BytesIO()
    ImageDraw.Draw(card).text((160, 90), "TEST", anchor="mm", font_size=64)
    card.save(jpeg, "JPEG")
    return jpeg.getvalue()
