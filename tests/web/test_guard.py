import pytest

from monitor.config.web import WebSettings
from monitor.core.errors import InputError
from monitor.web.access import TOKEN_VARIABLE, Access, RateLimit
from tests.support.browser import dashboard
from tests.support.model_server import ModelServer

TOKEN = "a-token-for-these-tests"
EVENT = {"text": "Tea is made."}


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE, raising=False)


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


def test_other_sites_and_other_names_are_refused(model):
    with dashboard(*model.options()) as web:
        own = f"localhost:{web.port}"
        for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"http://{own}.other.example"):
            assert web.post("/api/events", EVENT, Origin=origin).status == 403
        for host in ("other.example", f"localhost.other.example:{web.port}", "localhost@other.example", ""):
            assert web.get("/api/alerts", Host=host, Origin=f"http://{host}").status == 403
        assert web.get("/api/frame?key=a", Sec_Fetch_Site="cross-site").status == 403
        assert web.get("/healthz").json["streams"] == 0
        assert web.post("/api/events", EVENT, Host=own, Origin=f"http://{own}").status == 202
        page = web.get("/", Sec_Fetch_Site="cross-site")  # A link to it.
        assert page.status == 200 and "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert web.get("/static/../app.py").status == 404


def test_with_a_token_only_the_health_check_is_open(model, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
    with dashboard(*model.options()) as web:
        for path in ("/api/alerts", "/api/live", "/api/frame?key=a", "/metrics"):
            assert web.get(path).status == web.get(path, Authorization="Bearer wröng").status == 401
        assert web.post("/api/events", EVENT).status == 401
        assert web.get("/").headers["Location"] == "/login"
        assert web.get("/healthz").status == 200
        assert web.post("/api/events", EVENT, Authorization=f"Bearer {TOKEN}").status == 202
        cookie = web.post("/login", f"token={TOKEN}").headers["Set-Cookie"]
        assert TOKEN not in cookie and "HttpOnly" in cookie and "SameSite=strict" in cookie
        assert web.get("/api/alerts", Cookie=cookie.split(";")[0]).status == 200


def test_floods_meet_the_stated_limits_and_leave_the_page_readable(model):
    with dashboard(*model.options(), "--set", "web.rate=1", "--set", "web.max_streams=2") as web:
        answers = [web.post("/api/events", {**EVENT, "stream": name}) for name in "abca" + "a" * 30]
        assert [answer.status for answer in answers[:4]] == [202, 202, 429, 202]
        assert "web.max_streams" in answers[2].json["error"]
        assert any(a.status == 429 and "web.rate" in a.json["error"] for a in answers[4:])
        assert web.get("/").status == 200


@pytest.mark.parametrize("settings", [{"host": "0.0.0.0"}, {"host": "::"}, {"names": ["monitor.example"]}])
def test_any_way_in_but_loopback_needs_a_token(settings):
    with pytest.raises(InputError, match="needs a token"):
        Access(WebSettings(**settings))
    assert not Access(WebSettings(**settings, token=TOKEN)).admits()


def test_a_short_token_is_refused_and_not_repeated():
    with pytest.raises(InputError, match="16 characters") as raised:
        Access(WebSettings(token="hunter2"))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("host", "known"),
    [("192.0.2.7:80", True), ("[::1]:80", True), ("Monitor.example", True), ("other.example", False)],
)
def test_a_shared_dashboard_answers_to_addresses_and_to_its_own_names(host, known):
    access = Access(WebSettings(host="0.0.0.0", token=TOKEN, names=["monitor.example"]))
    assert access.knows_host(host) is known


def test_a_caller_gets_a_burst_and_then_the_rate():
    now = 0.0
    limit = RateLimit(2, clock=lambda: now)
    assert sum(limit.allows("one") for _ in range(50)) == 10
    assert limit.allows("another")
    now = 1.5
    assert sum(limit.allows("one") for _ in range(50)) == 3
