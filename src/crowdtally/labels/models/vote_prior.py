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
        self.model_weight = len(rows) / (len(rows) + PRIOR_ITEMS)
        self.compared = 1 - float(question.copies_merged.single_label[rows].mean())
        self._lists = question.shortlists if question.has_many_classes else None
        if self._lists:  # Few items then have the same shares.
            self._sizes, shares = np.bincount(rows, minlength=len(shares)), sparse.csr_array(shares)
        else:
            keys = np.einsum("ik,k->i", shares, np.sqrt(np.arange(shares.shape[1]) + np.pi))
            keys = keys[rows].round(12)
            pattern = np.searchsorted(distinct := np.unique(keys), keys)
            examples = np.empty(len(distinct), np.intp)
            examples[pattern] = rows
            members = np.ones(len(rows)), (pattern, rows)
            self._labels = (
                sparse.csr_array(members, (len(distinct), len(shares))) @ question.counts
            ).T
            self._sizes, shares = np.bincount(pattern), shares[examples]
        self.mean_votes: Floats = self._sizes @ shares / len(rows)
        self._sharp = shares ** (1 + (SHARPNESS - 1) * self.model_weight)

    def counts(self, in_class: Floats) -> ExpectedCounts:
        """Count labels as if each item's class followed its vote, given (classes,) model totals."""
        shares = in_class / in_class.sum()
        votes = self.mean_votes
        rarer = votes.argmin()
        if len(shares) == 2 and shares[rarer] > votes[rarer]:
            shares = votes  # A few workers' shared false alarms can pass for a class.
        totals = self._sizes.sum() * (votes + self.model_weight * (shares - votes))
        sharp, by_class, weights = self._sharp, self._sharp.T, np.ones_like(totals)
        for _ in range(_ROUNDS):  # Iterative scaling, toward classes with those totals.
            reached = weights * (by_class @ (self._sizes / (sharp @ weights + 1e-300)))
            weights *= (totals + 1e-6) / (reached + 1e-6)
            weights = np.maximum(weights / weights.max(), 1e-6)
        classes = sharp * weights / (sharp @ weights + 1e-300)[:, None]
        if self._lists:
            return self._lists.count_votes(classes.tocsr())
        labels = (self._labels @ classes).reshape(-1, len(totals), len(totals), 1)
        return ExpectedCounts(labels, (self._sizes @ classes)[:, None], 0.0)
