"""The whole methods paragraph of simulated screenings, before and after each kind of audit."""

import re
from random import Random

import pytest

from crowdtally import __version__
from crowdtally.campaign.audits import recall, sample
from crowdtally.campaign.audits.progress import JOBS
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items import review
from tests.campaign.audit_helpers import CROWD, PAIRS, check, details, ids, page_methods, read_by
from tests.campaign.helpers import EXCLUDE, INCLUDE, on_both, studies, truth_of
from tests.campaign.test_reporting import reported

OPENING = f"We identified 80 records. Records were managed in crowdtally {__version__}. "
BLIND = "Each record was presented without the other reviewers' answers. "
ORDER = (
    "Records were offered in random order. "
    "The decision on 4 records was supplied before screening. "
)
SAMPLE = (
    "To audit the decisions as they stood on #-#-#, the review lead checked a stratified random "
    "sample of 20 of {population} records (seed #), on pages that did not show the earlier "
    "answers. The {population} include 4 whose decision had been supplied beforehand or made by "
    "the review lead; such decisions were not sampled, and were counted as correct. The estimates "
    "before any correction, judged by the lead's answers and with 95% intervals, were: accuracy, "
    "#% (#% to #%); recall, #% (#% to #%); precision, #% (#% to #%); relevant records missed, # "
    "(# to #). The sample's size was fixed beforehand. "
)
RECALL = (
    "An audit of recall covered 80 records. It took as known 4 (1 relevant), whose decision had "
    "been supplied beforehand or made by the review lead. The other records were ranked by their "
    "probability of being relevant, as estimated from their text or from any reviewers' answers, "
    "and the review lead read the first # (# relevant). The lead then read # (# relevant) of the "
    "remaining #, drawn at random with seed #. The audit stopped, with the other {left} not read "
    "by the review lead, when an exact sequential hypergeometric test on the random draws, which "
    "allows for repeated testing, rejected a recall below 80% at the 5% level. Recall after this "
    "audit is thus at least 80% with 95% confidence, taking the lead's answers and the known "
    "decisions as correct. "
)
RESULT = "retained {included} records for full-text review and excluded {excluded}."


def fixed(readings):
    return CROWD | {"work": {"policy": "fixed", "readings": readings}}


class Review:
    """A screening of 76 records, and what its decisions were before the lead looked at any."""

    def __init__(self, make, settings, *readers):
        self.campaign = read_by(make(studies(76, gold=4), **settings), *readers)
        refit(self.campaign)
        answers = {item.name: item.gold or item.consensus for item in details(self.campaign)}
        self.before = {name: answer for name, answer in answers.items() if answer}
        self.asked = []

    def audit(self, job):
        self.campaign.random = Random(0)
        sample.start(self.campaign, 20) if job == "sample" else recall.start(self.campaign, 0.8)
        self.asked = check(self.campaign, job)
        refit(self.campaign)

    def assert_says(self, text):
        """`#` is a figure of the audit's, which has its own tests. The rest are counted here."""
        checked = [name for name in self.asked if name in self.before]
        changed = sum(self.before[name] != truth_of(name) for name in checked)
        after = self.before | {name: truth_of(name) for name in self.asked}
        included = sum(answer == INCLUDE["answers"] for answer in after.values())
        text = text.format(
            population=len(self.before),
            confirmed=len(checked) - changed,
            changed=changed or "none",
            standing=len(self.before) - 4 - len(checked),
            left=76 - len(self.asked),
            included=included,
            excluded=len(after) - included,
        )
        said = reported(self.campaign)[1]
        assert re.fullmatch(re.escape(text).replace(r"\#", "[0-9.]+"), said), f"{said}\n{text}"


@pytest.mark.parametrize("job", JOBS)
def test_in_pairs(make, job):
    screened = Review(make, PAIRS, "a", "b")
    assert len(screened.before) == 4 + 56
    start = (
        f"{OPENING}Two reviewers independently screened 76 records by title and abstract, each in "
        f"duplicate. {BLIND}{ORDER}The reviewers agreed on 56 records. There were 20 conflicts, "
    )
    waiting = f"{start}which the review lead has yet to resolve. "
    provisional = f"So far we have {RESULT} [Provisional: 20 records still to be decided.]"
    confirmed = "In auditing, the review lead confirmed {confirmed} of the agreed decisions"
    rest = "The agreed decision stands for {standing} records that the review lead did not check. "
    screened.assert_says(waiting + provisional)
    screened.audit(job)
    screened.assert_says(
        {
            "sample": f"{waiting}{SAMPLE}The figures do not cover 20 records that had no decision "
            f"at the time. {confirmed} and changed {{changed}}. {rest}{provisional}",
            "recall": f"{start}which the review lead resolved. {RECALL}{confirmed}, changed "
            f"{{changed}} and resolved all of the conflicts. {rest}We {RESULT}",
        }[job]
    )


@pytest.mark.parametrize(("job", "audit"), [("sample", SAMPLE), ("recall", RECALL)], ids=JOBS)
def test_a_lone_reader(make, job, audit):
    screened = Review(make, fixed(1), "a")
    start = (
        f"{OPENING}One reviewer screened 76 records by title and abstract. {ORDER}"
        "A single reviewer's answer decided 76 records. "
    )
    screened.assert_says(f"{start}We {RESULT}")
    screened.audit(job)
    screened.assert_says(
        f"{start}{audit}In auditing, the review lead confirmed {{confirmed}} of the "
        "single-reviewer decisions and changed {changed}. The reviewer's decision stands for "
        f"{{standing}} records that the review lead did not check. We {RESULT}"
    )


@pytest.mark.parametrize(("job", "audit"), [("sample", SAMPLE), ("recall", RECALL)], ids=JOBS)
def test_a_crowd(make, job, audit):
    screened = Review(make, fixed(3), "a", "b", "c")
    start = (
        f"{OPENING}Three reviewers independently screened 76 records by title and abstract, with 3 "
        f"for each record. {BLIND}{ORDER}The answers on 76 records were merged by a statistical "
        "model that estimates each reviewer's error rates. "
    )
    screened.assert_says(f"{start}We {RESULT}")
    screened.audit(job)
    screened.assert_says(
        f"{start}{audit}In auditing, the review lead confirmed {{confirmed}} of the model's "
        "decisions and changed {changed}. The model's decision stands for {standing} records that "
        f"the review lead did not check. We {RESULT}"
    )
    alone = page_methods(screened.campaign)
    assert f"crowdtally {__version__}" in alone and "review lead" not in alone


@on_both
def test_the_organisers_answers_leave_the_count_of_agreements_alone(make):
    campaign = read_by(make(studies(4), **PAIRS), "a", "b", reader=lambda _: lambda _: EXCLUDE)
    first, second, third, _ = ids(campaign).values()
    for item, answer in (first, EXCLUDE), (second, EXCLUDE), (third, INCLUDE):
        review.set_gold(campaign, item, answer, "settled")
    agreed = "The reviewers agreed on 4 records. The review lead confirmed"
    assert f"{agreed} 2 of the agreed decisions and changed 1. We" in reported(campaign)[1]
    review.clear_gold(campaign, third)
    assert f"{agreed} 2 of the agreed decisions and changed none. We" in reported(campaign)[1]


def test_one_reading_of_a_pair_is_no_decision_to_confirm(make):
    campaign = read_by(make(studies(1), **PAIRS), "a", reader=lambda _: lambda _: EXCLUDE)
    review.set_gold(campaign, *ids(campaign).values(), EXCLUDE, "settled")
    assert "random order. The review lead decided 1 record. We" in reported(campaign)[1]
