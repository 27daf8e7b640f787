"""The sequence model's posterior over each token's true state, and the steps that improve it."""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.chain import (
    Bioes,
    TokenSpans,
    Transitions,
    forward_backward,
    span_probabilities,
    span_tokens,
)
from crowdtally.spans.models.anchored_confusion import AnchoredConfusion
from crowdtally.spans.models.snapping import flatten
from crowdtally.spans.models.text_prior import TextPrior
from crowdtally.spans.models.worker_confusion import WorkerConfusion
from crowdtally.spans.reliance import voices
from crowdtally.spans.table import CodedSpans, SpanTable

_LEAST_LISTED = 0.01
_SHARED_ERROR = 0.4
"""The correlation between readers' errors. n readers count as n / (1 + 0.4 (n - 1))."""
_OPENING_REFUND = 0.65
"""How much of the discount is given back where somebody opened a mark."""


class TokenPosterior:
    """The state of one fit: each token's state probabilities, and the evidence behind them."""

    def __init__(self, table: SpanTable, marks: CodedSpans) -> None:
        self._text = table.text
        self._scheme = Bioes(len(table.labels))
        readers = table.readers[table.text.doc]
        self._known = readers > 0
        others = np.maximum(voices(table) - 1, 0).astype(np.float32)
        self._discount = 1 / (1 + _SHARED_ERROR * others[table.text.doc])
        self._opened = np.unique(marks.first)
        self._gold_tokens = np.flatnonzero(table.has_gold[table.text.doc])
        gold = flatten(table.gold)[0]
        states = np.zeros(len(readers), np.int64)
        inside = span_tokens(gold.first, gold.after)[1]
        states[inside] = self._scheme.states(gold.first, gold.after, gold.label)
        self._gold_states = states[self._gold_tokens]
        confusion = AnchoredConfusion if table.suggested.shown.any() else WorkerConfusion
        self._confusion = confusion(table, marks, self._scheme)
        self._marginals: Floats = self._votes(marks, readers)
        self._steps: Floats = self._marginals[:-1].T @ self._marginals[1:]
        self._text_scores: Floats | None = None

    def step(self) -> float:
        """Take one step of EM, and return the share of the spans' tokens that changed state."""
        self._confusion.learn(self._marginals)
        marginals, steps = self._forward_backward()
        moved = np.abs(marginals[:, 0] - self._marginals[:, 0]).sum()
        self._marginals = marginals
        # The text's scores are relative to the transitions, which must then stay put.
        if self._text_scores is None:
            self._steps = steps
        return float(moved / (len(marginals) - marginals[:, 0].sum() + 1))

    def fit_prior(self, prior: TextPrior) -> None:
        """Fit the text prior to the present posterior, and add its scores from now on."""
        targets = self._marginals
        if self._text_scores is not None:
            targets = self._forward_backward(discounted=True)[0]
        shares = (self._known @ targets + 0.01) / self._known.sum()
        predicted = prior.predict(targets, self._known, shares)
        predicted += 1e-3 * shares
        usual = self._conditional(shares.astype(np.float32))
        self._text_scores = self._conditional(predicted) - usual

    def spans(self) -> TokenSpans:
        """List the plausible spans."""
        self._confusion.learn(self._marginals)
        scores = self._scores(discounted=True)
        return span_probabilities(scores, self._transitions(), self._text.lengths, _LEAST_LISTED)

    def _votes(self, marks: CodedSpans, readers: Ints) -> Floats:
        """Start from the readers' shares, with marks counted twice since misses are commoner."""
        n_states = self._scheme.n_states
        tokens = span_tokens(marks.first, marks.after)[1]
        votes = np.zeros((len(readers), n_states))
        np.add.at(votes, (tokens, self._scheme.states(marks.first, marks.after, marks.label)), 2)
        covered = np.bincount(tokens, minlength=len(readers))
        votes[:, 0] = np.maximum(readers, 1) - covered
        votes /= (np.maximum(readers, 1) + covered)[:, None]
        votes[self._gold_tokens] = np.eye(n_states)[self._gold_states]
        return votes

    def _forward_backward(self, *, discounted: bool = False) -> tuple[Floats, Floats]:
        scores = self._scores(discounted=discounted)
        return forward_backward(scores, self._transitions(), self._text.lengths)

    def _transitions(self) -> Transitions:
        allowed = self._scheme.transitions()
        counts = np.where(np.isfinite(allowed.step), self._steps + 0.1, 1e-300)
        totals = counts.sum(axis=1, keepdims=True)
        first = np.log(totals[:, 0] / totals.sum())
        return Transitions(
            np.log(counts / totals) + allowed.step, first + allowed.first, allowed.last
        )

    def _scores(self, *, discounted: bool = False) -> Floats:
        """Add up the evidence, discounted if asked for the errors that readers share.

        EM runs without the discount, which would wear the rarer labels away step by step.
        """
        scores = self._confusion.evidence()
        if discounted:
            scores *= self._discount[:, None]
            refund = _OPENING_REFUND * self._surprise() * (1 - self._discount[self._opened])
            scores[self._opened] += refund[:, None] * self._scheme.opens
        if self._text_scores is not None:
            scores += self._text_scores
        scores[self._gold_tokens] = -np.inf
        scores[self._gold_tokens, self._gold_states] = 0
        return scores

    def _surprise(self) -> float:
        """The mean surprise, before any worker is heard, that a span starts where one does.

        A mark's weight comes largely from landing on one token of many. Readers do not share
        that luck, so it is spared the discount, in so far as the text had not foretold it.
        """
        opens = self._scheme.opens
        odds = np.exp(self._transitions().step[0])
        if self._text_scores is not None:
            odds = odds * np.exp(self._text_scores[self._opened])
        starts = self._marginals[self._opened] @ opens
        surprise = np.log(odds.sum(axis=-1) / (odds @ opens))
        return float(np.sum(starts * surprise) / (starts.sum() + 1e-9))

    def _conditional(self, shares: Floats) -> Floats:
        """The log chance of each state among those that can stand in its place.

        Those are the states that continue the same label or, for the rest, the states that
        continue nothing. So read, the text prior is proper over whole paths, and a long
        span does not collect the same score at every token.
        """
        place = np.where(self._scheme.opens, -1, self._scheme.label)
        rivals = (place[:, None] == place).astype(shares.dtype)
        return np.asarray(np.log(shares / (shares @ rivals)))
