"""Finding workers who copy each other: one person's accounts, or runs of one language model.

Good workers agree because they are right. Copies also agree where they are wrong. A fitted model
cannot say where that is, since copies outvote everybody and become its truth. So each set of
workers who agree closely is judged on the items where gold, or the rest of the crowd, is clear.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from crowdtally.labels.models.em import MixtureModel
from crowdtally.labels.table import NO_GOLD, LabelTable, QuestionLabels
from crowdtally.maths.arrays import Bools, Floats, Ints
from crowdtally.maths.mixture import used_columns
from crowdtally.maths.overlap import overlaps

KAPPAS = (0.65, 0.75, 0.83, 0.9, 0.96)
"""Suspects are sought at each level of agreement, so that copies stand out in any crowd."""
SEPARATION = 1.3
"""Suspects disagree with anybody else at least this many times as much as with each other."""
FEWEST_SHARED = 30
"""Two workers are compared over at least this many answers."""
MOST_READERS = 200
"""Items with more readers, such as a quiz, are passed over: their pairs would take too long."""
MOST_DOUBT = 0.05
"""The rest of the crowd is clear about an item when their verdict is no likelier to be wrong."""
LEAST_SHARED_ERROR = 0.04
"""Honest workers may be wrong together this often, beyond twice the rest's own error."""
LEAST_CORRELATION = 0.55
_STANDARD_ERRORS = 3.0
_MANY_LABELS, _GROWTH = 100_000, 1.1


class LabelWeights(NamedTuple):
    """Log odds on one question's classes.

    Attributes:
        evidence: From columns of the counts to what those labels say, (columns, true).
        prior: (true,).
    """

    evidence: Callable[[Ints], Floats]
    prior: Floats


class _Evidence(NamedTuple):
    """An entry for each label that a suspect gave beside a fellow suspect, on a clear item.

    Attributes:
        worker: Who gave it.
        together: Its agreement with their fellows', less what chance gives for that class, halved.
            On average that is near the share of labels on which they are wrong together.
        apart: The share of their fellows who gave another label.
        doubt: The chance that the rest of the crowd is wrong about the item.
        gold: Whether gold gave the verdict.
    """

    worker: Ints
    together: Floats
    apart: Floats
    doubt: Floats
    gold: Bools


def with_copies(
    table: LabelTable, start: MixtureModel | None, fit: Callable[[LabelTable], list[LabelWeights]]
) -> tuple[LabelTable, int]:
    """Return the table with its sets of copies, and how many labels it had when those were sought.

    Seeking takes longer than a warm refit, so a large table that only gains labels keeps
    `start`'s until it has grown.
    """
    labels = sum(question.counts.nnz for question in table.questions)
    if start is not None and table.only_added:
        sought = start.record_.get("copies_sought_in", 0)
        if sought >= _MANY_LABELS and labels < _GROWTH * sought:
            return table.with_copy_sets(start.table_.copy_sets), sought
    return table.with_copy_sets(find_copies(table, fit)), labels


def find_copies(table: LabelTable, fit: Callable[[LabelTable], list[LabelWeights]]) -> Ints:
    """Return, for each worker, the first of the set who copy each other, or themselves.

    Args:
        table: The labels.
        fit: Fits a model. It is called only once the plain vote has given grounds.
    """
    copy_sets = suspects = np.arange(len(table.workers))
    kappas = _close_pairs(table)
    votes = list(map(_vote_weights, table.questions))
    for level in KAPPAS:
        free = np.bincount(copy_sets)[copy_sets] == 1  # Known copies stay one set.
        close = _among(kappas >= level, free)
        close = _among(close, _set_apart(_first_of_each_set(close), kappas, level))
        last = suspects
        suspects = np.where(free, _first_of_each_set(close), copy_sets)
        if not close.count_nonzero() or (suspects == last).all():
            continue
        if _among(close, _err_together(table, suspects, votes, sure=False)).count_nonzero():
            copying = _err_together(table, suspects, fit(table.with_copy_sets(suspects)))
            copy_sets = np.where(free, _first_of_each_set(_among(close, copying)), copy_sets)
    return copy_sets


def _set_apart(sets: Ints, kappas: sparse.csr_array, level: float) -> Bools:
    """Whose sets agree clearly less with everybody else. Others are just the better workers."""
    pairs = kappas.tocoo()
    ends = sets[np.stack([pairs.row, pairs.col])]
    return ~np.isin(sets, ends[:, (ends[0] != ends[1]) & (pairs.data >= _outside(level))])


def _outside(level: float) -> float:
    return 1 - (1 - level) * SEPARATION


def _among(links: sparse.csr_array, workers: Bools) -> sparse.csr_array:
    kept = sparse.diags_array(workers * 1.0)
    return kept @ links @ kept


def _first_of_each_set(links: sparse.csr_array) -> Ints:
    sets = connected_components(links > 0, directed=False)[1]
    first: Ints = np.unique(sets, return_index=True)[1][sets]
    return first


