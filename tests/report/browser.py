"""Opens pages in the Chromium on PATH, and notes what they log and request."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import Page, sync_playwright

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 740}


@dataclass
class Visit:
    page: Page
    complaints: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def charts(self):
        """Each chart's id, with the number of marks drawn in it."""
        marks = "chart => [chart.id, chart.querySelectorAll('.point, .js-line').length]"
        return dict(self.page.locator(".chart").evaluate_all(f"charts => charts.map({marks})"))

    def column(self, table, title):
        place = self.page.locator(f"#{table} th").all_text_contents().index(title) + 1
        return self.page.locator(f"#{table} tbody tr:not([hidden]) td:nth-child({place})").all_text_contents()


@contextmanager
def chromium():
    """Yields a function that opens a file. Playwright itself turns off the browser's background networking."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])

        def visit(file, viewport=DESKTOP):
            seen = Visit(browser.new_page(viewport=viewport, offline=True))
            seen.page.set_default_timeout(120_000)
            seen.page.on("console", lambda message: seen.complaints.append(message.text))
            seen.page.on("pageerror", lambda error: seen.complaints.append(str(error)))
            seen.page.on("request", lambda request: seen.requests.append(request.url))
            seen.page.goto(file.as_uri())
            seen.requests.remove(file.as_uri())
            return seen

        yield visit
        browser.close()
