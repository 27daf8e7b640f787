"""The steps of the sequence model's fit."""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.chain import (
    Links,
    Posterior,
    Scheme,
    TokenSpans,
    forward_backward,
    span_probabilities,
)
from crowdtally.spans.models.habits import Habits
from crowdtally.spans.models.snapping import flatten
from crowdtally.spans.models.wording import Wording
from crowdtally.spans.table import Marks, SpanTable

_LISTED = 0.01
_SHARED_ERROR = 0.4
"""The correlation between readers' errors. n readers count as n / (1 + 0.4 (n - 1))."""
_FIRST_MARK = 0.65
"""How much of the discount is given back where somebody opened a mark."""


class Beliefs:
    """The state of one fit: what is believed about every token, and why."""

    def __init__(self, table: SpanTable, marks: Marks) -> None:
        self._text, self._scheme = table.text, Scheme(len(table.labels), marks_ends=True)
        readers = table.readers[table.text.doc]
        self._known = readers > 0
        self._trust = 1 / (1 + _SHARED_ERROR * np.maximum(readers - 1, 0, dtype=np.float32))
        self._opened = np.unique(marks.first)
        self._gold_tokens = np.flatnonzero(table.has_gold[table.text.doc])
        gold = flatten(table.gold)[0]
        states = self._scheme.encode(gold.first, gold.after, gold.label, len(readers))
        self._gold_states = states[self._gold_tokens]
        self._habits = Habits(table, marks, self._scheme)
        self._marginals: Floats = self._votes(marks, readers)
        self._steps: Floats = self._marginals[:-1].T @ self._marginals[1:]
        self._hints: Floats | None = None

    def improve(self) -> float:
        """Take one step of EM, and return the share of the spans' tokens that changed state."""
        self._habits.learn(self._marginals)
        posterior = self._posterior()
        moved = np.abs(posterior.marginals[:, 0] - self._marginals[:, 0]).sum()
        self._marginals = posterior.marginals
        if self._hints is None:  # Hints are relative to the links, which must then stay put.
            self._steps = posterior.counts.step
        return float(moved / (len(self._marginals) - self._marginals[:, 0].sum() + 1))

    def consult(self, wording: Wording) -> None:
        """Fit the text model to the present beliefs, and take its hints from now on."""
        targets = self._marginals
        if self._hints is not None:
            targets = self._posterior(discounted=True).marginals
        shares = (self._known @ targets + 0.01) / self._known.sum()
        predicted = wording.predict(targets, self._known, shares)
        predicted += 1e-3 * shares
        self._hints = self._conditional(predicted) - self._conditional(shares.astype(np.float32))

    def spans(self) -> TokenSpans:
        """List the plausible spans."""
        self._habits.learn(self._marginals)
        scores, lengths = self._scores(discounted=True), self._text.lengths
        return span_probabilities(scores, self._links(), lengths, self._scheme, _LISTED)

    def _votes(self, marks: Marks, readers: Ints) -> Floats:
        """Start from the readers' shares, with marks counted twice since misses are commoner."""
        lengths, n_states = marks.after - marks.first, self._scheme.n_states
        ends = np.cumsum(lengths)
        states = self._scheme.encode(ends - lengths, ends, marks.label, int(ends[-1]))
        tokens = marks.tokens()
        votes = np.zeros((len(readers), n_states))
        np.add.at(votes, (tokens, states), 2)
        covered = np.bincount(tokens, minlength=len(readers))
        votes[:, 0] = np.maximum(readers, 1) - covered
        votes /= (np.maximum(readers, 1) + covered)[:, None]
        votes[self._gold_tokens] = np.eye(n_states)[self._gold_states]
        return votes

    def _posterior(self, *, discounted: bool = False) -> Posterior:
        scores = self._scores(discounted=discounted)
        return forward_backward(scores, self._links(), self._text.lengths, overwrite=True)

    def _links(self) -> Links:
        allowed = self._scheme.links()
        counts = np.where(np.isfinite(allowed.step), self._steps + 0.1, 1e-300)
        totals = counts.sum(axis=1, keepdims=True)
        first = np.log(totals[:, 0] / totals.sum())
        return Links(np.log(counts / totals) + allowed.step, first + allowed.first, allowed.last)

    def _scores(self, *, discounted: bool = False) -> Floats:
        """Add up the evidence, discounted if asked for the errors that readers share.

        EM runs without the discount, which would wear the rarer labels away step by step.
        """
        scores = self._habits.evidence()
        if discounted:
            scores *= self._trust[:, None]
            refund = _FIRST_MARK * self._rarity() * (1 - self._trust[self._opened])
            scores[self._opened] += refund[:, None] * self._scheme.opens
        if self._hints is not None:
            scores += self._hints
        scores[self._gold_tokens] = -np.inf
        scores[self._gold_tokens, self._gold_states] = 0
        return scores

    def _rarity(self) -> float:
        """The mean surprise, before any worker is heard, that a span starts where one does.

        A mark's weight comes largely from landing on one token of many. Readers do not share
        that luck, so it is spared the discount, in so far as the text had not foretold it.
        """
        opens = self._scheme.opens
        odds = np.exp(self._links().step[0])
        if self._hints is not None:
            odds = odds * np.exp(self._hints[self._opened])
        starts = self._marginals[self._opened] @ opens
        surprise = np.log(odds.sum(axis=-1) / (odds @ opens))
        return float(np.sum(starts * surprise) / (starts.sum() + 1e-9))

    def _conditional(self, shares: Floats) -> Floats:
        """The log chance of each state among those that can stand in its place.

        Those are the states that continue the same label or, for the rest, the states that
        continue nothing. So read, the text model is a proper prior over whole paths, and a long
        span does not collect the same hint at every token.
        """
        place = np.where(self._scheme.opens, -1, self._scheme.label)
        rivals = (place[:, None] == place).astype(shares.dtype)
        return np.asarray(np.log(shares / (shares @ rivals)))
