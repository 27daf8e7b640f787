"""Two campaigns that differ only in a secret must send a worker the very same pages."""

import re

import pytest

from crowdtally.campaign.work import path, readings
from crowdtally.store import state
from tests.web.sites import AWKWARD, Visitor, marking

TEXT = AWKWARD.format(1)


@pytest.fixture(autouse=True)
def one_signing_key(monkeypatch):
    """So that the pages' digests are compared too."""
    create = state.create
    monkeypatch.setattr(state, "create", lambda db, _: create(db, "the same for both"))


def sent(response):
    """The headers and body, less the random tokens and the lease's number."""
    headers = [name for name in response.headers if name != "set-cookie"]
    return headers, re.sub(r'(csrf" value="|data-draft="|/work/readings/)[\w-]+', "", response.text)


def test_training_pages_do_not_depend_on_the_known_answer(serve):
    pages = []
    for phrases in ["gout"], ["cystic fibrosis", "CF"]:
        site = serve("disease-mentions", [TEXT, "Another."])
        site.set_gold("doc-00", phrases, "training")
        pages.append(sent(Visitor(site.url, site.qualified("ada")[1]).first))
    assert pages[0] == pages[1]
    assert "Training 1 of 1" in pages[0][1]


def test_gold_looks_like_any_other_document(serve):
    site = serve("disease-mentions", [TEXT] * 6, gold={"share": 0.5})
    site.set_gold("doc-00", ["gout"])
    visitor = Visitor(site.url, site.qualified("ada")[1])
    page, pages, graded = visitor.first, [], 0
    for _ in range(6):
        headers, body = sent(page)
        pages.append((headers, re.sub(r"Item \d|\$[\d.]+", "", body)))
        graded += "How you did" in visitor.submit(page, spans="[]").text
        page = visitor.get("/work/next")
    assert graded == 1
    assert all(other == pages[0] for other in pages)
    assert "doc-0" not in pages[0][1]


def test_others_marks_come_only_after_the_answer(serve):
    pages = []
    for phrases in ["gout"], []:
        site = serve("disease-mentions", [TEXT])
        earlier, _ = site.qualified("earlier-worker")
        lease = path.next_step(site.campaign, earlier).lease
        readings.submit(site.campaign, earlier, lease, {"spans": marking(TEXT, *phrases)})
        visitor = Visitor(site.url, site.qualified("ada")[1])
        pages.append(sent(visitor.first))
        after = visitor.submit(visitor.first, spans="[]").text
        assert (">gout</mark>" in after) == bool(phrases)
    assert pages[0] == pages[1]


def test_the_quiz_and_a_failed_try_do_not_depend_on_the_key(serve):
    pages = []
    for key in (True, False), (False, True):
        questions = [{"text": "So?", "answer": a, "explanation": f"It is {a}."} for a in key]
        visitor = Visitor(serve(quiz={"questions": questions, "tries": 2}).url)
        visitor.send_form("/join", agree="on")
        quiz = visitor.get("/work")
        answers = {"statement-0": "true", "statement-1": "true"}
        pages.append([sent(quiz), sent(visitor.send_form("/work/quiz", tries=2, **answers))])
    assert pages[0] == pages[1]
    assert "You scored 50%" in pages[0][1][1]


def test_only_instruction_pictures_are_public(serve):
    site = serve("galaxy-questions")
    ada = Visitor(site.url, site.qualified("ada")[1])
    image = re.search(r"/work/readings/\d+/image", ada.first.text)[0]
    assert ada.get(image).headers["content-type"] == "image/jpeg"
    assert Visitor(site.url, site.qualified("bo")[1]).get(image).status_code == 404
    stranger = Visitor(site.url)
    assert stranger.get(image).status_code == 401
    assert stranger.get("/images/example-bar.jpg").status_code == 200
    for private in "/campaign.toml", "/images/%2e%2e/campaign.toml", "/static/%2e%2e/app.py":
        assert stranger.get(private).status_code == 404
