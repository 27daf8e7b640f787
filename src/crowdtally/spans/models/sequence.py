"""The default span model: a chain of true states, seen through workers' errors and the text."""

import numpy as np
import polars as pl

from crowdtally import notices
from crowdtally.data.model_limits import MAX_SPAN_LABELS
from crowdtally.errors import InputError
from crowdtally.maths.chain import TokenSpans
from crowdtally.maths.decoding import best_threshold, choose_spans
from crowdtally.spans.models.base import CONSENSUS, SpanModel
from crowdtally.spans.models.posterior import TokenPosterior
from crowdtally.spans.models.snapping import SnappedMarks, snap, with_offsets
from crowdtally.spans.models.suggester import with_suggester, without_its_votes
from crowdtally.spans.models.tagger_opinion import with_tagger_opinion
from crowdtally.spans.models.text_prior import TextPrior
from crowdtally.spans.reliance import own_votes
from crowdtally.spans.table import SNAPPED, CodedSpans, SpanTable
from crowdtally.tagger.model import Tagger

_CANDIDATE = 0.02
_VOTE_WEIGHT = 0.25
"""The part of a span's probability that is its plain share of the readers."""
_PRIOR_STEPS = (3, 6)
"""The steps at which the text prior is fitted."""
_LARGE = 500_000
"""With more tokens than this, fitting the text prior a second time gains nothing."""
_TOLERANCE = 0.02
_VOTES = pl.col("owner").n_unique().alias("votes")


class SequenceModel(SpanModel):
    """Gives each span a probability, and chooses the spans with the best expected F.

    Args:
        beta: Above 1 favours recall, and below 1 precision, as in F-beta.
        seed: Splits the documents for the text prior.
        max_iterations: The most steps of EM.
        tagger: Let taggers learn from a first consensus, and give a second opinion. A `Tagger`
            that is not fitted says what sort they are; a fitted one is heard as it is.

    Attributes:
        threshold_: After `fit`, the probability that a span needed.
    """

    name = "sequence"
    uses_gold = True

    def __init__(
        self,
        *,
        beta: float = 1.0,
        seed: int = 0,
        max_iterations: int = 50,
        tagger: bool | Tagger = False,
    ) -> None:
        if not 0.1 <= beta <= 10:
            raise InputError(f"Beta cannot be {beta}.", "Give 0.1 (precision) to 10 (recall).")
        self.beta = beta
        self.seed = seed
        self.max_iterations = max_iterations
        self.tagger = tagger

    def settings(self) -> dict[str, float]:
        threshold = round(self.threshold_, 4)
        return {"beta": self.beta, "threshold": threshold, "tagger": bool(self.tagger)}

    def candidates(self) -> pl.DataFrame:
        return self.consensus_.filter(pl.col("chosen") | (pl.col("probability") >= _CANDIDATE))

    def _merge(self, table: SpanTable) -> pl.DataFrame:
        if len(table.labels) > MAX_SPAN_LABELS:
            raise InputError(
                f"The spans have {len(table.labels):,} different labels, and the default model "
                f"takes up to {MAX_SPAN_LABELS}.",
                "Check that the label column holds types, not free text, or use --model vote.",
            )
        return without_its_votes(self._consensus(with_suggester(table)), table, SNAPPED)

    def _consensus(self, table: SpanTable) -> pl.DataFrame:
        snapped = snap(table)
        self.threshold_ = best_threshold(np.zeros(0), self.beta)
        if not len(snapped.flat.owner):
            return _gold_spans(table)
        spans = _with_votes(self._infer(table, snapped.flat), table, snapped)
        consensus = self._decide(spans, table, snapped)
        if not self.tagger:
            return consensus
        tagger = Tagger(seed=self.seed) if self.tagger is True else self.tagger
        return self._decide(with_tagger_opinion(spans, table, consensus, tagger), table, snapped)

    def _infer(self, table: SpanTable, marks: CodedSpans) -> TokenSpans:
        """Run EM until the tokens' states settle."""
        posterior = TokenPosterior(table, marks)
        prior = TextPrior(table.text, self.seed) if table.text.texts else None
        prior_steps = _PRIOR_STEPS[: 1 if table.text.n_tokens > _LARGE else None]
        with notices.progress("Merging spans") as advance:
            for step in range(self.max_iterations):
                if prior and step in prior_steps:
                    posterior.fit_prior(prior)
                change = posterior.step()
                self.iterations_ = step + 1
                advance(1)
                if change < _TOLERANCE and step >= prior_steps[-1]:
                    return posterior.spans()
        self.converged_ = False
        notices.warn(
            f"The span model had not settled after {self.max_iterations} steps. "
            "Its probabilities are rough; more readers or some gold would steady them."
        )
        return posterior.spans()

    def _decide(self, spans: pl.DataFrame, table: SpanTable, snapped: SnappedMarks) -> pl.DataFrame:
        """Choose spans, which overlap only where workers nested them, and put the gold in."""
        listed = TokenSpans(*(spans[name].to_numpy() for name in (*SNAPPED, "probability")))
        self.threshold_ = best_threshold(listed.probability, self.beta)
        nested = spans["nested"].to_numpy()
        chosen = np.zeros(len(nested), dtype=np.bool_)
        for layer in nested, ~nested:
            chosen[layer] = choose_spans(listed.take(layer), self.threshold_)
        spans = with_offsets(spans.with_columns(chosen=chosen), table, snapped)
        parts = spans.filter(~table.has_gold[spans["doc"].to_numpy()]), _gold_spans(table)
        return pl.concat([part.select(*CONSENSUS) for part in parts], how="vertical_relaxed")


def _with_votes(found: TokenSpans, table: SpanTable, snapped: SnappedMarks) -> pl.DataFrame:
    """Average the chain's probabilities with the votes, which alone speak for nested spans."""
    columns = dict(zip((*SNAPPED, "chain"), found, strict=True))
    layers = [table.mark_frame(marks).with_columns(nested=i) for i, marks in enumerate(snapped[:2])]
    votes = pl.concat(layers).group_by(SNAPPED).agg(_VOTES, pl.col("nested").mean() >= 0.5)
    spans = pl.DataFrame(columns).join(votes, SNAPPED, how="full", coalesce=True).sort(SNAPPED)
    spans = spans.fill_null(strategy="zero")
    placed = spans.with_columns(doc=table.text.doc[spans["first"].to_numpy()])
    share = pl.lit(pl.Series(np.divide(*own_votes(table, placed, SNAPPED))))
    blended = (1 - _VOTE_WEIGHT) * pl.col("chain") + _VOTE_WEIGHT * share
    return spans.with_columns(probability=pl.max_horizontal(blended, share * pl.col("nested")))


def _gold_spans(table: SpanTable) -> pl.DataFrame:
    """The gold spans, untouched and certain."""
    votes = table.mark_frame().group_by(SNAPPED).agg(_VOTES)
    gold = pl.DataFrame(table.gold._asdict()).rename({"owner": "doc"}).cast(pl.Int64)
    gold = gold.join(votes, SNAPPED, how="left")
    return gold.with_columns(pl.col("votes").fill_null(0), probability=1.0, chosen=True)
