"""Chromium, kept off the network, and a tab that remembers what went wrong in it."""

import os
import shutil
from contextlib import contextmanager

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    """SPLITJUDGE_TEST_CHROMIUM, else the one on PATH, else Playwright's own."""
    from playwright.sync_api import expect, sync_playwright

    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = os.environ.get("SPLITJUDGE_TEST_CHROMIUM") or next(filter(None, found), None)
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_FLAGS)


@contextmanager
def signed_in(browser, url, key, **options):
    """A page, signed in by the link that `up` prints. An error in its console fails the test."""
    with browser.new_context(base_url=url, **options) as context:
        page, errors = context.new_page(), []
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(f"/login#key={key}")
        page.wait_for_url(f"{url}/")
        page.errors = errors
        yield page
        assert errors == []


@contextmanager
def held(page, address):
    """The first request to that address stays under way until the block ends."""
    routes = []
    page.route(address, lambda route: route.continue_() if routes else routes.append(route))
    yield
    while not routes:
        page.wait_for_timeout(10)
    routes[0].continue_()
    page.unroute(address)


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def dialog(page):
    return page.locator("dialog[open]")


def asks(page, words, answer="Cancel"):
    question = page.locator("#confirm[open]")
    expect(question).to_contain_text(words)
    press(question, answer)
    if answer == "Cancel":
        expect(page.locator("[aria-busy]")).to_have_count(0)
