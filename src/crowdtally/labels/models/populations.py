"""Which of a worker's logits are drawn from one normal, and what is believed of it beforehand."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from crowdtally.errors import InputError
from crowdtally.labels.inputs import check_setting
from crowdtally.labels.models.base import LabelModel, check_prior
from crowdtally.labels.table import LabelTable
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.class_pooling import pool_classes
from crowdtally.maths.pooling import Hyperprior, Pooled, pool

Covariance = Literal["full", "diagonal"]
QuestionSharing = Literal["joint", "separate", "pooled"]

FULL_UP_TO = 24
"""Beyond this many rates a worker, a full covariance gives way to factors plus a diagonal."""
FACTORS = 4


@dataclass(kw_only=True, eq=False, repr=False)
class PooledWorkers(LabelModel):
    """The settings of `CorrelatedWorkers`, and the step that pools its workers by them."""

    covariance: Covariance = "full"
    questions: QuestionSharing = "joint"
    prior: tuple[float, float] = (1.0, 1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.prior = check_prior(self.prior)
        check_setting("covariance", self.covariance, Covariance)
        check_setting("questions", self.questions, QuestionSharing)

    def _pool(self, table: LabelTable, last: Pooled, gradient: Floats, curvature: Floats) -> Pooled:
        """Update each of the `_populations`, and lay the results side by side."""
        new = Pooled(*(np.zeros_like(part) for part in last))
        for columns in self._populations(table):
            first, every = columns[0], columns.ravel()
            slopes = gradient[:, columns].sum(axis=1), curvature[:, columns].sum(axis=1)
            update = self._pool_population(table, columns, last.select(first), *slopes)
            for whole, part in zip(new[:4], update[:4], strict=True):
                whole[:, columns] = part[:, None]
            copies = len(columns)
            new.covariance[:, every[:, None], every] = np.tile(update.covariance, (copies, copies))
        return new

    def _pool_population(
        self, table: LabelTable, columns: Ints, last: Pooled, gradient: Floats, curvature: Floats
    ) -> Pooled:
        skills = self._skills(table)[columns[0]]
        _, firsts, sizes = np.unique(skills, return_index=True, return_counts=True)
        prior, groups = self._hyperprior(table, columns[0, firsts]), memberships(table)
        step = partial(pool, groups=groups, hyperprior=prior, factors=self._factors(len(firsts)))
        if len(firsts) == len(skills):
            return step(last, gradient, curvature)
        return pool_classes(last, gradient, curvature, sizes, step)

    def _skills(self, table: LabelTable) -> Ints:
        """(D,) a rising number for each logit. Many classes share one, unless labels abound.

        With too few, the factors follow noise and never settle. From this many labels on, they
        also take no longer than the labels do.
        """
        sizes = np.diff(table.offsets)
        shares = [
            q.has_many_classes and q.counts.nnz < (size / 2) ** 3 and self.covariance == "full"
            for q, size in zip(table.questions, sizes, strict=True)
        ]
        firsts = np.repeat(table.offsets[:-1], sizes)
        return np.where(np.repeat(shares, sizes), firsts, np.arange(len(firsts)))

    def _populations(self, table: LabelTable) -> list[Ints]:
        """The sets of logits that share a normal, each as (copies that are tied, logits)."""
        every = np.arange(table.offsets[-1])
        if self.questions == "joint":
            return [every[None]]
        if self.questions == "separate":
            return [part[None] for part in np.split(every, table.offsets[1:-1])]
        if len({frozenset(question.classes) for question in table.questions}) > 1:
            raise InputError(
                "Pooling needs every question to have the same classes.",
                "Use `--questions joint`, or list the classes with `--classes`.",
            )
        order = [np.argsort(question.classes) for question in table.questions]
        return [np.array(order) + np.array(table.offsets[:-1])[:, None]]

    def _factors(self, size: int) -> int:
        return 0 if self.covariance == "diagonal" else size if size <= FULL_UP_TO else FACTORS

    def _hyperprior(self, table: LabelTable, columns: Ints) -> Hyperprior:
        """A weak prior: workers beat chance, and tend to be alike on a question's classes."""
        question = np.searchsorted(table.offsets, columns, side="right")
        same_question = question[:, None] == question
        own = np.eye(len(columns))
        return Hyperprior(
            mean=np.full(len(columns), 1.4),
            mean_covariance=0.3 * own + 1.0 * same_question,
            between=0.3 * own + 0.3,
            covariance=0.56 * own + 0.24 * (own if self.covariance == "diagonal" else 1),
            weight=4.0 + min(len(columns), FULL_UP_TO) / 2,
            group_weight=10.0 + len(columns),
        )

    def _first_guess(self, table: LabelTable, right: Floats, total: Floats) -> Pooled:
        hits, misses = (
            right.sum(axis=2) + self.prior[0],
            (total - right).sum(axis=2) + self.prior[1],
        )
        mode, groups = np.log(hits / misses), len(table.groups)
        mean = np.log((right.sum(axis=(0, 2)) + 4) / ((total - right).sum(axis=(0, 2)) + 1))
        for columns in self._populations(table):
            mode[:, columns] = mode[:, columns].mean(axis=1, keepdims=True)
        means = np.tile(mean, (groups, 1))
        skills = self._skills(table)
        covariance = np.tile((np.eye(len(mean)) + (skills[:, None] == skills)) / 2, (groups, 1, 1))
        return Pooled(mode, 1 / hits + 1 / misses, means, np.ones_like(means), covariance)


def memberships(table: LabelTable) -> Ints:
    """The group of each worker, and then of each group's newcomer."""
    return np.concatenate([table.worker_groups, np.arange(len(table.groups))])
