"""Simulated workers who start from a program's suggestions, and check only some of them."""

from collections.abc import Sequence
from random import Random

from crowdtally.data.documents import Span


def corrected(
    own: Sequence[Span], shown: Sequence[Span], keeping: float, skipping: float, random: Random
) -> tuple[Span, ...]:
    """What is left of some suggestions by a worker who would mark `own` unaided.

    Args:
        keeping: The chance that they leave a suggested span as it is, unchecked.
        skipping: The chance that they overlook a span of their own where none is suggested.
    """
    kept = [span for span in shown if random.random() < keeping]
    made = [
        span
        for span in own
        if not _touches(span, kept) and (_touches(span, shown) or random.random() >= skipping)
    ]
    return tuple(sorted(Span(*span[:3]) for span in kept + made))


def _touches(span: Span, others: Sequence[Span]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)
