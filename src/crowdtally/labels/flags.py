"""Pointing out the workers whose labels tell nothing, or the opposite of the truth."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from crowdtally.data.codes import Codes
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.table import NO_GOLD, QuestionLabels
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.mixture import pieces
from crowdtally.maths.threads import in_threads

GUESSER, INVERTED = "likely guesser", "likely inverted"

_NEAR_CHANCE = 0.2
"""Informedness this close to 0 is of little use to anyone."""
_SURELY_WRONG = 0.2
_FEWEST_LABELS, _FEWEST_WRONG = 8, 3
_TICKING = ["never ticks", "ticks everything"]

_Evidence = tuple[sparse.csr_array, Floats, Codes]


def flag_workers(
    counts: sparse.csr_array, probabilities: Floats, gold: Codes | None = None
) -> NDArray[np.str_]:
    """Return `GUESSER`, `INVERTED` or an empty string for each worker.

    Workers are judged by informedness: 0 for any way of answering that ignores the item, 1 for no
    errors, and sensitivity + specificity - 1 for two classes. It comes from their own labels,
    since a pooled estimate pulls the very workers we seek toward the crowd. Nobody is flagged
    on evidence that luck could explain.

    Args:
        counts: (items, workers * K), the labels of one question.
        probabilities: (items, K), the consensus.
        gold: (items,), the trusted class of any item that has one.
    """
    parts = in_threads(lambda part: _tallies(part[1], probabilities[part[0]]), list(pieces(counts)))
    said, met, hits = reduce(np.add, parts)
    right = hits.sum(axis=1)
    total = np.maximum(said.sum(axis=1), 1)
    beyond_chance = right - (said * met).sum(axis=1) / total
    # The same for a worker with no errors. It is 0 if all their items are of one class.
    evidence = np.maximum(met.sum(axis=1) - np.square(met).sum(axis=1) / total, 1e-9)
    informedness, error = beyond_chance / evidence, np.sqrt(0.5 / evidence)
    crowd = beyond_chance.sum() / evidence.sum()
    inverted = (informedness < -_NEAR_CHANCE) & (informedness + 2.5 * error < 0)
    surely_weak = informedness + 2 * error < max(crowd, 2 * _NEAR_CHANCE)
    guessing = surely_weak & (informedness < min(_NEAR_CHANCE, crowd / 2))
    # Where one class is rare, a single answer to everything shows long before informedness does.
    is_constant = _only_answers(counts, probabilities, gold) >= 0
    return np.select([inverted, guessing | is_constant], [INVERTED, GUESSER], "")


def flagged_workers(model: LabelModel) -> pl.DataFrame:
    """The `worker`, `question` and `flag` of each flag that is raised."""
    parts = []
    for questions, evidence in _judged_together(model):
        flags = pl.DataFrame({"worker": model.table_.workers, "flag": flag_workers(*evidence)})
        raised = flags.filter(pl.col("flag") != "")
        parts += [raised.select("worker", question=pl.lit(q.name), flag="flag") for q in questions]
    return pl.concat(parts)


def warning_signs(model: LabelModel) -> dict[str, str]:
    """A few words on each flagged worker, from the first question that flags them."""
    names = model.table_.workers
    signs: dict[str, str] = {}
    for (question, *_), evidence in _judged_together(model):
        flags, only = flag_workers(*evidence), _only_answers(*evidence)
        habits = _TICKING if question.is_tick else [f"always “{c}”" for c in question.classes]
        for worker in np.flatnonzero(flags).tolist():
            sign = habits[only[worker]] if only[worker] >= 0 else str(flags[worker])
            signs.setdefault(names[worker], sign)
    return signs


def _judged_together(model: LabelModel) -> Iterator[tuple[list[QuestionLabels], _Evidence]]:
    """Each question alone, but all choices as one: an honest worker may never tick a rare one."""
    table = model.table_
    for question, probabilities in zip(table.questions, model.probabilities_, strict=True):
        if not question.is_tick:
            yield [question], (question.counts, probabilities, question.gold)
    if choices := [table.questions[q] for q in table.ticks]:
        counts = sparse.vstack([choice.counts for choice in choices], format="csr")
        probabilities = np.vstack([model.probabilities_[q] for q in table.ticks])
        yield choices, (counts, probabilities, np.concatenate([choice.gold for choice in choices]))


def _tallies(counts: sparse.csr_array, probabilities: Floats) -> Floats:
    """(3, workers, K): the labels that each gave, the classes that they met, and right labels."""
    (n_items, n_classes), width = probabilities.shape, counts.shape[1]
    worker, item = counts.indices // n_classes, np.arange(n_items).repeat(np.diff(counts.indptr))
    read = sparse.csc_array((counts.data, worker, counts.indptr), (width // n_classes, n_items))
    right = probabilities.ravel()[(item - worker) * n_classes + counts.indices] * counts.data
    said, hits = (np.bincount(counts.indices, each, width) for each in (counts.data, right))
    return np.stack([said, (read @ probabilities).ravel(), hits]).reshape(3, -1, n_classes)


def _only_answers(counts: sparse.csr_array, probabilities: Floats, gold: Codes | None) -> Ints:
    """The one class that each worker gave to many items, some of them surely of another, or -1.

    A worker may take care over the items used for training, so those without gold are also looked
    at alone. The mistakes must then be among them too: once an audit has made gold of every
    positive, an honest worker gives one answer to all the rest.
    """
    n_items, n_classes = probabilities.shape
    only = np.full(counts.shape[1] // n_classes, -1)
    free = np.ones(n_items) if gold is None else 1.0 * (gold == NO_GOLD)
    for among in [free] if free.all() else [np.ones(n_items), free]:
        said = (among @ counts).reshape(-1, n_classes)
        is_constant = (np.count_nonzero(said, axis=1) == 1) & (said.sum(axis=1) >= _FEWEST_LABELS)
        if len(columns := np.flatnonzero(said * is_constant[:, None])):
            labels = counts[:, columns].tocoo()
            slips = probabilities[labels.row, columns[labels.col] % n_classes] < _SURELY_WRONG
            wrong = np.bincount(labels.col, labels.data * slips * among[labels.row], len(columns))
            worker, given = np.divmod(columns[wrong >= _FEWEST_WRONG], n_classes)
            only[worker] = given
    return only
