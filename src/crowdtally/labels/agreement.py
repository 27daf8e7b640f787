"""How far single workers agree on a table's labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from crowdtally.agreement.summary import summary_in_pieces
from crowdtally.agreement.table import Answers
from crowdtally.data.codes import encode
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.maths.arrays import Ints


def label_agreement(table: LabelTable, seed: int) -> dict[str, Any]:
    """The summary's nominal agreement. An earlier fit's labels are left out."""
    members = {
        "worker": table.workers,
        "group": pl.Series(table.groups).gather(table.worker_groups),
    }
    return summary_in_pieces(_by_question(table), "nominal", pl.DataFrame(members), seed)


def _by_question(table: LabelTable) -> Iterator[Answers]:
    """Each question's answers, with codes for just the items and workers that have any."""
    read = {q.name: (q.n_labels > 0) & ~q.history for q in table.questions}
    questions = [q for q in table.questions if read[q.name].any()]
    names, parts = encode(pl.Series([q.name for q in questions]))
    ids = [q.items.filter(read[q.name]) for q in questions]
    codes = np.arange(len(ids[0])) if len(ids) == 1 else encode(pl.concat(ids)).codes
    said = sum((read[q.name] @ q.counts).reshape(len(table.workers), -1).sum(1) for q in questions)
    workers = np.flatnonzero(said)
    most = max(len(q.classes) if q.candidates is None else q.concepts.max() + 1 for q in questions)
    own = np.split(codes.astype(np.int32), np.cumsum(list(map(len, ids)))[:-1])
    for question, part, items in zip(questions, parts, own, strict=True):
        rows = answer_rows(question, items[np.cumsum(read[question.name]) - 1])
        item, worker, label = (column.to_numpy() for column in rows)
        worker = (np.cumsum(said > 0, dtype=np.int32) - 1)[worker]
        coded = np.broadcast_to(part, len(item)), item, worker, label
        yield Answers(*coded, np.arange(float(most)), table.workers.gather(workers), names)


def answer_rows(question: QuestionLabels, items: Ints) -> pl.DataFrame:
    """The codes of each answer's `item`, `worker` and `label`, given those of the items."""
    labels = question.counts.tocoo()
    times = np.ceil(labels.data).astype(np.int32) * ~question.history[labels.row]
    worker, label = np.divmod(labels.col.repeat(times).astype(np.int32), len(question.classes))
    rows = labels.row.repeat(times)
    if question.candidates is not None:  # Workers agree on a concept. They never see its rank.
        label = question.concepts[rows, label]
    return pl.DataFrame({"item": items[rows], "worker": worker, "label": label})
