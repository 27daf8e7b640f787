"""The answers to an ask that an earlier release made can still be applied."""

import pytest

from crowdtally import apply_answers, read_corpus
from tests.released.files import INPUTS, MODELS


def facts(corpus):
    spans = {(doc, *span[:4]) for doc, _, spans in corpus.readings for span in spans}
    return spans, {relation[:4] for relation in corpus.relations}


@pytest.mark.parametrize("asks", ["concepts", "relations"])
def test_true_answers_give_back_the_corpus(asks):
    folder = MODELS.with_name("asks") / asks
    applied = apply_answers(folder, folder / "truth.csv")
    assert facts(applied) == facts(read_corpus(INPUTS / "linked.txt"))
