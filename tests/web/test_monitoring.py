"""`/healthz`, `/metrics`, and what the overview says of the fitter."""

import time

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from crowdtally.campaign.work import path
from crowdtally.store import database, state
from crowdtally.store.database import Database, StorageError
from tests.campaign.helpers import NOTHING, work
from tests.web.sites import organiser, serving

TOKEN = {"Authorization": "Bearer sésame".encode()}


def get(site, page, headers=None):
    return httpx.get(site.url + page, headers=headers, trust_env=False)


def change(site, **values):
    with site.campaign.database.write() as db:
        state.change(db, **values)


def test_metrics_need_their_token_and_name_no_secret(serve, monkeypatch):
    assert get(serve(), "/metrics", TOKEN).status_code == 404
    monkeypatch.setenv("CROWDTALLY_METRICS_TOKEN", "sésame")
    site = serve(pay={"budget": 50})
    for wrong in None, {"Authorization": "Bearer"}, {"Authorization": "Basic sésame".encode()}:
        refusal = get(site, "/metrics", wrong)
        assert refusal.status_code == 401 and "crowdtally_" not in refusal.text
    worker, link = site.qualified("Ada")
    done = work(site.campaign, worker, NOTHING, limit=2)
    step = path.next_step(site.campaign, worker)
    httpx.get(link, trust_env=False)
    get(site, "/no/such/page")

    text = get(site, "/metrics", TOKEN).text
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    values = {each.name.removeprefix("crowdtally_"): each.value for each in samples}
    earned = site.campaign.settings.pay.survey + sum(each.reward for each in done)
    expected = {"readings_total": 2, "workers_total": 1, "open_leases": 1, "fitter_up": 0}
    expected |= {"spent": float(earned), "reserved": float(step.reward), "budget": 50}
    assert {name: values[name] for name in expected} == expected
    assert {"/resume/{token}", "other"} <= {each.labels.get("route") for each in samples}
    assert link.rpartition("/")[2] not in text and "Ada" not in text and "such" not in text


def test_health_follows_the_database_even_before_a_campaign_is_set_up(tmp_path, monkeypatch):
    def fail(self):
        raise StorageError("It is gone.", "Look for it.")

    with serving(tmp_path / "new") as site:
        assert get(site, "/healthz").json()["status"] == "ok"
        assert httpx.head(f"{site.url}/healthz", trust_env=False).status_code == 200
        with monkeypatch.context() as patch:
            patch.setattr(Database, "read", fail)
            reply = get(site, "/healthz")
        assert (reply.status_code, reply.json()) == (503, {"status": "unavailable"})


@pytest.mark.parametrize(
    ("seen", "died", "said"),
    [(5, None, None), (300, None, "is not running"), (1, 120, "has started another")],
)
def test_the_overview_says_when_the_fitter_is_silent_or_has_died(serve, seen, died, said):
    site, now = serve(), time.time()
    change(site, fitter="one", fitter_seen_at=now - seen, fitter_died_at=died and now - died)
    page = organiser(site).get("/organiser").text
    assert said in page if said else "fitter" not in page


def test_no_reading_is_acknowledged_if_its_batch_cannot_be_committed(serve, monkeypatch):
    site = serve()
    worker, link = site.qualified("Ada")
    step, real = path.next_step(site.campaign, worker), database._run

    def run(db, sql):
        real(db, "SELECT * FROM a_full_disk" if sql == "COMMIT" else sql)

    def submit():
        headers = {"Authorization": f"Bearer {link.rpartition('/')[2]}"}
        address = f"{site.url}/api/v1/readings/{step.lease}"
        return httpx.post(address, json=NOTHING, headers=headers, trust_env=False).status_code

    with monkeypatch.context() as patch:
        patch.setattr(database, "_run", run)
        assert submit() == 503
    assert path.progress_of(site.campaign, worker).readings == 0
    assert submit() == 200 and path.progress_of(site.campaign, worker).readings == 1
