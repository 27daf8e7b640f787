"""From the tests' figures to a verdict, and the words for it."""

from collections.abc import Mapping, Sequence
from typing import Any

from crowdtally.comparison.alt_test import FEWEST_ITEMS, PASS_MARK, Tests
from crowdtally.comparison.distances import Classes, Ratings, Sets
from crowdtally.reports.page import counted

FEWEST_PEOPLE = 2

_MEANINGS = {
    Classes.measure: "how often a reader gives the same answer as one person",
    Ratings.measure: (
        "how close a reader's ratings are to one person's: 1 if they are the same, and 0 if their "
        "squared difference is that of people's ratings of unrelated items"
    ),
    Sets.measure: "the mean F of a reader's ticks or marks against one person's",
}


def passes(tests: Tests | None) -> bool | None:
    """The verdict on one question, if enough people were tested for one."""
    if tests is None or len(tests.person) < FEWEST_PEOPLE:
        return None
    return bool(tests.matched.mean() >= PASS_MARK)


def overall(questions: Sequence[Mapping[str, Any]], people: int, noun: str) -> dict[str, Any]:
    """Whether a worker `passes` on every question, or else why that is `undecided`."""
    if any(question["passes"] is False for question in questions):
        return {"passes": False, "undecided": None}
    untested = [question["question"] for question in questions if question["passes"] is None]
    if not untested:
        return {"passes": True, "undecided": None}
    reason = f"the test needs two people who each share {FEWEST_ITEMS} {noun}s with the worker"
    reason += " and with another person"
    if people < FEWEST_PEOPLE:
        readers = "only one" if people else "none"
        reason = f"the test needs two people, and {readers} read the same {noun}s"
    elif len(untested) < len(questions):
        reason = f"on {_listed(untested)} {reason}"
    return {"passes": None, "undecided": reason}


def baseline_name(people: int, measures: Sequence[str]) -> str:
    """What to call a vote of so many people. That of none is the blind worker's."""
    if people > 1:
        return f"{'the mean' if Ratings.measure in measures else 'a vote'} of {people} people"
    blind = "choosing nothing" if measures == [Sets.measure] else "always the usual answer"
    return "one person" if people else blind


def in_words(summary: Mapping[str, Any]) -> dict[str, Any]:
    """The `verdict`, what it `rests_on`, any `cautions`, and the `meaning` of the scores."""
    meanings = ", or ".join(_MEANINGS[measure] for measure in summary["measures"])
    return {
        "verdict": _verdict(summary["workers"]),
        "rests_on": _rests_on(summary),
        "cautions": _cautions(summary),
        "meaning": f"Agreement is {meanings}. That person is never the reader, nor in the vote.",
    }


def _verdict(workers: Mapping[str, Mapping[str, Any]]) -> str:
    passed, failed, undecided = (
        [name for name, each in workers.items() if each["passes"] is outcome]
        for outcome in (True, False, None)
    )
    parts = []
    if passed:
        lead = "Yes" if len(passed) == len(workers) else "In part"
        who = f"each of the {len(passed):,}" if lead == "Yes" and passed[3:] else _listed(passed)
        parts.append(f"{lead}: {who} can stand in for one of these people.")
    if failed:
        who = f"{_listed(failed)} {'are' if failed[1:] else 'is'} not"
        if len(failed) == len(workers):
            who = f"No: none of the {len(failed):,} is" if failed[3:] else f"No: {who}"
        parts.append(f"{who} shown to be as good as a person.")
    if undecided:
        reason, *others = dict.fromkeys(workers[name]["undecided"] for name in undecided)
        first = ". For the first," if others else ":"
        parts.append(f"There is no verdict on {_listed(undecided)}{first} {reason}.")
    return " ".join(parts)


def _rests_on(summary: Mapping[str, Any]) -> str:
    if not summary["people"]:
        return "Agreement between models shows nothing, so people must read some of the same items."
    groups = [name or "no group" for name in summary["people_groups"]]
    named = f" ({_listed(groups, quoted=False)})" if any(summary["people_groups"]) else ""
    tested = max(each["people_tested"] for each in summary["workers"].values())
    noun = summary["noun"]
    words = f"This rests on {counted(summary['items'], noun)} and "
    words += f"{counted(summary['people'], 'person', 'people')}{named}"
    if 0 < tested < summary["people"]:
        words += f", of whom {tested:,} shared the {FEWEST_ITEMS} {noun}s that a test needs"
    return (
        f"{words}. A worker passes if it is shown to match at least half of those tested, within a "
        f"margin (epsilon) of {summary['epsilon']:g}. That holds for {noun}s like these."
    )


def _cautions(summary: Mapping[str, Any]) -> list[str]:
    passed = [each for each in summary["workers"].values() if each["passes"]]
    cautions = []
    if passed and (blind := summary["blind_passes"]):
        where = f" on {_listed(blind)}" if summary["questions"] else ""
        name = baseline_name(0, summary["measures"]).capitalize()
        cautions.append(
            f"“{name}” would pass too{where}, so a pass shows little. Use a smaller epsilon, or "
            f"{summary['noun']}s with more of the rare answers."
        )
    if any(each["people_tested"] == FEWEST_PEOPLE for each in passed):
        cautions.append("Only two people were tested, so matching one is enough. Three are safer.")
    if summary["aided"]:
        cautions.append(
            f"Readings that started from suggestions were left out: {summary['aided']:,}. They "
            "would favour the program that made those."
        )
    if summary["repeated"]:
        cautions.append(
            f"Answers from a worker who had already given one: {summary['repeated']:,}. "
            "One of each was drawn."
        )
    return cautions


def _listed(names: Sequence[str], *, quoted: bool = True) -> str:
    shown = [f"“{name}”" if quoted else name for name in names[:3]]
    shown += [counted(len(names) - 3, "other")] * (len(names) > 3)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
