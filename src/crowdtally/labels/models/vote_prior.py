"""The prior that keeps a model's hidden classes meaning what the labels mean.

It says that items go as their votes do, but leaves it to the model how many votes a class needs.
Plain vote shares would not do: most votes for a rare class are false alarms, and swamp it.
"""

import numpy as np
from scipy import sparse

from crowdtally.labels.table import QuestionLabels
from crowdtally.maths.arrays import Floats
from crowdtally.maths.mixture import ExpectedCounts

SHARPNESS = 6.0
"""The power to which an item's vote shares are raised, where items are many."""
PRIOR_ITEMS = 200.0
"""What the vote is worth beside the model, in items, even where workers err independently."""
_ROUNDS = 30


class VotePrior:
    """One question's labels, summed over the items that have the same vote shares.

    Attributes:
        model_weight: From 0 to 1, how far there are items enough to give the model a say.
        compared: The share of labelled items with more than a single label, which is no vote.
        mean_votes: Their mean vote shares, (classes,).
    """

    def __init__(self, question: QuestionLabels) -> None:
        shares = question.copies_merged.vote_shares
        rows = np.flatnonzero(shares.any(axis=1))
        keys = (shares @ np.sqrt(np.arange(shares.shape[1]) + np.pi))[rows].round(12)
        _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
        members = sparse.csr_array((np.ones(len(rows)), (pattern, rows)), (len(first), len(shares)))
        self.model_weight = len(rows) / (len(rows) + PRIOR_ITEMS)
        self.compared = 1 - float(question.copies_merged.single_label[rows].mean())
        self._sizes = np.bincount(pattern)
        self._shares = shares[rows[first]]
        self.mean_votes: Floats = self._sizes @ self._shares / len(rows)
        self._labels = (members @ question.counts).T

    def counts(self, in_class: Floats) -> ExpectedCounts:
        """Count labels as if each item's class followed its vote, given (classes,) model totals."""
        shares = in_class / in_class.sum()
        votes = self.mean_votes
        rarer = votes.argmin()
        if len(shares) == 2 and shares[rarer] > votes[rarer]:
            shares = votes  # A few workers' shared false alarms can pass for a class.
        totals = self._sizes.sum() * (votes + self.model_weight * (shares - votes))
        sharp = self._shares ** (1 + (SHARPNESS - 1) * self.model_weight)
        weights = np.ones_like(totals)
        for _ in range(_ROUNDS):  # Iterative scaling, toward classes with those totals.
            reached = weights * (self._sizes / (sharp @ weights) @ sharp)
            weights *= (totals + 1e-6) / (reached + 1e-6)
            weights = np.maximum(weights / weights.max(), 1e-6)
        classes = sharp * weights / (sharp @ weights)[:, None]
        labels = (self._labels @ classes).reshape(-1, len(totals), len(totals), 1)
        return ExpectedCounts(labels, (self._sizes @ classes)[:, None], 0.0)
