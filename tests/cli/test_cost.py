"""What `watch` says that an hour can cost."""

import pytest
from PIL import Image

from monitor.cli.cost import describe_cost
from monitor.config.settings import load_config
from tests.support.commands import run
from tests.support.model_server import CLEAR, ModelServer


def said(cameras=1, **settings):
    keys = {key.replace("__", "."): value for key, value in settings.items()}
    return " ".join(describe_cost(load_config(None, {"model.name": "openai:any"} | keys), cameras))


@pytest.mark.parametrize(
    ("settings", "calls"),
    [
        ({}, "1,050"),
        ({"cameras": 2}, "2,100"),
        ({"assessor__kind": "vote"}, "3,150"),
        ({"trigger__calls_per_hour": 60}, "70"),
        ({"trigger__kind": "interval"}, "720"),
        ({"trigger__kind": "every"}, "7,200"),
        ({"model__max_calls_per_hour": 300}, "300"),
    ],
)
def test_the_most_calls(settings, calls):
    assert f"up to {calls} calls an hour" in said(**settings)
    assert "blind" not in said(**settings)


@pytest.mark.parametrize("settings", [{"cameras": 2}, {"trigger__calls_per_hour": 900}])
def test_a_cap_that_can_blind_the_monitor_is_named(settings):
    assert "allows only 300. Past that the monitor is blind" in said(
        model__max_calls_per_hour=300, **settings
    )


def test_the_embedded_model_costs_nothing():
    assert describe_cost(load_config(), 1) == []


def test_the_command_gives_calls_and_money(tmp_path):
    Image.linear_gradient("L").save(picture := tmp_path / "hall.png")
    prices = "--set", "model.input_price=1", "--set", "model.output_price=2"
    with ModelServer([CLEAR]) as model:
        done = run("watch", picture, *model.options(), *prices)
    assert "up to 1,050 calls an hour, or about 2.23 at your prices" in done.stderr
