"""How far single workers agree on a table's labels."""

from typing import Any

import numpy as np
import polars as pl

from crowdtally.agreement.summary import agreement_summary
from crowdtally.data.codes import encode
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.maths.arrays import Ints


def label_agreement(table: LabelTable, seed: int) -> dict[str, Any]:
    """The summary's nominal agreement. An earlier fit's labels are left out."""
    sizes = [len(question.items) for question in table.questions]
    if len(sizes) == 1:
        codes = np.arange(sizes[0], dtype=np.int32)
    else:
        codes = encode(pl.concat(question.items for question in table.questions)).codes
    names = pl.Enum([question.name for question in table.questions])
    parts = zip(table.questions, np.split(codes, np.cumsum(sizes)[:-1]), strict=True)
    answers = pl.concat(
        answer_rows(question, items).with_columns(question=pl.lit(question.name, names))
        for question, items in parts
    )
    members = {
        "worker": np.arange(len(table.workers)),
        "group": pl.Series(table.groups).gather(table.worker_groups),
    }
    return agreement_summary(answers, "nominal", groups=pl.DataFrame(members), seed=seed)


def answer_rows(question: QuestionLabels, items: Ints) -> pl.DataFrame:
    """The codes of each answer's `item`, `worker` and `label`, given those of the items."""
    labels = question.counts.tocoo()
    times = np.ceil(labels.data).astype(np.int32) * ~question.history[labels.row]
    worker, label = np.divmod(labels.col.repeat(times).astype(np.int32), len(question.classes))
    rows = labels.row.repeat(times)
    if question.candidates is not None:  # Workers agree on a concept. They never see its rank.
        label = question.concepts[rows, label]
    return pl.DataFrame({"item": items[rows], "worker": worker, "label": label})
