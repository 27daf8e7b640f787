"""Fetching citations from a stand-in for PubMed on a loopback port."""

import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from urllib.parse import parse_qs

import pytest

from crowdtally.campaign.items import kept_batches, pubmed
from crowdtally.errors import CrowdtallyError
from crowdtally.formats.citations.records import fields_of

pytestmark = pytest.mark.usefixtures("heard")

PMIDS = [str(number) for number in range(1, 451)]
OUTAGE = [(503, "")] * 11


def fetch_items(pmids, **more):
    return pubmed.items_of(pubmed.fetch_records(pmids, **more))


class FakePubMed(BaseHTTPRequestHandler):
    """Knows every id but 13, and first gives the faults that the test has queued."""

    def do_POST(self):
        fields = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.requests.append((time.monotonic(), self.path, fields))
        articles = "".join(
            f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><ArticleTitle>Café {pmid}"
            "</ArticleTitle></MedlineCitation></PubmedArticle>"
            for pmid in reversed(fields["id"][0].split(","))
            if pmid != "13"
        )
        good = 200, f"<PubmedArticleSet>{articles}</PubmedArticleSet>"
        status, body = (self.server.faults.pop(0) if self.server.faults else None) or good
        self.send_response(status)
        self.send_header("Retry-After", self.server.retry_after if status == 429 else "")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def fake(monkeypatch, cache):
    with HTTPServer(("127.0.0.1", 0), FakePubMed) as server:
        server.requests, server.faults, server.retry_after = [], [], "1"
        monkeypatch.setenv("CROWDTALLY_PUBMED_URL", f"http://127.0.0.1:{server.server_port}/e")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("NCBI_API_KEY", raising=False)
        monkeypatch.delenv("NCBI_EMAIL", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setattr(kept_batches, "user_cache_path", lambda name: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def waits(monkeypatch):
    """The waits that were asked for, none of which is waited."""
    monkeypatch.setattr("crowdtally.services.pubmed.sleep", (asked := []).append)
    return asked


def test_fetching_keeps_to_ncbis_limits(fake, heard):
    items = fetch_items(PMIDS)
    assert items["item"].to_list() == [pmid for pmid in PMIDS if pmid != "13"]
    assert items["title"][0] == "Café 1"
    assert heard[0] == "PubMed has no record for 1 of the ids: 13."
    assert [len(fields["id"][0].split(",")) for *_, fields in fake.requests] == [200, 200, 50]
    assert all(later[0] - earlier[0] >= 1 / 3 for earlier, later in pairwise(fake.requests))


def test_fetched_records_are_whole_even_after_a_break(fake, waits, heard):
    break_off(fake, "400")
    records = pubmed.fetch_records(PMIDS)
    assert records["pmid"].to_list() == [pmid for pmid in PMIDS if pmid != "13"]
    assert ("MedlineCitation/PMID", "1") in fields_of(records["fields"][0])
    assert pubmed.items_of(records)["title"].equals(records["title"])


def test_fetching_tries_again(fake, waits):
    fake.faults = [(429, ""), (200, "<PubmedArticleSet><Pub"), (200, "<ERROR>busy</ERROR>")]
    assert fetch_items(["11"], api_key="made-up").height == 1
    first = fake.requests[0]
    assert (first[1], first[2]["api_key"]) == ("/e/efetch.fcgi", ["made-up"])
    assert waits == [1, 2, 4]


def test_a_refusal_is_final_and_hides_the_key(fake):
    fake.faults = [(400, "made-up is not a key")]
    with pytest.raises(CrowdtallyError, match="status 400") as caught:
        fetch_items(["11"], api_key="made-up")
    assert ("made-up" in str(caught.value), len(fake.requests)) == (False, 1)


def test_an_unusable_address_is_not_waited_for(fake, waits, monkeypatch):
    monkeypatch.setenv("CROWDTALLY_PUBMED_URL", "nowhere")
    with pytest.raises(CrowdtallyError, match="CROWDTALLY_PUBMED_URL"):
        fetch_items(["11"])
    assert not waits


def test_only_the_users_own_email_is_sent(fake, monkeypatch):
    fetch_items(["11"])
    monkeypatch.setenv("NCBI_EMAIL", "ada@example.org")
    fetch_items(["11"])
    assert [fields.get("email") for *_, fields in fake.requests] == [None, ["ada@example.org"]]


def test_an_outage_of_five_minutes_is_waited_out_aloud(fake, waits, heard):
    fake.faults = OUTAGE[1:]
    assert fetch_items(["11"]).height == 1
    assert sum(waits) == 300
    assert "PubMed is not answering (status 503). Trying again in 60 seconds." in heard


@pytest.mark.parametrize("written", [str, lambda wait: formatdate(time.time() + wait, usegmt=True)])
def test_retry_after_is_obeyed_and_never_cut_short(fake, waits, written):
    fake.faults, fake.retry_after = [(429, "")], written(600)
    fetch_items(["11"])
    assert waits == [pytest.approx(600, abs=100)]
    fake.faults, fake.retry_after = [(429, "")], written(7200)
    with pytest.raises(CrowdtallyError, match=r"wait for 1\d\d minutes"):
        fetch_items(["11"])
    assert len(fake.requests) == 3


def break_off(fake, words):
    fake.faults = [None, None, *OUTAGE]
    with pytest.raises(CrowdtallyError, match=words):
        fetch_items(PMIDS)
    fake.requests.clear()


def test_a_broken_fetch_goes_on_from_where_it_was(fake, waits, cache):
    break_off(fake, "from the 400 already fetched")
    resumed = fetch_items(PMIDS)
    assert [fields["id"][0].split(",") for *_, fields in fake.requests] == [PMIDS[400:]]
    assert not list(cache.rglob("*.json"))
    assert resumed.equals(fetch_items(PMIDS))


def test_old_batches_are_fetched_again(fake, waits, monkeypatch):
    break_off(fake, "400")
    monkeypatch.setattr(kept_batches, "KEPT_SECONDS", -60)
    assert (fetch_items(PMIDS).height, len(fake.requests)) == (449, 3)


def test_a_cache_that_cannot_be_written_promises_and_breaks_nothing(fake, waits, cache):
    cache.touch()
    break_off(fake, r"as a file\.$")
    assert fetch_items(PMIDS).height == 449
