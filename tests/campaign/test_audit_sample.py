"""Checking a drawn sample in a campaign, against what the library gives for the same result."""

from random import Random

import polars as pl
import pytest

from crowdtally import draw_audit
from crowdtally.campaign import backup
from crowdtally.campaign.audits import checks, progress, sample
from crowdtally.campaign.audits.findings import findings
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items import review
from crowdtally.data.items import Item
from crowdtally.store import items
from tests.campaign.audit_helpers import (
    CROWD,
    PAIRS,
    check,
    details,
    ids,
    labels_of,
    next_view,
    page_methods,
    read_by,
    result_of,
    screened_by_a_crowd,
)
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    NOTHING,
    QUESTIONS,
    RIGHT,
    documents,
    on_both,
    refusal,
    studies,
    truthfully,
)


def shown(campaign):
    """The figures that the page has, by question and measure."""
    rows = checks.standing(campaign, "sample").progress["looks"][-1]["measures"]
    return keyed(rows)


def keyed(rows):
    return {
        (row.get("question", ""), row["measure"]): (row["estimate"], row["low"], row["high"])
        for row in rows
        if not row["measure"].startswith("share:")
    }


def seed_of(campaign):
    return checks.standing(campaign, "sample").plan["seed"]


@pytest.fixture
def voted(make):
    """Forty studies with one reading each, and no fit."""
    return read_by(make(studies(40), **CROWD), "ada")


@on_both
def test_figures_are_the_librarys_whatever_happens_after_the_draw(make, tmp_path):
    campaign = screened_by_a_crowd(make, 60, gold=6)
    result = result_of(campaign)
    sample.start(campaign, 30)
    expected = draw_audit(result, 30, positive="Include", seed=seed_of(campaign))
    asked = check(campaign, "sample", limit=15)
    refit(campaign)
    asked += check(campaign, "sample")
    assert asked == expected.sample["item"].to_list()
    answers = labels_of(asked)
    assert shown(campaign) == keyed(expected.estimate(answers).to_dicts())
    looks = checks.standing(campaign, "sample").progress["looks"]
    assert [look["checked"] for look in looks] == [10, 20, 30]
    halving = dict(expected.checks_to_halve(answers)["measure", "more_checks"].rows())
    assert all(row["more_checks"] == halving[row["measure"]] for row in looks[-1]["measures"])
    (accuracy,) = (row for row in looks[-1]["measures"] if row["measure"] == "accuracy")
    assert accuracy["model_expected"] == pytest.approx(result["probability"].mean())
    settled = {item.name for item in details(campaign) if item.role == "settled"}
    assert settled == set(asked)

    backup.back_up(campaign, tmp_path / "backup.zip")
    backup.restore(tmp_path / "backup.zip", tmp_path / "restored", database="sqlite")
    with open_campaign(tmp_path / "restored") as restored:
        assert findings(restored) == findings(campaign)
        assert "The size was fixed beforehand" in page_methods(restored)
        # The checked items are settled by now, but the rest is drawn from the result as it was.
        audit = checks.standing(restored, "sample")
        for _ in range(2):
            sample.enlarge(restored, audit.id, 60)
        assert len(set(asked + check(restored, "sample"))) == 60
        names = result["item"].to_list()
        right = (result["label"] == labels_of(names)["label"]).mean()
        assert shown(restored)["include", "accuracy"] == pytest.approx([right] * 3)
        assert "enlarged from 30 after we had seen" in page_methods(restored)


def test_several_questions_share_the_checks_and_a_wrong_branch_is_wrong(make):
    def reader(name):
        def answer(step):
            if Random(f"{name}/{step.text}").random() < 0.3:
                return {"answers": {"shape": "Smooth"}}
            return {"answers": {"shape": "Disk", "edge": "Yes"}}

        return answer

    def expert(item):
        is_disk = int(item.text.split("-")[1]) % 4
        return {"answers": {"shape": "Disk", "edge": "Yes"} if is_disk else {"shape": "Smooth"}}

    campaign = make(studies(30), **CROWD | {"questions": QUESTIONS})
    refit(read_by(campaign, "ada", "bo", reader=reader))
    result = result_of(campaign).with_columns(p_unasked=pl.when(question="edge").then(0.0))
    sample.start(campaign, 24)
    expected = draw_audit(
        result, 24, positive={"shape": "Disk", "edge": "Yes"}, seed=seed_of(campaign)
    )
    asked = check(campaign, "sample", expert)
    assert asked == expected.sample["item"].unique(maintain_order=True).to_list()
    truth = {item.name: item.gold for item in details(campaign)}
    labels = [truth[item].get(question, "unasked") for item, question in expected.sample.rows()]
    assert "unasked" in labels
    theirs = keyed(
        expected.estimate(expected.sample.with_columns(label=pl.Series(labels))).to_dicts()
    )
    assert len(shown(campaign)) == 5
    assert shown(campaign).items() <= theirs.items()
    assert "For “edge”" in page_methods(campaign)


