"""Driving the page of pfw-view in headless Chromium. A test file imports the two fixtures."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import tools

LAPTOP = {"width": 1366, "height": 650}


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=tools.HANG_SECONDS * 1000 / 4)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test if the page throws, or breaks its content security policy."""
    faults = []
    opened = browser.new_page(viewport=LAPTOP)
    opened.on("pageerror", lambda error: faults.append(error.stack))
    opened.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield opened
    opened.close()
    assert faults == []


def settle(page):
    expect(page.locator("#scope")).not_to_be_empty()
    expect(page.locator("body:not(.loading) footer:not(.stale)")).to_be_visible()


def visit(page, url):
    page.goto(url)
    settle(page)
