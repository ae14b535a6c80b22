from monitor.broker.peers import outline
from monitor.config.settings import load_config
from tests.support.model_server import ModelServer


def test_a_worker_with_another_config_than_its_peers_is_warned(site):
    with ModelServer() as server:
        site.broker()
        options = *server.options(), "--set", "broker.patience=2"
        workers = (
            site.start("worker", *options),
            site.start("worker", *options, "--set", "alerting.threshold=0.9"),
        )
        site.wait_for(lambda: all("different config, in [alerting];" in site.output(w) for w in workers))


def test_workers_may_each_have_their_own_model_server():
    one, other = (
        load_config(None, {"model.name": "openai:m", "model.base_url": f"http://127.0.0.1:{port}"})
        for port in (1, 2)
    )
    assert outline(one) == outline(other)
