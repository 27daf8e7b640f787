"""Simulated campaigns to audit, and an organiser who knows the truth."""

from random import Random

import polars as pl

from crowdtally.campaign.audits import checks, findings, progress
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items import review
from crowdtally.store import items
from tests.campaign.helpers import SCREENING, arrive, studies, truth_of, truthfully, work

CROWD = {"questions": SCREENING, "gold": {"share": 0}, "work": {"policy": "fixed", "readings": 2}}
PAIRS = CROWD | {"work": {"policy": "pairs"}}


def careless(name, error=0.15):
    """A reader of `studies` who errs on this share of them."""

    def answer(step):
        is_right = Random(f"{name}/{step.text}").random() >= error
        includes = (truth_of(step.text)["include"] == "Include") == is_right
        return {"answers": {"include": "Include" if includes else "Exclude"}}

    return answer


def read_by(campaign, *names, reader=careless, limit=1000):
    for name in names:
        work(campaign, arrive(campaign, name), reader(name), limit)
    return campaign


def screened_by_a_crowd(make, regular=80, gold=0):
    campaign = read_by(make(studies(regular, gold), **CROWD), "ada", "bo")
    refit(campaign)
    return campaign


def ids(campaign):
    with campaign.database.read() as db:
        return {item.name: number for number, item in items.every(db)}


def details(campaign):
    """Each item as its own page shows it."""
    return [review.item_detail(campaign, number) for number in ids(campaign).values()]


def result_of(campaign):
    """A campaign's labels, as `aggregate` would have written them."""
    rows = []
    for item in details(campaign):
        answer = item.gold or item.consensus or {}
        chances = item.probabilities if not item.gold else [1.0] * len(answer)
        pairs = zip(answer.items(), chances, strict=True)
        rows += [(item.name, *pair, chance, bool(item.gold)) for pair, chance in pairs]
    return pl.DataFrame(rows, ["item", "question", "label", "probability", "gold"], orient="row")


def labels_of(names):
    return pl.DataFrame({"item": names, "label": [truth_of(name)["include"] for name in names]})


def page_methods(campaign):
    """The paragraphs on the Audit pages, which stand alone."""
    said = (findings.methods(campaign, j, checks.standing(campaign, j)) for j in progress.JOBS)
    return " ".join(filter(None, said))


def next_view(campaign, job):
    audit = checks.standing(campaign, job)
    if audit.passed == audit.handed:
        return audit, None
    return audit, checks.view(campaign, job, audit.id, audit.passed + 1)


def check(campaign, job, answer=truthfully, limit=10_000):
    """Answer until the audit wants no more, and return the text of each item that it asked."""
    asked = []
    while len(asked) < limit:
        audit, item = next_view(campaign, job)
        if item is None:
            break
        checks.answer(campaign, job, audit.id, item.position, answer(item), seen=item.version)
        asked.append(item.text)
    return asked
