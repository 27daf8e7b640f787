"""A table of labels as readings to compare. The choices of one question make one set of ticks."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from crowdtally.agreement.table import distinct_pairs
from crowdtally.comparison.distances import Classes, Sets
from crowdtally.comparison.readings import TRUTH, Crowd, Question, Readings
from crowdtally.data.codes import encode
from crowdtally.data.ticks import ALL_CHOICES, TICKED, parent_of
from crowdtally.labels.agreement import answer_rows
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths.arrays import Ints


def label_crowd(table: LabelTable) -> Crowd:
    """Gold is the truth. An earlier fit's labels are left out."""
    questions, choices = [], defaultdict(list)
    for question in table.questions:
        if question.is_tick:
            choices[parent_of(question.name) or ALL_CHOICES].append(question)
        elif not question.history.all():
            item, worker, label = _answers(question, np.arange(len(question.items)))
            readings = Readings(item, worker, Classes(label))
            questions.append(Question(question.name, question.items, readings))
    return Crowd(table.workers, questions + [_ticks(*each) for each in choices.items()])


def _answers(question: QuestionLabels, items: Ints) -> tuple[Ints, Ints, Ints]:
    """The item, worker and label of each answer, and then of the gold."""
    given, known = answer_rows(question, items), np.flatnonzero(question.gold != NO_GOLD)
    gold = question.gold[known]
    return (
        np.append(given["item"], items[known]),
        np.append(given["worker"], np.full(len(known), TRUTH)),
        np.append(
            given["label"], gold if question.candidates is None else question.concepts[known, gold]
        ),
    )


def _ticks(name: str, choices: Sequence[QuestionLabels]) -> Question:
    """Choice by choice, most answers would be an easy 0, and any worker would seem to agree."""
    items = encode(pl.concat(choice.items for choice in choices))
    codes = np.split(items.codes, np.cumsum([len(choice.items) for choice in choices])[:-1])
    parts = [_answers(*each) for each in zip(choices, codes, strict=True)]
    item, worker, label = map(np.concatenate, zip(*parts, strict=True))
    choice = np.arange(len(parts)).repeat([len(part[0]) for part in parts])
    item, worker, reading = distinct_pairs(item, worker - TRUTH)
    ticked = label == choices[0].classes.index(TICKED)
    ticks = Sets.of(*distinct_pairs(reading[ticked], choice[ticked])[:2], len(item))
    return Question(name, items.names, Readings(item, worker + TRUTH, ticks))
