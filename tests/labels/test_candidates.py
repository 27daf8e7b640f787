"""Merging picks among candidates that differ for each item. The crowds are simulated."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit

from crowdtally import aggregate_labels, draw_audit, load_model, measure_agreement, notices
from crowdtally.errors import InputError

NONE = "None of these"
RANKS = np.array([0.6, 0.12, 0.08, 0.05, 0.15])
"""How often each of four candidates is right, and then none."""


def crowd(items=600, workers=15, readers=3, seed=0, fewest=4):
    """Labels, candidates, truth and each worker's skill. The first three workers guess."""
    random = np.random.default_rng(seed)
    skill = expit(random.normal(1.6, 0.6, workers))
    labels, candidates, truth = [], [], {}
    for number in range(items):
        item, size = f"i{number}", random.integers(fewest, 5)
        own = [f"C{n}" for n in random.choice(5000, size, replace=False)]
        candidates += [(item, rank, id, f"name of {id}") for rank, id in enumerate(own, 1)]
        shares = np.append(RANKS[:size], RANKS[-1])
        truth[item] = random.choice([*own, NONE], p=shares / shares.sum())
        for worker in random.choice(workers, readers, replace=False):
            wrong = [each for each in (*own, NONE) if worker < 3 or each != truth[item]]
            is_right = worker >= 3 and random.random() < skill[worker]
            labels.append((item, f"w{worker}", truth[item] if is_right else random.choice(wrong)))
    return (
        pl.DataFrame(labels, ["item", "worker", "label"], orient="row"),
        pl.DataFrame(candidates, ["item", "rank", "concept", "name"], orient="row"),
        truth,
        skill,
    )


def merge(labels, candidates, **settings):
    with notices.collecting(quiet=True):
        return aggregate_labels(labels, candidates=candidates, **settings)


def right(result, truth):
    return np.array([truth[item] == label for item, label in result.items["item", "label"].rows()])


@pytest.fixture(scope="module")
def fitted():
    labels, candidates, truth, skill = crowd()
    return labels, candidates, truth, skill, merge(labels, candidates)


def test_it_beats_the_vote_and_its_probabilities_hold(fitted):
    labels, candidates, truth, _, result = fitted
    assert labels["label"].n_unique() > 500 and result.summary["model"] == "candidates"
    vote = merge(labels, candidates, model="majority")
    assert right(result, truth).mean() > right(vote, truth).mean() + 0.02
    assert result.items["probability"].mean() == pytest.approx(
        right(result, truth).mean(), abs=0.04
    )


def test_workers_rates_are_recovered_and_guessers_flagged(fitted):
    *_, skill, result = fitted
    workers = result.workers.sort(pl.col("worker").str.slice(1).cast(int))
    assert workers["flag"].is_not_null().to_list() == [True] * 3 + [False] * 12
    honest = workers[3:].with_columns(true=skill[3:])
    assert (
        honest.select(pl.col("true").is_between("accuracy_low", "accuracy_high")).sum().item() > 9
    )


def test_a_worker_treats_every_rank_alike(fitted):
    rates = fitted[-1].confusion.with_columns(
        is_right=pl.col("true") == pl.col("given"),
        true=pl.col("true") == NONE,
        given=pl.col("given") == NONE,
    )
    spread = rates.group_by("worker", "true", "given", "is_right").agg(pl.std("probability"))
    assert spread["probability"].max() < 1e-9


def test_posteriors_are_those_of_enumerating_each_items_own_choices():
    labels, candidates, *_ = crowd(items=60, fewest=1)
    model = merge(labels, candidates).model
    (question,), workers = model.table_.questions, model.table_.workers.to_list()
    likelihood = np.exp(model._log_likelihood(model.table_, model.parameters_, 0))
    prior, found = np.exp(model._log_shares(model.parameters_, 0)), model._posterior(0)
    for row, item in enumerate(question.items):
        own = dict(candidates.filter(item=item).select("concept", pl.col("rank") - 1).rows())
        places, joint = own | {NONE: 4}, np.zeros_like(prior)
        for true, level in product(places.values(), range(prior.shape[1])):
            joint[true, level] = prior[true, level]
            for _, worker, label in labels.filter(item=item).rows():
                chances = likelihood[workers.index(worker), :, true, level]
                if places[label] in (true, 4):
                    joint[true, level] *= chances[places[label]]
                else:  # The chance of any wrong candidate is shared by those on offer.
                    wrong = [rank for rank in range(4) if rank != true]
                    joint[true, level] *= chances[wrong].sum() / len({*own.values()} - {true})
        assert found[row] == pytest.approx(joint / joint.sum(), abs=1e-9)


def test_reversing_every_list_and_the_rows_changes_no_answer(fitted):
    labels, candidates, *_, result = fitted
    other = merge(labels.reverse(), candidates.with_columns(rank=10 - pl.col("rank")))
    assert other.items["label"].equals(result.items["label"])
    assert other.items["probability"].to_numpy() == pytest.approx(
        result.items["probability"], abs=0.01
    )


def test_agreement_is_on_concepts(fitted):
    labels, candidates, *_ = fitted
    few = labels.filter(pl.col("item").str.len_chars() < 4)
    ours = merge(few, candidates).summary["agreement"]["alpha"]
    assert ours == pytest.approx(measure_agreement(few).alpha)


