"""A made-up review whose every count is known: four searches, and two colleagues who screen."""

from crowdtally import notices
from crowdtally.campaign.items import review
from crowdtally.campaign.items.adding import Choices, add_files
from crowdtally.campaign.items.intake import read_intake
from crowdtally.campaign.results.table import list_items
from crowdtally.campaign.work import path, readings
from crowdtally.data.items import Remark
from crowdtally.formats.options import DETECT
from tests.campaign.helpers import arrive

TITLES = [
    "Walking for chronic lumbar pain in postal workers",
    "Yoga against usual care after disc surgery",
    "Müller's régime: swimming & sciatica at < 40",
    "Treadmill running repairs tendons of rats",
    "A survey of who keeps exercising at home",
    "Massage compared with heat for stiff necks",
    "Tai chi among retired fishermen with backache",
    "Pilates during late pregnancy, a pilot",
    "Cycling after total knee replacement",
    "Rowing injuries seen at one university clinic",
]
SEARCHES = {
    ("PubMed", "database"): [0, 1, 2, 3, 4, 5],
    ("Embase", "database"): [0, 2, 3, 6, 7, None],  # None has no title and no abstract.
    ("ClinicalTrials.gov", "register"): [8],
    ("Citation searching", "other"): [0, 9],
}
POPULATION, DESIGN = "Wrong population", "Wrong study design"
ANSWERS = {
    "Ada": ["Include"] * 3
    + [POPULATION, DESIGN, "Exclude", "Include", "Maybe", POPULATION, DESIGN],
    "Bo": [
        "Include",
        "Maybe",
        "Include",
        POPULATION,
        DESIGN,
        "Exclude",
        DESIGN,
        "Maybe",
        "Include",
    ],
}
"""By study; a reason stands for Exclude. They are in conflict on 6, 7 and 8, and Bo has yet to read
the last."""

QUESTION = {
    "name": "include",
    "text": "Include?",
    "choices": ["Include", "Exclude"],
    "positive": "Include",
    "maybe": "Maybe",
    "reasons": [POPULATION, DESIGN],
}
IN_PAIRS = {"questions": [QUESTION], "work": {"policy": "pairs", "notes": True}}


def ris_record(source, study):
    tags = {"TY": "JOUR", "AN": f"{source}-{study}", "C7": f"Only in {source}", "PY": "2019"}
    if study is not None:
        tags |= {
            "TI": TITLES[study],
            "AU": f"Author{'ABCDEFGHIJ'[study]}, A.",
            "DO": f"10.1000/study{study}",
            "AB": f"We describe {TITLES[study].lower()}.",
        }
    return "".join(f"{tag}  - {value}\n" for tag, value in tags.items()) + "ER  - \n\n"


def add_searches(campaign, folder, searches=SEARCHES):
    with notices.collecting(quiet=True):
        for (source, kind), studies in searches.items():
            file = folder / "search.ris"
            file.write_text("".join(ris_record(source, n) for n in studies), encoding="utf-8")
            intake = read_intake(campaign.settings.task, file, DETECT).named(source, kind)
            add_files(campaign, [intake], Choices())


def answer_of(said):
    is_reason = said in QUESTION["reasons"]
    return {"answers": {"include": "Exclude" if is_reason else said}}, said if is_reason else ""


def screen(campaign, answers=ANSWERS):
    """Each reader leaves a note on every study, and stops at the first that they have no answer to.

    Such a study is held back from them until the end, so the order of work makes no difference.
    """
    for name, said in answers.items():
        unanswered = TITLES[len(said) :]
        for title in unanswered:
            settle(campaign, title, "Include")
        worker = arrive(campaign, name)
        while (step := path.next_step(campaign, worker)).stage == "reading":
            study = TITLES.index(step.title)
            answer, reason = answer_of(said[study])
            readings.submit(campaign, worker, step.lease, answer, Remark(reason, f"On {study}"))
        for title in unanswered:
            review.clear_gold(campaign, item_id(campaign, title))


def item_id(campaign, title):
    return next(row.id for row in list_items(campaign).rows if row.title == title)


def settle(campaign, title, said, note="", by="organiser"):
    answer, reason = answer_of(said)
    remark = Remark(reason, note)
    review.set_gold(campaign, item_id(campaign, title), answer, "settled", remark=remark, by=by)
