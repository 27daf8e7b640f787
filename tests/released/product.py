"""The command and the web site, used from outside as an organiser or a worker would."""

import io
import re
import sys
from contextlib import redirect_stderr, redirect_stdout

from fastapi.testclient import TestClient

from tests.released.files import read_rows
from tests.released.internals import create_app, main


class CommandFailed(Exception):
    """The command's exit status was not 0."""


def run(*arguments):
    """Run `crowdtally` in this process, and return its standard output."""
    words = [str(argument) for argument in arguments]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        try:
            sys.exit(main(words))
        except SystemExit as stop:
            if stop.code:
                raise CommandFailed(f"crowdtally {' '.join(words)}\n{errors.getvalue()}") from None
    return out.getvalue()


def export(folder, out):
    """Export a campaign, and return the rows of each file by its name."""
    run("export", folder, "--out", out, "--survey")
    return {path.name: read_rows(path) for path in out.iterdir() if path.is_file()}


def serving(folder):
    """A context manager that serves a campaign in this process, and gives a browser for it."""
    return TestClient(create_app(folder))


def submit_form(browser, page, action=None, **fields):
    """Open a page, and post its form."""
    token = re.search(r'name="csrf" value="([^"]+)"', browser.get(page).text)[1]
    return browser.post(action or page, data={"csrf": token, **fields})


class Worker:
    """One worker's calls to the JSON API. Each returns the reply's JSON, or raises."""

    def __init__(self, browser, token):
        self.browser, self.token = browser, token

    def request(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.browser.request(method, f"/api/v1{path}", json=body, headers=headers)

    def get(self, path):
        return self.request("GET", path).raise_for_status().json()

    def post(self, path, **body):
        return self.request("POST", path, body).raise_for_status().json()
