"""The six steps of the protocol, as one worker meets them."""

from collections import Counter
from decimal import Decimal

import pytest

from crowdtally.campaign.overview import Overview, set_paused, survey_summary
from crowdtally.campaign.people import roster
from crowdtally.campaign.people.joining import join
from crowdtally.campaign.work.assignment import gold_is_due
from crowdtally.campaign.work.path import answer_quiz, answer_survey, consent, next_step
from crowdtally.campaign.work.readings import feedback, pending_feedback, submit
from crowdtally.data.items import Item
from tests.campaign.helpers import (
    NOTHING,
    QUESTIONS,
    QUIZ,
    RIGHT,
    arrive,
    assert_counters_match_evidence,
    documents,
    name_of,
    on_both,
    refusal,
    stored,
    work,
)


@on_both
def test_the_steps_come_in_order_and_cannot_be_skipped(make):
    campaign = make(documents(training=2), quiz={"questions": QUIZ}, survey={})
    worker, _ = join(campaign, {})
    assert next_step(campaign, worker).stage == "consent"
    assert refusal(answer_quiz, campaign, worker, [True] * 5) == "wrong_stage"
    consent(campaign, worker)
    assert "Because" not in next_step(campaign, worker).model_dump_json()
    assert refusal(answer_survey, campaign, worker, {}) == "wrong_stage"
    assert refusal(answer_quiz, campaign, worker, [True]) == "invalid"
    result = answer_quiz(campaign, worker, [True] * 4 + [False])
    assert (result.score, result.passed, len(result.review)) == (0.8, True, 5)
    assert next_step(campaign, worker).stage == "survey"
    for _ in range(2):
        answer_survey(campaign, worker, {"motives": ["To learn"], "age": None})
    assert next_step(campaign, worker).training == (1, 2)
    done = work(campaign, worker)
    assert [name_of(f) for f in done[:2]] == ["training0", "training1"]
    assert [f.role for f in done] == ["training"] * 2 + ["regular"] * 3
    end = next_step(campaign, worker)
    assert (end.outcome, end.reason, end.progress.earned) == (
        "finished",
        "no_work",
        Decimal("0.36"),
    )
    summary = survey_summary(campaign)
    assert summary["age"][1] == 1 and ("To learn", 1) in summary["motives"][0]
    assert [count for _, count in Overview(campaign).funnel] == [1] * 7
    assert_counters_match_evidence(campaign)


def test_failing_the_quiz_never_shows_its_key(make):
    campaign = make(
        quiz={"questions": QUIZ, "tries": 2}, recruiting={"screened_out": {"code": "X"}}
    )
    worker = arrive(campaign)
    first = answer_quiz(campaign, worker, [True] * 3 + [False] * 2)
    assert (first.passed, first.tries_left, first.review) == (False, 1, [])
    assert next_step(campaign, worker).last_score == 0.6
    assert answer_quiz(campaign, worker, [False] * 5).review == []
    assert refusal(answer_quiz, campaign, worker, [True] * 5) == "wrong_stage"
    end = next_step(campaign, worker)
    assert (end.outcome, end.code) == ("screened_out", "X")
    assert roster.list_workers(campaign).rows[0].status == "failed"


@pytest.mark.parametrize(
    "answers",
    [{"height": "2"}, {"age": "7"}, {"gender": ["Man", "Woman"]}, {"occupation": "x" * 501}],
)
def test_survey_answers_must_fit(make, answers):
    campaign = make(survey={})
    assert refusal(answer_survey, campaign, arrive(campaign), answers) == "invalid"


def test_feedback_says_what_was_right_missed_and_wrong(make):
    gold = [[0, 4, "Disease"], [9, 13, "Disease"], [20, 23, "Disease"]]
    lesson = Item("t", text="Gout and acne or preflu", gold=gold, role="training")
    campaign = make([lesson, *documents()])
    marks = [{"start": 0, "end": 4}, {"start": 5, "end": 8}, {"start": 17, "end": 23}]
    result = work(campaign, arrive(campaign), {"spans": marks}, limit=1)[0]
    starts = [
        [mark["start"] for mark in part] for part in (result.right, result.missed, result.wrong)
    ]
    assert starts == [[0, 17], [9], [5]]  # Gold inside a word is met by marking the word.
    assert result.score == pytest.approx(2 / 3)


def test_gold_looks_like_any_other_item_until_it_is_answered(make):
    campaign = make(documents(regular=20, gold=2))
    worker, shapes = arrive(campaign), set()

    def look(step):
        assert refusal(feedback, campaign, worker, step.lease) == "wrong_stage"
        shapes.add(step.model_dump_json(exclude={"lease", "text", "progress"}))
        return RIGHT

    assert Counter(f.role for f in work(campaign, worker, look)) == {"regular": 20, "gold": 2}
    assert len(shapes) == 1


