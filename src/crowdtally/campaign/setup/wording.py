"""What the forms call the settings that all campaigns share. `fields.py` explains the hints.

A task's settings carry their own wording, as does any setting that is not listed here.
"""

from typing import Any

from crowdtally.campaign.setup.fields import Schema


def _say(title: str, description: str = "", **hints: Any) -> Schema:
    return {"title": title, "description": description, **hints}


def _way_back(outcome: str, title: str) -> dict[str, Schema]:
    return {
        f"recruiting.{outcome}": _say(title, folded=True),
        f"recruiting.{outcome}.code": _say("Completion code to show"),
        f"recruiting.{outcome}.redirect": _say(
            "Address to return to",
            "It starts with https://. Any {code}, {worker} or {submission} in it is filled in.",
        ),
    }


WORDING: dict[str, Schema] = {
    "title": _say("Title", "It heads every page."),
    "description": _say("Description", "What workers read before they consent.", markdown=True),
    "quiz.pass_mark": _say("Pass mark", unit="%"),
    "quiz.tries": _say("Tries", "If blank, one try, or two on Prolific.", folded=True),
    "quiz.questions": _say("Statements", "With none, there is no quiz.", entry="statement"),
    "quiz.questions.text": _say("Statement", long=True),
    "quiz.questions.answer": _say("Right answer"),
    "quiz.questions.explanation": _say("Explanation", "Shown to those who have passed."),
    "survey.enabled": _say("Ask workers about themselves"),
    "survey.questions": _say("Questions", "Workers may skip any of them.", entry="question"),
    "survey.questions.name": _say("Short name", "Its name in the files that you download."),
    "survey.questions.text": _say("Question"),
    "survey.questions.choices": _say("Choices", "One on each line. With none, workers write."),
    "survey.questions.multiple": _say("Allow several choices"),
    "training": _say("Training", "Everybody starts with these items, and is shown the answers."),
    "training.items": _say(
        "Training items", "How many are picked when you upload items that have answers."
    ),
    "gold": _say("Gold", "Items with known answers, hidden among the rest to check the work."),
    "gold.share": _say("Gold among a worker's items", "With 0, nobody is checked.", unit="%"),
    "gold.item_share": _say(
        "Uploaded answers that become gold",
        "Of the items that come with answers.",
        unit="%",
        folded=True,
    ),
    "gold.block_below": _say(
        "A gold item is failed below", "With 0, nobody is blocked.", unit="%", folded=True
    ),
    "gold.block_after": _say("Block a worker after", unit="failures in a row"),
    "work": _say("Handing out work"),
    "work.policy": _say(
        "Who reads each item",
        options={
            "pairs": "Two people: Neither sees the other's answer. You settle their conflicts.",
            "fixed": "A fixed number of people: A model merges their answers.",
            "adaptive": "As many as it needs: The model stops each item once it is settled.",
        },
    ),
    "work.readings": _say(
        "Readings of each item",
        "A reading is one worker's answer. Models give at most one of them.",
    ),
    "work.order": {"options": {"random": "At random", "likeliest": "Likeliest first"}},
    "work.require_person": {
        "options": {"never": "Never", "exclusions": "On each exclusion", "always": "On each item"}
    },
    "work.lease_minutes": _say(
        "Keep an item for its reader for",
        "After this, an item with no answer goes to somebody else.",
        unit="minutes",
        folded=True,
    ),
    "work.show_others": _say("Show workers what others answered", "Only after their own answer."),
    "adaptive": _say("When the model decides", "Used with “As many as it needs”."),
    "adaptive.min_readings": _say("Fewest readings of an item"),
    "adaptive.max_readings": _say("Most readings", "If blank, the “Readings of each item”."),
    "adaptive.miss_cost": _say(
        "One miss is as bad as", "A higher number lets fewer slip through.", unit="false alarms"
    ),
    "adaptive.error_cost": _say(
        "Cost of one wrong answer",
        "A higher cost buys more readings. If blank, the pay for 50 readings.",
        unit="money",
        folded=True,
    ),
    "adaptive.audit_share": _say(
        "Items that get every reading",
        "They are picked at random, so that quality can be measured.",
        unit="%",
        folded=True,
    ),
    "adaptive.refit_seconds": _say("Rest between the model's fits", unit="seconds", folded=True),
    "newcomers": _say(
        "Limits on newcomers",
        "They keep an open link from being drained by those who have yet to pass a gold item. "
        "A blank is no limit.",
        folded=True,
    ),
    "newcomers.joins_per_hour": _say(
        "Joins from one network", "Invitations and Prolific are not limited.", unit="an hour"
    ),
    "newcomers.budget_share": _say("Their share of the budget", unit="%"),
    "newcomers.item_share": _say("Their share of an item's readings", unit="%"),
    "pay.currency": _say("Currency", "Three capital letters, such as USD, EUR or GBP."),
    "pay.reading": _say("Pay for one reading", "Use 0 for volunteers or colleagues.", unit="money"),
    "pay.survey": _say("Pay for the survey", unit="money"),
    "pay.budget": _say("Budget", "Work stops at this total. A blank is no limit.", unit="money"),
    "groups": _say("Groups", entry="group"),
    "groups.reading": _say(
        "Pay for one reading", "If blank, the usual pay, or nothing for models.", unit="money"
    ),
    "groups.models": _say("These are models, not people"),
    "recruiting.group": _say("Group of those who come without an invitation", among="groups"),
    "recruiting.service": _say(
        "Where workers come from",
        options={
            "link": "A link: You send it to colleagues, volunteers or any recruiter.",
            "prolific": "Prolific: Its ids come in the link, and workers go back with a code.",
        },
    ),
    "recruiting.public_url": _say(
        "Public address", "Where workers reach this site, such as https://crowd.example.org."
    ),
    "recruiting.invitation_only": _say("Admit only those with an invitation"),
    "recruiting.require_id": _say("Turn away those whose link has no id", folded=True),
    "recruiting.id_parameter": _say("The worker's id in the link is called", folded=True),
    "recruiting.study_parameter": _say("The study's id is called", folded=True),
    "recruiting.submission_parameter": _say("The submission's id is called", folded=True),
    "recruiting.sitting_readings": _say(
        "End a sitting after", "A blank is no limit.", unit="readings", folded=True
    ),
    "recruiting.sitting_minutes": _say(
        "Or end it after", "A blank is no limit.", unit="minutes", folded=True
    ),
    **_way_back("finished", "When a worker has finished"),
    **_way_back("screened_out", "When a worker is screened out"),
    **_way_back("no_work", "When there is no work for them"),
}
