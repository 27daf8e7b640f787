"""Fixtures for every test."""

import gc
import os
import shutil
import signal
import ssl
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from crowdtally.cli.main import main
from tests.campaign.postgres import cluster, find_programs
from tests.databases import sharing_set_up

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare the garbage collector from searching the modules and tests, which stay to the end."""
    gc.freeze()
    gc.set_threshold(20_000)


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process: `cli("check", path)` gives its status and output."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def real_data():
    """The folder of public research data, which is kept outside the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CROWDTALLY_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public research data is absent; set CROWDTALLY_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def need():
    """Skip a test that lacks a program, except in CI, where that is a failure."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
        return found

    return check


@pytest.fixture(autouse=True)
def no_database_from_the_environment(monkeypatch):
    monkeypatch.delenv("CROWDTALLY_DATABASE_URL", raising=False)


@pytest.fixture(scope="session", autouse=True)
def quick_databases(tmp_path_factory):
    with sharing_set_up(tmp_path_factory.mktemp("databases")):
        yield


@pytest.fixture(scope="session", autouse=True)
def certificates_loaded_once():
    """Each HTTP client would otherwise read every root certificate, even to speak to loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
        yield


@pytest.fixture
def terminal_signals():
    """Heed Ctrl-C and SIGHUP, which a run in the background or under `nohup` ignores."""
    heeded = {signal.SIGINT: signal.default_int_handler, signal.SIGHUP: signal.SIG_DFL}
    inherited = {number: signal.signal(number, handler) for number, handler in heeded.items()}
    yield
    for number, handler in inherited.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def postgres(need):
    """A function that makes an empty PostgreSQL database, and returns its URL."""
    with cluster(need(find_programs(), "PostgreSQL")) as new_database:
        yield new_database


@pytest.fixture(scope="module")
def browser(need):
    """The system's Chromium, driven by Playwright. Its headless shell is much the quickest."""
    from playwright.sync_api import sync_playwright

    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    program = need(next(filter(None, map(shutil.which, names)), None), "Chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a report from a file, and fail if it errs or reaches for anything else."""
    faults, pages = [], []

    def open_report(html, width=1200):
        path = tmp_path / f"report-{len(pages)}.html"
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800})
        pages.append(page)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url == path.as_uri() or faults.append(r.url))
        page.goto(path.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def printed():
    """Print an open report, and give the text that each element of a kind had on the paper."""

    def texts(page, selector):
        page.evaluate(
            """selector => addEventListener("beforeprint", () => {
              window.printed = [...document.querySelectorAll(selector)].map(e => e.textContent);
            }, { once: true })""",
            selector,
        )
        page.pdf()
        return page.evaluate("printed")

    return texts