@pytest.mark.parametrize("share", [0.1, 0.15, 1 / 3, 0.5])
def test_gold_keeps_its_share_at_places_that_differ(share):
    due = [[gold_is_due(share, "s", worker, n) for n in range(120)] for worker in range(8)]
    assert all(abs(sum(row[:n]) - share * n) <= 1 for row in due for n in range(121))
    assert len(set(map(tuple, due))) == 8


@on_both
def test_least_read_gold_goes_first_and_running_out_is_reported(make):
    campaign = make(documents(regular=40, gold=3), work={"readings": 4})
    for _ in range(3):
        work(campaign, arrive(campaign), limit=10)
    assert sorted(r.item for r in stored(campaign) if r.role == "gold") == [
        "gold0",
        "gold1",
        "gold2",
    ]
    assert not any("all the gold" in notice for notice in Overview(campaign).notices)
    assert len(work(campaign, arrive(campaign))) == 43
    assert any("1 worker has seen all the gold" in n for n in Overview(campaign).notices)


def test_three_failed_gold_in_a_row_block_and_the_work_is_paid(make):
    campaign = make(documents(regular=80, gold=9, training=4))
    worker, plan = arrive(campaign), iter([NOTHING, NOTHING, RIGHT, NOTHING, NOTHING, NOTHING])
    done = work(campaign, worker, lambda s: next(plan) if "gold" in s.text else NOTHING)
    assert [f.score for f in done if f.role == "gold"] == [0, 0, 1, 0, 0, 0]
    assert [f.blocked for f in done] == [False] * (len(done) - 1) + [True]
    end = next_step(campaign, worker)
    assert (end.reason, end.progress.earned) == ("blocked", len(done) * Decimal("0.06"))
    roster.unblock(campaign, worker.id)
    assert next_step(campaign, worker).stage == "reading"


def test_others_marks_follow_an_ordinary_item_without_names(make):
    campaign = make(documents(regular=1))
    for name, answer in (("ann", RIGHT), ("bob", RIGHT), ("cat", NOTHING)):
        work(campaign, arrive(campaign, name), answer)
    (result,) = work(campaign, arrive(campaign, "dan"), NOTHING)
    assert (result.others, [mark["count"] for mark in result.other_spans]) == (3, [2])
    assert result.score is None and "bob" not in result.model_dump_json()


@on_both
def test_submitting_twice_stores_and_pays_once(make):
    campaign = make()
    worker = arrive(campaign)
    lease = next_step(campaign, worker).lease
    assert next_step(campaign, worker).lease == lease
    assert refusal(submit, campaign, arrive(campaign), lease, RIGHT) == "not_found"
    assert refusal(submit, campaign, worker, 2**70, RIGHT) == "not_found"
    first = submit(campaign, worker, lease, RIGHT)
    assert submit(campaign, worker, lease, RIGHT) == first == pending_feedback(campaign, worker)
    assert refusal(submit, campaign, worker, lease, NOTHING) == "already_answered"
    assert (len(stored(campaign)), Overview(campaign).spent) == (1, Decimal("0.06"))
    next_step(campaign, worker)
    assert pending_feedback(campaign, worker) is None


@pytest.mark.parametrize(
    "answer",
    [
        {},
        {"answers": {"shape": "Disk"}},
        {"spans": [{"start": 3, "end": 3}]},
        {"spans": [{"start": -1, "end": 3}]},
        {"spans": [{"start": 0, "end": 30}]},
        {"spans": [{"start": 0, "end": 3, "label": "Gene"}]},
    ],
)
def test_spans_must_fit(make, answer):
    campaign = make()
    worker = arrive(campaign)
    assert refusal(submit, campaign, worker, next_step(campaign, worker).lease, answer) == "invalid"
    assert stored(campaign) == []


def test_questions_branch_and_are_graded_on_those_asked(make):
    gold = {"shape": "Disk", "edge": "No", "bar": "Yes"}
    campaign = make(
        [Item("t", text="t", gold=gold, role="training"), Item("r", text="r")], questions=QUESTIONS
    )
    worker = arrive(campaign)
    lease = next_step(campaign, worker).lease
    for wrong in ({"shape": "Disk"}, {"shape": "Smooth", "edge": "No"}, {"shape": "Round"}):
        assert refusal(submit, campaign, worker, lease, {"answers": wrong}) == "invalid"
    result = submit(campaign, worker, lease, {"answers": {"shape": "Disk", "edge": "Yes"}})
    assert (result.score, result.gold_answers) == (0.5, gold)


def test_a_pause_lets_the_item_in_hand_be_finished(make):
    campaign = make()
    worker = arrive(campaign)
    next_step(campaign, worker)
    set_paused(campaign, True)
    assert len(work(campaign, worker)) == 1
    assert next_step(campaign, worker).reason == "paused"
    set_paused(campaign, False)
    assert len(work(campaign, worker)) == 2
