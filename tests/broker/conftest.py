import pytest

from tests.support.nats import BrokerSite


@pytest.fixture
def site(tmp_path):
    with BrokerSite(tmp_path / "site") as site:
        yield site
        assert "Traceback" not in site.output()
