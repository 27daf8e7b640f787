from itertools import pairwise

import numpy as np
import pytest

from crowdtally.formats.corpus import read_corpus
from crowdtally.spans.evaluation import JudgedMarks
from crowdtally.spans.inputs import in_labels_of
from crowdtally.spans.scoring import count_spans
from crowdtally.spans.simulate import SpanCrowd, simulate_spans
from crowdtally.spans.table import SpanTable
from tests.spans.crowds import by_doc, crowd, part


def f_of(simulator, truth, worker, **kind):
    marks = {doc: simulator.mark(worker, doc, **kind) for doc in truth.documents}
    return count_spans(marks, by_doc(truth)).f


@pytest.mark.parametrize("mean_f", [0.5, 0.76, 0.9])
def test_workers_reach_the_mean_f_that_was_asked_for(truth, mean_f):
    simulator = SpanCrowd(truth, mean_f=mean_f)
    scores = [f_of(simulator, truth, f"w{index}") for index in range(40)]
    assert np.mean(scores) == pytest.approx(mean_f, abs=0.04)


def test_guessers_are_nearly_always_wrong(truth):
    assert f_of(SpanCrowd(truth), truth, "w", guesser=True) < 0.1


def test_marks_depend_only_on_seed_worker_and_document(truth, simulated):
    again = SpanCrowd(truth)
    for doc, worker, spans in simulated.readings[::-7]:
        assert again.mark(worker, doc, guesser=worker.startswith("guesser")) == spans
        assert all(a.end <= b.start for a, b in pairwise(spans))


def test_documents_without_words_or_mentions():
    simulator = SpanCrowd(crowd(a=[""], b=["nothing here"], c=["[gout]"]))
    assert simulator.mark("w", "a") == simulator.mark("w", "a", guesser=True) == ()
    assert simulator.mark("w", "b", guesser=True)


@pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")
def test_fifteen_readers_level_off_as_in_the_paper(real_data):
    ncbi = read_corpus(real_data / "corpora/ncbi-disease/NCBItrainset_corpus.txt")
    ncbi = in_labels_of(crowd(a=["[x]"]), part(ncbi, sorted(ncbi.documents)[::3]), "ncbi")
    table = SpanTable.from_corpus(simulate_spans(ncbi, n_workers=145, readers=15))
    trial = JudgedMarks(table, by_doc(ncbi))
    by_k, by_n = trial.k_curve(), trial.n_curve(0.06)
    assert trial.worker_scores()["true_f"].mean() == pytest.approx(0.764, abs=0.03)
    assert by_k["f"].max() == pytest.approx(0.872, abs=0.03)
    assert 5 <= by_k["k"][by_k["f"].arg_max()] <= 8
    assert by_n["f"][2] == pytest.approx(0.84, abs=0.03)
