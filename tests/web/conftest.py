"""Campaigns served on loopback, and browsers that fail a test on any error in a page."""

from contextlib import ExitStack, nullcontext

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.people import passwords
from tests.web.sites import running

expect.set_options(timeout=30_000)


@pytest.fixture(autouse=True)
def quick_passwords(monkeypatch):
    """Hash with little work. The tests of passwords override this."""
    monkeypatch.setattr(passwords, "_PASSWORD_METHOD", "scrypt:1024:8:1")


@pytest.fixture
def serve(tmp_path_factory, monkeypatch):
    """Start a site: `serve(template, documents, **changes to campaign.toml)`."""
    # Tests refit when they want to, so that no fit competes with the browser.
    monkeypatch.setattr("crowdtally.web.app.refitting", nullcontext)
    with ExitStack() as stack:
        yield lambda *what, **changes: stack.enter_context(
            running(tmp_path_factory.mktemp("site"), *what, **changes)
        )


@pytest.fixture
def new_page(browser):
    """Open a page with cookies of its own. `phone=True` gives a small screen with touch."""
    contexts, faults = [], []

    def open_page(phone=False):
        size = {"width": 390, "height": 740} if phone else {"width": 1200, "height": 800}
        contexts.append(browser.new_context(viewport=size, has_touch=phone, is_mobile=phone))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        page.on("dialog", lambda d: d.accept() if d.type == "confirm" else faults.append(d.message))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
