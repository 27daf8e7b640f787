"""What workers are told of their pay, their time and their prospects."""

import pytest
from playwright.sync_api import expect

from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.work import path, readings
from tests.web.hands import Mouse
from tests.web.sites import Visitor
from tests.web.test_recruiting import EXIT, PROLIFIC, QUERY, take_quiz


def read_one(site, name):
    worker, _ = site.qualified(name)
    step = path.next_step(site.campaign, worker)
    readings.submit(site.campaign, worker, step.lease, {"spans": []})
    return worker


def test_pay_and_the_quiz_score_are_shown_on_a_phone(serve, new_page):
    site, page = serve(), new_page(phone=True)
    page.goto(site.qualified("ada")[1])
    expect(page.get_by_text("$0.06 earned")).to_be_visible()
    Mouse(page).button("Nothing to mark")
    Mouse(page).button("Your account")
    expect(page.get_by_role("term")).to_have_text(["Earned", "Items finished", "Quiz score"])
    expect(page.get_by_role("definition")).to_have_text(["$0.12", "1", "100%"])


def test_the_time_left_counts_down(serve, new_page):
    site, page = serve(recruiting={"sitting_minutes": 10}), new_page()
    page.clock.install()
    page.goto(site.qualified("ada")[1])
    clocks = page.get_by_role("timer")
    expect(clocks).to_have_text(["30 min left for this item", "10 min left in this sitting"])
    page.clock.fast_forward("12:00")
    expect(clocks).to_have_text(["18 min left for this item", "Last item of this sitting"])
    page.clock.fast_forward("18:00")
    expect(clocks.first).to_contain_text("Time is up")


def test_a_failed_quiz_gives_its_score(serve):
    site = serve()
    visitor = Visitor(site.url)
    visitor.send_form("/join", agree="on")
    answers = [not right if number < 3 else right for number, right in enumerate(site.quiz_key)]
    assert "<strong>70%</strong>, and the pass mark is 80%" in take_quiz(visitor, 1, answers).text


def test_a_block_by_the_organiser_is_told_as_that(serve):
    site = serve()
    worker, link = site.qualified("ada")
    roster.block(site.campaign, worker.id)
    page = Visitor(site.url, link).first.text
    assert "The organiser has ended" in page
    assert "as a check" not in page


@pytest.mark.parametrize(
    ("changes", "words"),
    [({"work": {"readings": 1}}, "No item is waiting"), ({"pay": {"budget": 0.12}}, "can pay for")],
)
def test_no_work_is_told_before_consent(serve, changes, words):
    site = serve("disease-mentions", ["One."], **changes)
    assert "I agree" in Visitor(site.url).first.text
    read_one(site, "ada")
    page = Visitor(site.url).first.text
    assert words in page
    assert "I agree" not in page


def test_somebody_from_prolific_is_sent_back_when_there_is_no_work(serve):
    site = serve("disease-mentions", ["One."], recruiting=PROLIFIC, pay={"budget": 0.01})
    assert EXIT + "NONE1" in Visitor(site.url, f"/{QUERY}a").first.text
    assert site.workers() == []


def test_newcomers_are_told_to_wait_and_then_that_there_is_no_room(serve):
    site = serve(pay={"budget": 2})
    first = [site.qualified(f"first-{number}")[0] for number in range(3)]
    late = Visitor(site.url)
    late.send_form("/join", agree="on")
    for worker in first:
        path.next_step(site.campaign, worker)
    # One origin cannot fill the newcomers' share by itself.
    last, _ = joining.join(site.campaign, {}, address="elsewhere")
    path.consent(site.campaign, last)
    path.answer_quiz(site.campaign, last, site.quiz_key)
    path.answer_survey(site.campaign, last, {})
    assert "Many new workers are starting" in late.get("/work").text
    for worker in *first, last:
        for _ in range(4):
            step = path.next_step(site.campaign, worker)
            readings.submit(site.campaign, worker, step.lease, {"spans": []})
        joining.stop_sitting(site.campaign, worker)
    page = late.get("/work").text
    assert "takes no more new workers" in page
    assert "Look again" in page


def test_too_many_joins_get_a_page_that_keeps_their_link(serve):
    site = serve(newcomers={"joins_per_hour": 1})
    Visitor(site.url).send_form("/join", agree="on")
    refused = Visitor(site.url).send_form("/join?worker=bo", agree="on")
    assert refused.status_code == 429
    assert "Too many people have joined" in refused.text
    assert 'href="/?worker=bo">Back to the start' in refused.text
