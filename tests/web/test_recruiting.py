"""Arriving from a recruiter or an invitation, and leaving again."""

from crowdtally.campaign import overview
from crowdtally.campaign.people import roster
from tests.web.sites import Visitor

PROLIFIC = {
    "service": "prolific",
    "sitting_readings": 1,
    "finished": {"code": "DONE1"},
    "screened_out": {"code": "OUT1"},
    "no_work": {"code": "NONE1"},
}
EXIT = "url=https://app.prolific.com/submissions/complete?cc="
QUERY = "?PROLIFIC_PID=p1&STUDY_ID=s1&SESSION_ID="


def take_quiz(visitor, tries, answers):
    given = {f"statement-{n}": str(answer).lower() for n, answer in enumerate(answers)}
    return visitor.send_form("/work/quiz", tries=tries, **given)


def test_looking_at_a_link_binds_nothing_and_consent_is_required(serve):
    site = serve()
    visitor = Visitor(site.url, "/?worker=ada")
    assert visitor.send_form("/join?worker=ada").status_code == 422
    assert roster.list_workers(site.campaign).total == 0


def test_each_prolific_submission_is_a_sitting_with_its_own_exit(serve):
    site = serve("disease-mentions", ["One.", "Two."], recruiting=PROLIFIC)
    visitor = Visitor(site.url)
    visitor.send_form(f"/join{QUERY}a", agree="on")
    take_quiz(visitor, 2, site.quiz_key)
    visitor.send_form("/work/survey")
    for submission in "ab":
        page = visitor.get(f"/{QUERY}{submission}")
        assert "Item 1 of 1" in page.text
        visitor.submit(page, spans="[]")
        assert EXIT + "DONE1" in visitor.get("/work/next").text
        assert EXIT + "DONE1" in visitor.get(f"/{QUERY}{submission}").text
    assert EXIT + "NONE1" in visitor.get(f"/{QUERY}c").text


def test_two_tries_at_the_quiz_and_a_resent_form_costs_none(serve):
    site = serve(recruiting=PROLIFIC)
    visitor, wrong = Visitor(site.url), [not answer for answer in site.quiz_key]
    visitor.send_form(f"/join{QUERY}a", agree="on")
    for _ in range(2):
        assert "one try" in take_quiz(visitor, 2, wrong).text
    assert EXIT + "OUT1" in take_quiz(visitor, 1, wrong).text


def test_a_volunteer_stops_comes_back_and_waits_out_a_pause(serve):
    site = serve()
    visitor = Visitor(site.url, site.qualified("ada")[1])
    assert "Do some more" in visitor.send_form("/work/stop").text
    assert overview.Overview(site.campaign).open_leases == 0
    overview.set_paused(site.campaign, True)
    assert "The work is paused" in visitor.send_form("/work/more").text
    overview.set_paused(site.campaign, False)
    assert "Training 1 of 4" in visitor.get("/").text


def test_an_invitation_sets_the_group_and_its_price(serve):
    site = serve("citation-screening", recruiting={"invitation_only": True})
    token = roster.invite(site.campaign, "expert").token
    assert Visitor(site.url).first.status_code == 403
    expert = Visitor(site.url, f"/?invitation={token}")
    assert "$0.50" in expert.first.text
    expert.send_form(f"/join?invitation={token}", agree="on")
    assert [worker.group for worker in roster.list_workers(site.campaign).rows] == ["expert"]
    roster.revoke(site.campaign, token)
    assert Visitor(site.url, f"/?invitation={token}").first.status_code == 403
    assert expert.get(f"/?invitation={token}").url.path == "/work"
