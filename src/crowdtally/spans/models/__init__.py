"""Estimators that merge a crowd's spans, one a file."""

from crowdtally.spans.models.base import SpanModel
from crowdtally.spans.models.sequence import SequenceModel
from crowdtally.spans.models.vote import SpanVote

__all__ = ["SequenceModel", "SpanModel", "SpanVote"]
