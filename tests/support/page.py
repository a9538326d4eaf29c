"""Driving the page of pfw-view in headless Chromium. A test file imports the two fixtures."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support import tools

LAPTOP = {"width": 1366, "height": 650}

# Chromium's own pages and its further processes cost a quarter of the time. This list of features
# replaces Playwright's, so its later lines repeat those that concern input and the network.
FLAGS = [
    "--disable-gpu",
    "--in-process-gpu",
    "--disable-site-isolation-trials",
    "--enable-features=NetworkServiceInProcess2",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,RenderDocument,"
    "PaintHolding,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,LensOverlay,"
    "OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch",
]


@pytest.fixture(scope="module")
def browser():
    """One tab, since a new one costs more than most tests."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=tools.HANG_SECONDS * 1000 / 4)
    with sync_playwright() as playwright:
        started = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield started.new_page(viewport=LAPTOP, reduced_motion="reduce")


@pytest.fixture
def page(browser):
    """Fails the test if the page throws, or breaks its content security policy."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error.stack),
        "console": lambda line: "Security Policy" in line.text and faults.append(line.text),
    }
    for kind, listener in listeners.items():
        browser.on(kind, listener)
    yield browser

    browser.goto("about:blank")
    browser.unroute_all()
    browser.set_viewport_size(LAPTOP)
    for kind, listener in listeners.items():
        browser.remove_listener(kind, listener)
    assert faults == []


def settle(page):
    expect(page.locator("#scope")).not_to_be_empty()
    expect(page.locator("body:not(.loading) footer:not(.stale)")).to_be_visible()


def visit(page, url):
    page.goto(url)
    settle(page)
