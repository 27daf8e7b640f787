"""Each test here that takes a `window` runs in Chromium, Firefox and WebKit."""

import shutil
from contextlib import ExitStack
from functools import cache

import pytest

from tests.web.editors.engines import ENGINES, screen
from tests.web.editors.window import Window


@pytest.fixture(scope="package")
def windows(need, tmp_path_factory):
    """A function that gives an engine's window, and starts the engine the first time."""
    with ExitStack() as stack:

        @cache
        def window_of(engine):
            start, driver = ENGINES[engine]
            for program in driver, "Xvfb", "setxkbmap", "xdotool":
                need(shutil.which(program), program)
            environment = stack.enter_context(screen(tmp_path_factory.mktemp(engine)))
            return Window(stack.enter_context(start(driver, environment)), environment)

        yield window_of


@pytest.fixture(params=ENGINES)
def window(request, windows, serve):
    """A window that fails its test on any error in the page. It leaves before the site stops."""
    window = windows(request.param)
    yield window
    assert window.leave() == []


@pytest.fixture
def work(serve, window):
    """Start a site as `serve` does, and open a worker's first item."""

    def start(*what, narrow=False, **changes):
        site = serve(*what, **changes)
        window.open(site.qualified("ada")[1], narrow)
        return site

    return start