def test_spans_give_the_librarys_figures(make, tmp_path):
    def reader(name):
        return lambda step: RIGHT if Random(f"{name}/{step.text}").random() < 0.6 else NOTHING

    campaign = make(documents(24), gold={"share": 0}, work={"policy": "fixed", "readings": 1})
    merged = details(read_by(campaign, "ada", reader=reader))
    found = [{"doc": doc.name} | span for doc in merged for span in doc.consensus or [{}]]
    table = pl.DataFrame(found, ["doc", "start", "end", "label"]).with_columns(probability=1.0)
    for name in ("spans.csv", "candidates.csv"):
        table.write_csv(tmp_path / name)
    sample.start(campaign, 12)
    asked = [text.split()[-1] for text in check(campaign, "sample", lambda item: RIGHT)]
    expected = draw_audit(tmp_path / "spans.csv", 12, seed=seed_of(campaign))
    assert asked == expected.sample["doc"].to_list()
    answers = pl.DataFrame([{"doc": doc} | RIGHT["spans"][0] for doc in asked])
    assert shown(campaign) == keyed(expected.estimate(answers).to_dicts())


def test_in_pairs_the_agreement_is_audited_and_conflicts_are_left_out(make):
    campaign = read_by(make(studies(40), **PAIRS), "ada", "bo")
    refit(campaign)
    votes = {
        item.name: {r["answer"]["include"] for r in item.readings} for item in details(campaign)
    }
    agreed = {name: next(iter(given)) for name, given in votes.items() if len(given) == 1}
    sample.start(campaign, 100)
    assert sorted(check(campaign, "sample")) == sorted(agreed)
    right = (labels_of(list(agreed))["label"] == pl.Series(list(agreed.values()))).mean()
    assert shown(campaign)["include", "accuracy"] == pytest.approx([right] * 3)
    look = checks.standing(campaign, "sample").progress["looks"][-1]
    assert not any(row["model_expected"] for row in look["measures"])
    assert f"do not cover {40 - len(agreed)} items that had no agreed" in page_methods(campaign)


def test_a_correction_on_either_page_moves_the_figures_and_is_told(voted):
    def wrongly(name):
        return EXCLUDE if labels_of([name])["label"][0] == "Include" else INCLUDE

    result = pl.DataFrame(
        [{"item": i.name, "label": i.consensus["include"]} for i in details(voted)]
    )
    sample.start(voted, 20)
    asked, audit = check(voted, "sample"), checks.standing(voted, "sample")
    checks.answer(voted, "sample", audit.id, 1, wrongly(asked[0]))
    review.set_gold(voted, ids(voted)[asked[1]], wrongly(asked[1]), "settled")
    answers = [
        {"item": item.name, "label": item.gold["include"]} for item in details(voted) if item.gold
    ]
    expected = draw_audit(result, 20, positive="Include", seed=audit.plan["seed"])
    theirs = keyed(expected.estimate(pl.DataFrame(answers)).to_dicts())
    assert list(shown(voted).values()) == list(theirs.values())
    assert "We changed 2 answers" in page_methods(voted)


@on_both
def test_two_tabs_do_not_overwrite_each_other_and_nothing_is_skipped(voted):
    for _ in range(2):
        sample.start(voted, 20)
    assert refusal(sample.start, voted, 30) == "already_answered"
    audit, item = next_view(voted, "sample")
    place = voted, "sample", audit.id
    assert (
        refusal(checks.view, *place, 2) == refusal(checks.answer, *place, 2, INCLUDE) == "not_found"
    )
    for _ in range(2):
        checks.answer(*place, 1, INCLUDE, seen=item.version)
    assert (
        refusal(lambda: checks.answer(*place, 1, EXCLUDE, seen=item.version)) == "already_answered"
    )
    assert checks.view(*place, 1).answer == INCLUDE["answers"]
    assert checks.standing(voted, "sample").passed == 1
    assert refusal(sample.enlarge, voted, audit.id, 30) == "wrong_stage"

    progress.end(*place)
    sample.start(voted, 20)
    progress.end(*place)  # The first tab's button must not end the new audit.
    assert refusal(checks.answer, *place, 2, INCLUDE) == "wrong_stage"
    assert item.text not in check(voted, "sample")
    assert "We set aside 1 earlier sample, unfinished." in page_methods(voted)


def test_items_that_come_go_or_are_settled_meanwhile_are_told(voted):
    sample.start(voted, 10)
    _, first = next_view(voted, "sample")
    review.set_gold(voted, first.item_id, truthfully(first))
    _, second = next_view(voted, "sample")
    with voted.database.write() as db:
        items.retire(db, [second.item_id])
        items.add(db, [Item("late-1", text="late-1")], items.Quota(1, 1, 0), voted.random)
    asked = check(voted, "sample")
    assert len(asked) == 8 and not {first.text, second.text} & set(asked)
    assert review.item_detail(voted, first.item_id).role == "gold"
    methods = page_methods(voted)
    for said in ("Only 9 of the sample", "For 1 item we used", "(1 added, 1 joined or removed)"):
        assert said in methods


def test_a_sample_needs_a_size_and_a_result(make, voted):
    assert refusal(sample.start, make(studies(5), **CROWD), 20) == "invalid"
    assert {refusal(sample.start, voted, size) for size in (0, 9, 3001)} == {"invalid"}
    assert findings(voted) == (None, "")