def test_a_label_may_be_an_id_or_a_name_in_any_case_from_pandas_and_either_layout():
    wide = {"item": ["a", "b"], "Candidate 1": ["MESH:D000001", "7"], "candidate_2": ["D2", None]}
    wide |= {"candidate_1_name": ["Gout, Acute", "Seven"]}
    given = ["D000001", "gout, acute", "d2", "none", "None of the above", "7"]
    labels = pd.DataFrame({"item": [*"aaabbb"], "worker": [*"uvwuvw"], "label": given})
    items = merge(labels, pl.DataFrame(wide), model="majority").items
    assert list(items["label"]) == ["MESH:D000001", NONE] and items["name"][0] == "Gout, Acute"


def test_ids_and_names_that_differ_only_in_spelling_stay_apart(cli, tmp_path):
    listed = [(1, "250", "Na"), (2, "250.0", "NA"), (3, "250.00", "x")]
    rows = [(item, *each) for item in "abc" for each in listed]
    candidates = pl.DataFrame(rows, ["item", "rank", "concept", "name"], orient="row")
    candidates.write_csv(tmp_path / "candidates.csv")
    (tmp_path / "l.csv").write_text("item,worker,label\na,u,250.00\nb,u,250.0\nc,u,Na\n")
    cli("aggregate", "labels", tmp_path / "l.csv", "--model", "majority", "--out", tmp_path)
    found = pl.read_csv(tmp_path / "items.csv", infer_schema=False)
    assert found["label"].to_list() == ["250.00", "250.0", "250"]


def test_candidates_for_other_items_are_not_picked_up(tmp_path):
    (tmp_path / "candidates.csv").write_text("item,rank,concept\nz,1,A\n")
    (tmp_path / "labels.csv").write_text("item,worker,label\na,u,yes\nb,u,no\n")
    assert merge(tmp_path / "labels.csv", None).summary["model"] == "auto"


def test_gold_that_was_not_on_offer_is_none_of_these(fitted):
    labels, candidates, *_ = fitted
    gold = pl.DataFrame({"item": ["i0"], "label": ["X9"]})
    with notices.collecting(quiet=True) as heard:
        result = aggregate_labels(labels, candidates=candidates, gold=gold)
    assert result.items.filter("gold")["label"].to_list() == [NONE]
    assert any("'X9' for 'i0'" in warning for warning in heard)


@pytest.mark.parametrize(
    ("label", "candidates", "settings", "fault"),
    [
        ("C", [("a", 1, "A"), ("a", 2, "B")], {}, "'C', which is not one of its candidates"),
        ("A", [("b", 1, "A")], {}, "Item 'a' has no candidates"),
        ("A", [("a", 1, "A"), ("a", 1, "B")], {}, "two candidates of one rank"),
        ("A", [("a", 1, "A"), ("a", 2, "A")], {}, "has a candidate twice"),
        ("A", [("a", 1, "A"), ("a", 2, "none")], {}, "which every item has"),
        ("A0", [("a", n, f"A{n}") for n in range(10)], {}, "more than 9"),
        ("A", [("a", 1, "A")], {"model": "dawid-skene"}, "rank for a class"),
    ],
)
def test_what_does_not_fit_is_refused(label, candidates, settings, fault):
    labels = pl.DataFrame({"item": ["a"], "worker": ["u"], "label": [label]})
    with pytest.raises(InputError, match=fault):
        merge(
            labels, pl.DataFrame(candidates, ["item", "rank", "concept"], orient="row"), **settings
        )


def test_a_saved_fit_goes_on_with_longer_lists(tmp_path):
    labels, candidates, *_ = crowd(items=80)
    short = candidates.filter(pl.col("rank") < 3)
    merge(labels.join(short, left_on=["item", "label"], right_on=["item", "concept"]), short).save(
        tmp_path, model=True
    )
    labels, candidates, truth, _ = crowd(items=80, seed=1)
    later = [each.with_columns(item="x" + pl.col("item")) for each in (labels, candidates)]
    result = merge(*later, start=load_model(tmp_path / "model.crowdtally"))
    assert right(result, {f"x{item}": label for item, label in truth.items()}).mean() > 0.8
    assert result.items.height == 80


def test_the_command_finds_candidates_beside_the_labels(fitted, cli, tmp_path):
    labels, candidates, *_, result = fitted
    labels.write_csv(tmp_path / "labels.csv")
    assert (
        "--candidates" in cli("aggregate", "labels", tmp_path / "labels.csv", "--out", tmp_path).err
    )
    candidates.write_csv(tmp_path / "candidates.csv")
    cli("aggregate", "labels", tmp_path / "labels.csv", "--out", tmp_path / "out")
    assert pl.read_csv(tmp_path / "out" / "items.csv")["label"].equals(result.items["label"])
    assert "for “name of C" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_an_audit_of_everything_gives_the_true_accuracy_and_refuses_a_typo():
    labels, candidates, truth, _ = crowd(items=50)
    result = merge(labels, candidates)
    audit = draw_audit(result.items, size=50)
    answers = pl.DataFrame({"item": list(truth), "label": [str(x).lower() for x in truth.values()]})
    found = dict(audit.estimate(answers)["measure", "estimate"].rows())
    nones = np.mean([label == NONE for label in truth.values()])
    assert found == pytest.approx({"accuracy": right(result, truth).mean(), f"share:{NONE}": nones})
    with pytest.raises(InputError, match="'C' is not one candidate of item 'i0'"):
        audit.estimate(pl.DataFrame({"item": ["i0"], "label": ["C"]}))