def _close_pairs(table: LabelTable) -> sparse.csr_array:
    """(workers, workers): Cohen's kappa over all questions, where it reaches the lowest level."""
    questions, workers = table.questions, len(table.workers)
    labels = [(q.counts, len(q.classes), q.n_labels <= MOST_READERS) for q in questions]
    said = np.hstack([q.worker_votes for q in questions])
    expected = (said / np.maximum(said.sum(axis=1, keepdims=True), 1e-300)).T
    usual = np.hstack(
        [q.worker_votes / np.maximum(q.worker_votes.sum(axis=1)[:, None], 1) for q in questions]
    ).T
    found = [np.zeros((3, 0))]
    for first, second, shared, agreed in overlaps(labels, FEWEST_SHARED):
        agreement = agreed / shared
        chance = sum(own[first] * other[second] for own, other in zip(expected, usual, strict=True))
        error = np.sqrt(agreement * (1 - agreement) / shared)
        kappa = (agreement - error - chance) / np.maximum(1 - chance, 1e-9)
        found.append(np.stack([kappa, first, second])[:, kappa >= _outside(KAPPAS[0])])
    kappa, *pair = np.hstack(found)
    return sparse.csr_array((kappa, tuple(np.array(pair, int))), shape=(workers, workers))


def _err_together(
    table: LabelTable, suspects: Ints, weights: list[LabelWeights], *, sure: bool = True
) -> Bools:
    """Which workers share more errors with their set than honest ones would; or only might."""
    parts = [_evidence(q, suspects, w) for q, w in zip(table.questions, weights, strict=True)]
    found = _Evidence(*map(np.concatenate, zip(*parts, strict=True)))
    count = np.bincount(found.worker, minlength=len(suspects))
    together, square, apart, doubt = (
        np.bincount(found.worker, values, len(suspects)) / np.maximum(count, 1)
        for values in (found.together, found.together**2, found.apart, found.doubt)
    )
    error = np.sqrt(np.maximum(square - together**2, 0) / np.maximum(count, 1))
    on_gold, shared_on_gold = (
        np.bincount(found.worker, values * found.gold, len(suspects))
        for values in (1, found.together)
    )
    cleared = (on_gold >= FEWEST_SHARED) & (shared_on_gold < LEAST_SHARED_ERROR * on_gold)
    copying: Bools = (
        (count >= FEWEST_SHARED)
        & ~cleared
        & (together - _STANDARD_ERRORS * error > LEAST_SHARED_ERROR + sure * 2 * doubt)
        & (together >= LEAST_CORRELATION * (together + apart / 2))
    )
    return copying


def _evidence(question: QuestionLabels, suspects: Ints, weights: LabelWeights) -> _Evidence:
    """Set each suspect's labels beside their fellows', and beside the verdict of all the rest."""
    classes = len(question.classes)
    shared = question.one_vote_per_set(suspects)
    labels = shared.tocoo()
    tried = np.bincount(suspects)[suspects[labels.col // classes]] > 1
    item = labels.row[tried]
    column = labels.col[tried]
    vote = labels.data[tried, None]
    worker, label = np.divmod(column, classes)
    in_set, given = (item, suspects[worker]), np.eye(classes)[label]
    fellows = _sums(in_set, vote * given) - _sums((item, worker), vote * given)
    items, place = np.unique(item, return_inverse=True)
    columns, beside = used_columns(shared[items])
    evidence = weights.evidence(columns)
    theirs = _sums(in_set, vote * evidence[np.searchsorted(columns, column)])
    scores = (beside @ evidence)[place] - theirs
    rest = softmax(scores + weights.prior, axis=1)
    gold = question.gold[item]
    doubt = np.where(gold == NO_GOLD, 1 - rest.max(axis=1), 0.0)
    kept = (doubt <= MOST_DOUBT) & (fellows.sum(axis=1) > 1e-9)
    verdict = np.where(gold == NO_GOLD, rest.argmax(axis=1), gold)[kept]
    worker, given, fellows = worker[kept], given[kept], fellows[kept]
    fellows /= fellows.sum(axis=1, keepdims=True)
    # Chance is reckoned apart on gold, or the crowd's own mistakes would count against it there.
    on_gold = gold[kept] != NO_GOLD
    cell = (worker, verdict + classes * on_gold)
    alike = _sums(cell, np.ones((len(worker), 1)))
    own, theirs = (each - _sums(cell, each) / alike for each in (given, fellows))
    apart = 1 - np.einsum("lk,lk->l", given, fellows)
    together = np.einsum("lk,lk->l", own, theirs) / 2
    return _Evidence(worker, together, apart, doubt[kept], on_gold)


def _vote_weights(question: QuestionLabels) -> LabelWeights:
    """Weights that are clear about an item once a class leads by two votes."""
    classes = len(question.classes)
    each = np.log((classes - 1) / MOST_DOUBT) / 2 * np.eye(classes)
    return LabelWeights(lambda columns: each[columns % classes], np.zeros(classes))


def _sums(keys: tuple[Ints, Ints], rows: Floats) -> Floats:
    """For each row, the sum of all the rows that have the same two keys."""
    cell = np.unique(keys[0].astype(np.int64) << 32 | keys[1], return_inverse=True)[1]
    sums = np.zeros_like(rows)
    np.add.at(sums, cell, rows)
    return sums[cell]
