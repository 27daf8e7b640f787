"""A campaign's report compares its models with its people."""

from crowdtally.campaign.report import report_html
from tests.campaign.helpers import arrive, arrive_as_model, studies, truthfully, work

QUESTIONS = [{"name": "include", "text": "Include it?", "choices": ["Include", "Exclude"]}]


def test_the_report_gives_a_verdict_and_the_costs(make):
    campaign = make(studies(32), questions=QUESTIONS)
    for name in "ana", "ben":
        work(campaign, arrive(campaign, name), truthfully)
    assert "Models as workers" not in report_html(campaign)
    work(campaign, arrive_as_model(campaign, "right"), truthfully)
    work(campaign, arrive_as_model(campaign, "lazy"), {"answers": {"include": "Include"}})
    report = report_html(campaign)
    assert "“right” can stand in for one of these people. “lazy” is not shown" in report
    assert "32 items and 2 people" in report and "Cost of 1,000 items" in report
