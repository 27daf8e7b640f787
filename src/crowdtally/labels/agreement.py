"""How far single workers agree on a table's labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from crowdtally.agreement.summary import summary_in_pieces
from crowdtally.agreement.table import Answers
from crowdtally.data.codes import Codes, encode
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.maths.arrays import Ints
from crowdtally.maths.mixture import pieces


def label_agreement(table: LabelTable, seed: int) -> dict[str, Any]:
    """The summary's nominal agreement. An earlier fit's labels are left out."""
    members = {
        "worker": table.workers,
        "group": pl.Series(table.groups).gather(table.worker_groups),
    }
    return summary_in_pieces(_answers(table), "nominal", pl.DataFrame(members), seed)


def _answers(table: LabelTable) -> Iterator[Answers]:
    """The answers, some items at a time, coded by the items and workers that have any."""
    read = {q.name: (q.n_labels > 0) & ~q.history for q in table.questions}
    questions = [q for q in table.questions if read[q.name].any()]
    names, parts = encode(pl.Series([q.name for q in questions]))
    ids = [q.items.filter(read[q.name]) for q in questions]
    codes = np.arange(len(ids[0])) if len(ids) == 1 else encode(pl.concat(ids)).codes
    said = [(read[q.name] @ q.counts).reshape(len(table.workers), -1).any(1) for q in questions]
    active = np.logical_or.reduce(said)
    workers, places = table.workers.filter(active), np.cumsum(active, dtype=np.int32) - 1
    most = max(len(q.classes) if q.candidates is None else q.concepts.max() + 1 for q in questions)
    own = np.split(codes.astype(np.int32), np.cumsum(list(map(len, ids)))[:-1])
    for question, part, coded_items in zip(questions, parts, own, strict=True):
        items = coded_items[np.cumsum(read[question.name]) - 1]
        for rows, counts in pieces(question.counts):
            row, worker, label = _spelled(question, counts, rows.start)
            coded = np.full(len(row), part), items[row], places[worker], label
            yield Answers(*coded, np.arange(float(most)), workers, names)


def answer_rows(question: QuestionLabels, items: Ints) -> pl.DataFrame:
    """The codes of each answer's `item`, `worker` and `label`, given those of the items."""
    row, worker, label = _spelled(question, question.counts, 0)
    return pl.DataFrame({"item": items[row], "worker": worker, "label": label})


def _spelled(
    question: QuestionLabels, counts: sparse.csr_array, start: int
) -> tuple[Ints, Codes, Codes]:
    """The row, worker and label of each answer in a question's counts from row `start` on."""
    labels = counts.tocoo()
    times = np.ceil(labels.data).astype(np.int32) * ~question.history[start + labels.row]
    worker, label = np.divmod(labels.col.repeat(times).astype(np.int32), len(question.classes))
    rows = start + labels.row.repeat(times)
    if question.candidates is not None:  # Workers agree on a concept. They never see its rank.
        label = question.concepts[rows, label]
    return rows, worker, label
