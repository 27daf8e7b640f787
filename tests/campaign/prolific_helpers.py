"""A campaign whose workers come from the stand-in for Prolific."""

import threading
from contextlib import contextmanager

from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path
from crowdtally.services.prolific import TOKEN_VARIABLE, URL_VARIABLE, Prolific
from tests.campaign.fake_prolific import TOKEN, FakeProlific
from tests.campaign.helpers import work

RECRUITING = {
    "service": "prolific",
    "public_url": "https://crowd.example.org/",
    "sitting_readings": 3,
    "finished": {"code": "DONE"},
    "screened_out": {"code": "OUT"},
    "no_work": {"code": "NONE"},
}


@contextmanager
def serving(monkeypatch):
    """Run the stand-in, and point every client at it."""
    with FakeProlific() as fake:
        thread = threading.Thread(target=fake.serve_forever, args=(0.01,))
        thread.start()
        monkeypatch.setenv(URL_VARIABLE, fake.url)
        monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
        try:
            yield fake
        finally:
            fake.closing.set()
            fake.shutdown()
            thread.join()


def client(timeout=30):
    return Prolific(timeout=timeout, sleep=lambda seconds: None)


def confirmation(preview):
    """What a preview says to give to --confirm."""
    return preview.out.split("--confirm ")[1].strip()


def link(name, submission=None, study="study1"):
    return {"PROLIFIC_PID": name, "STUDY_ID": study, "SESSION_ID": submission or f"s-{name}"}


def take_part(campaign, fake, name, limit=1000, **submission):
    """One participant's visit: three readings at 0.06, unless they leave after `limit`."""
    worker, _ = joining.join(campaign, link(name))
    path.consent(campaign, worker)
    work(campaign, worker, limit=limit, seconds=1)
    fake.submit(name, **submission)
    return worker
