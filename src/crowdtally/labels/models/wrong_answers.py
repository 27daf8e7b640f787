"""Which wrong label a worker gives, by the correlated model's fitted parameters."""

import numpy as np

from crowdtally.labels.models.output_tables import Confusion, WorkerRates
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.fixed_point import Parameters
from crowdtally.maths.mistakes import SparseMistakes


def is_sparse(parameters: Parameters, q: int) -> bool:
    """Whether a question was fitted by shortlists. Up to format 3, none was."""
    return f"{q}/mistake_cells" in parameters


def sparse_mistakes(table: LabelTable, parameters: Parameters, q: int) -> SparseMistakes:
    shape = len(parameters["worker/mode"]), len(table.questions[q].classes)
    return SparseMistakes(*_seen(parameters, q), shape)


def log_mistakes(table: LabelTable, parameters: Parameters, q: int) -> Floats:
    """(workers, given, true): the log probability of each wrong label, given a mistake."""
    if (classes := len(table.questions[q].classes)) == 2:
        return np.zeros((1, 2, 2))
    if is_sparse(parameters, q):
        every = np.arange(len(parameters["worker/mode"]) * classes)
        chances = sparse_mistakes(table, parameters, q).of_labels(every)
        return np.asarray(np.log(chances + 1e-300).reshape(-1, classes, classes))
    counts = parameters[f"worker/{q}/log_mistakes"]
    shares: Floats = counts - np.log(np.exp(counts).sum(axis=1, keepdims=True))
    return shares


def shares_of_giving(table: LabelTable, parameters: Parameters, q: int, true: Ints) -> Floats:
    """(workers, K): the chance of each label, given a mistake on its (K,) `true` class."""
    worker, given = np.indices((len(table.workers), len(true)))
    if not is_sparse(parameters, q):
        return np.exp(log_mistakes(table, parameters, q)[: len(worker), given[0], true])
    cells = worker.ravel(), given.ravel(), true[given].ravel()
    return sparse_mistakes(table, parameters, q).of_cells(*cells).reshape(worker.shape)


def confusion(
    table: LabelTable, parameters: Parameters, q: int, rates: WorkerRates, whole: bool
) -> Confusion:
    """Workers' confusion matrices, given the `rates` on their diagonals."""
    cells, share, total = _mistake_shares(table, parameters, q, whole)
    row, given = np.divmod(cells, rates.mean.shape[1])
    right, variance = rates.mean.ravel()[row], rates.variance.ravel()[row]
    square = share**2 + share * (1 - share) / (total + 1)
    mean = (1 - right) * share
    spread = ((1 - right) ** 2 + variance) * square - mean**2
    is_right = given == row % rates.mean.shape[1]
    return Confusion(cells, np.where(is_right, right, mean), np.where(is_right, variance, spread))


def _mistake_shares(
    table: LabelTable, parameters: Parameters, q: int, whole: bool
) -> tuple[Ints, Floats, Floats]:
    """Places in (workers, true, given), each one's share of its row's mistakes, and their count.

    Among many classes, unless `whole`, these are the diagonals and the mistakes probably made.
    """
    workers, classes = len(table.workers), len(table.questions[q].classes)
    shape = workers, classes, classes
    if is_sparse(parameters, q):
        places, seen = _seen(parameters, q)
        worker, given, true = np.unravel_index(places[seen >= 0.5], shape)
        made = np.ravel_multi_index((worker, true, given), shape)
        rows = np.arange(workers * classes)
        diagonals = rows * classes + rows % classes
        cells = np.arange(np.prod(shape)) if whole else np.sort(np.append(made, diagonals))
        worker, true, given = np.unravel_index(cells, shape)
        mistakes = sparse_mistakes(table, parameters, q)
        return cells, mistakes.of_cells(worker, given, true), mistakes.totals[worker, true]
    cells = np.arange(np.prod(shape))
    if classes == 2:
        return cells, np.ones(len(cells)), np.ones(len(cells))
    counts = np.exp(parameters[f"worker/{q}/log_mistakes"][:workers]).transpose(0, 2, 1)
    totals = counts.sum(axis=2).repeat(classes)
    return cells, counts.ravel() / totals, totals


def _seen(parameters: Parameters, q: int) -> tuple[Ints, Floats]:
    return parameters[f"{q}/mistake_cells"].astype(np.int64), parameters[f"{q}/mistakes_seen"]
