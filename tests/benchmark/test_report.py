"""report.html, in a real browser."""

from playwright.sync_api import expect, sync_playwright

from tests.support.bench import logs, on, replay, right, write_pasbench
from tests.support.clips import program
from tests.support.model_server import ModelServer, hazard

MARKUP = '</pre><img src="x" id="injected"> $1 {{ 7 * 7 }}'


def test_the_report_stands_alone_filters_its_samples_and_keeps_text_as_text(tmp_path):
    data = write_pasbench(
        tmp_path / "data", *logs(1), {"entries": [f"smoke {MARKUP}", "sleeps"], "domain": MARKUP}
    )
    with ModelServer(on(candle=right(), smoke=hazard(MARKUP))) as server:
        replay(data, tmp_path, server)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert fetched == [page.url]
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]

        expect(page.locator(".sample:visible")).to_have_count(2)
        page.get_by_label("With false alarms").check()
        page.locator(".sample:visible > summary").click()
        expect(page.locator(".timeline:visible b", has_text=MARKUP)).to_be_visible()
        assert page.locator("#injected").count() == 0
