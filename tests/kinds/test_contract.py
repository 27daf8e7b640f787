"""What every kind of answer must do. Each runs on its template's samples and a simulated crowd."""

import json
from dataclasses import fields
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError

from crowdtally import notices
from crowdtally.adaptive.policy import Policy
from crowdtally.campaign.creating import create_campaign, sample_items
from crowdtally.campaign.template_list import TEMPLATES
from crowdtally.data.collected import Collected
from crowdtally.errors import Refusal
from crowdtally.formats.options import DETECT
from crowdtally.kinds import TASKS, task_from
from crowdtally.task import Evidence, SimulatedWorker, Task
from crowdtally.web.rendering import environment
from tests.kinds import toy

CROWD = [*(SimulatedWorker(f"w{n}") for n in range(7)), SimulatedWorker("guesser", guesser=True)]
NO_GROUPS = pl.DataFrame(schema={"worker": str, "group": str})


class Case(NamedTuple):
    task: Task
    truth: dict
    evidence: Evidence

    @property
    def answers(self):
        return [(self.evidence.items[name], answer) for name, _, answer in self.evidence.readings]


def samples(name, folder):
    if name == "toy":
        task = toy.CountTask(most_dots=9)
        first, *rest = task.read_items(toy.write_items(folder / "cards.csv"), DETECT)
        return task, [first._replace(role="gold"), *rest]
    with create_campaign(folder, name) as campaign:
        return campaign.settings.task, sample_items(name, campaign.settings.task)


@pytest.fixture(scope="module", params=[*TEMPLATES, "toy"])
def case(request, tmp_path_factory):
    task, found = samples(request.param, tmp_path_factory.mktemp("kind"))
    truth = {item.name: item.gold for item in found}
    items = {i.name: i._replace(gold=None) if i.role == "regular" else i for i in found}
    answer = task.simulate(items, truth, seed=0)
    readings = [(name, worker.name, answer(worker, name)) for name in items for worker in CROWD]
    return Case(task, truth, Evidence(items, NO_GROUPS, readings, price=0.06))


@pytest.fixture(scope="module")
def fit(case):
    with notices.collecting(quiet=True):
        return case.task.fit(case.evidence)


def as_stored(value):
    return json.loads(json.dumps(value))


def test_every_kind_is_tried_here(tmp_path):
    tried = {samples(name, tmp_path / name)[0].kind for name in TEMPLATES}
    assert tried | {"counts"} == set(TASKS)


def test_its_settings_make_it_again(case):
    assert task_from({f.name: getattr(case.task, f.name) for f in fields(case.task)}) == case.task


def test_an_answer_is_the_same_once_sent_checked_and_stored(case):
    for item, answer in case.answers:
        sent = as_stored(case.task.as_sent(answer))
        assert as_stored(case.task.check(item, sent)) == answer
        assert not list(case.task.outdated(answer))


@pytest.mark.parametrize("junk", ["text", -1, 0.5, True, [[]], [{"a": 1}], {"a": None}, {"a": "b"}])
def test_junk_is_refused(case, junk):
    with pytest.raises((Refusal, ValidationError)):
        case.task.check(case.answers[0][0], junk)


def test_only_gold_itself_is_sure_of_a_full_score_and_guessing_scores_less(case):
    scores = {worker.name: [] for worker in CROWD}
    for name, worker, answer in case.evidence.readings:
        item, gold = case.evidence.items[name], case.truth[name]
        assert case.task.grade(item, gold, gold).score == 1
        grade = case.task.grade(item, answer, gold)
        assert 0 <= grade.score <= 1 and as_stored(grade.details) == grade.details
        scores[worker].append(grade.score)
    guessed = np.mean(scores.pop("guesser"))
    assert guessed < np.mean(list(scores.values()))


def test_a_tally_gives_the_majority_in_any_order(case):
    first, other = case.answers[0][1], case.truth[case.answers[-1][0].name]
    tally = case.task.tally([first, other, first])
    assert tally.winner == first
    assert as_stored(tally) == as_stored(case.task.tally([other, first, first]))
    assert not case.task.tally([]).counts


def test_what_is_presented_does_not_depend_on_gold(case):
    for name, item in case.evidence.items.items():
        as_gold = item._replace(gold=case.truth[name], role="gold")
        assert case.task.present(as_gold) == case.task.present(item._replace(gold=None))


def test_a_simulated_answer_follows_the_seed_and_not_the_order_of_asking(case):
    def crowd(seed):
        answer = case.task.simulate(case.evidence.items, case.truth, seed)
        asked = [(name, worker) for name in case.evidence.items for worker in CROWD]
        return [(name, by.name, answer(by, name)) for name, by in reversed(asked)][::-1]

    assert crowd(0) == case.evidence.readings != crowd(1)


def test_a_fit_concludes_with_answers_that_a_worker_could_give(case, fit):
    conclusions = fit.conclusions()
    for name, item in case.evidence.items.items():
        if item.gold is None:
            answer, probabilities, doubt = as_stored(conclusions[name])
            assert case.task.check(item, case.task.as_sent(answer)) == answer
            assert doubt >= 0 and all(0 <= p <= 1 for p in probabilities)


def test_a_fit_finds_the_truth_and_the_guesser(case, fit):
    assert 0.75 <= fit.score(case.truth) <= 1
    rates = fit.result.workers.group_by("worker").agg(pl.col(case.task.measure.lower()).mean())
    assert rates.sort(pl.nth(1))["worker"][0] == "guesser" and rates.height == len(CROWD)


def test_a_fit_does_not_depend_on_the_order_of_readings(case, fit):
    with notices.collecting(quiet=True):
        again = case.task.fit(case.evidence._replace(readings=case.evidence.readings[::-1]))
    assert again.conclusions() == fit.conclusions()


def test_the_values_of_readings_reach_another_process(case, fit):
    values = fit.reading_values()
    unpacked = case.task.unpack_values(values.to_bytes())
    rows = values.item_rows([*case.evidence.items, "unread"])
    for worker in ("w0", "stranger"):
        asked = (Policy(), rows, values.worker_row(worker, ""), values.readings[rows])
        gains = values.expected(*asked)
        assert np.array_equal(unpacked.expected(*asked), gains)
        assert gains.min() >= 0 and gains[-1] > np.median(gains)
    assert not values.expected(Policy(max_readings=2), rows, 0, np.full(len(rows), 2)).any()


def test_a_result_is_saved_with_its_report(fit, tmp_path):
    assert isinstance(fit.result.summary["warnings"], list)
    fit.result.save(tmp_path)
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == fit.result.report()


def test_exported_gold_reads_back(case, tmp_path):
    items, _, readings, *_ = case.evidence
    case.task.export(Collected(items.values(), readings, case.evidence.gold(unread=True)), tmp_path)
    known = case.task.read_known(tmp_path / "gold.csv", case.evidence.items, DETECT)
    assert known == case.evidence.gold(unread=True)
    exported = pl.read_csv(tmp_path / case.task.answers_file)
    assert set(exported["worker"]) == {worker.name for worker in CROWD}


def test_it_brings_the_same_views_and_editor_as_every_other(case):
    views = environment.get_template(f"views/{case.task.kind}").make_module({"task": case.task})
    names = ("layout", "form_class", "rates", "mark_labels", "show", "editor", "feedback")
    assert [name for name in (*names, "answer", "tally") if not hasattr(views, name)] == []
    assert "startEditor(" in (case.task.browser / "static" / "editor.js").read_text("utf-8")
