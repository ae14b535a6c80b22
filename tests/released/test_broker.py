"""What a release left in a broker is taken up: outcomes, waiting input, a timer and a lane's state."""

import base64
from pathlib import Path

import pytest

from monitor.broker import layout
from monitor.config.broker import BrokerSettings
from tests.released.script import FALL, GAS, TOWEL, answer, newest
from tests.support.commands import objects, run
from tests.support.nats import BrokerSite


async def restore(js):
    await layout.provision(js, BrokerSettings(queue_mb=16))
    for message in objects(Path("broker.jsonl").read_text()):
        headers = {k: v for k, v in (message["headers"] or {}).items() if not k.startswith("Nats-Expected")}
        await js.publish(message["subject"], base64.b64decode(message["data"]), headers=headers or None)


@pytest.mark.parametrize("folder", ["files", "files_1d719f2"])
def test_new_workers_and_a_new_collector_go_on_where_the_old_ones_stopped(model, tmp_path):
    model.script = lambda request: TOWEL if newest(request) == "leaves" else answer(request)
    with BrokerSite(tmp_path / "site") as site:
        site.broker()
        site.ask(restore)
        site.start("worker", *model.options(), "--set", "model.max_calls=100")
        site.start("collect")
        site.wait_for(site.drained)
        assert site.dead_letters() == []
        assert "Traceback" not in site.output()
    alerts = objects(run("alerts", "--journal", site.journal, "--json").stdout)
    # The towel is told once, by the old worker: the lane's state knew of it when the model named it again.
    expected = [("flat", 1, TOWEL["hazard"]), ("flat", 3, GAS["hazard"]), ("hall", 0, FALL["hazard"])]
    assert sorted((alert["stream"], alert["index"], alert["hazard"]) for alert in alerts) == expected
    first = next(request for request in model.requests if not request.pictures)
    assert newest(first) == "leaves" and "lights the hob" in first.text
