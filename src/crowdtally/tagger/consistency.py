"""Letting a document's mentions support each other, which a chain cannot do by itself."""

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.chain import TokenSpans
from crowdtally.tagger.abbreviations import ShortFormUses
from crowdtally.tagger.batch import TokenBatch, combine

_REPEAT_WEIGHT = 0.4
_LONG_FORM_WEIGHT = 0.3
_LONGEST_REPEAT = 6
_WORTH_REPEATING = 0.1


def reconcile(
    found: TokenSpans, batch: TokenBatch, uses: ShortFormUses, n_labels: int
) -> TokenSpans:
    """Move each phrase toward its likeliest use in its document, and short forms toward long."""
    if not len(found.start):
        return found
    start, end, phrase = _repeats(found.take(found.probability > _WORTH_REPEATING), batch)
    best = np.zeros((len(start), n_labels))
    np.maximum.at(best, phrase, _look_up(found, start, end, n_labels))
    repeated = _blend(found, start, end, best[phrase], _REPEAT_WEIGHT, batch.n_tokens)

    ending = np.zeros((batch.n_tokens + 1, n_labels))
    np.add.at(ending, (found.end, found.label), found.probability)
    long_forms = ending[uses.long_end]
    return _blend(repeated, uses.start, uses.end, long_forms, _LONG_FORM_WEIGHT, batch.n_tokens)


def _repeats(likely: TokenSpans, batch: TokenBatch) -> tuple[Ints, Ints, Ints]:
    """Every place where a likely span's words recur in its document: start, end, which phrase."""
    starts, ends, phrases = [], [], []
    words = combine(batch.doc, batch.traits["lower"])
    for length, start, keys in batch.phrases(words, _LONGEST_REPEAT):
        own = likely.start[likely.end - likely.start == length]
        same = np.isin(keys, keys[np.searchsorted(start, own)])
        starts.append(start[same])
        ends.append(start[same] + length)
        phrases.append(keys[same])
    phrase = np.unique(np.concatenate(phrases), return_inverse=True)[1]
    return np.concatenate(starts), np.concatenate(ends), phrase


def _look_up(found: TokenSpans, start: Ints, end: Ints, n_labels: int) -> Floats:
    """The probability of each stretch under each label, with shape (stretches, labels)."""
    places, place = np.unique(
        np.concatenate([start << 32 | end, found.start << 32 | found.end]), return_inverse=True
    )
    table = np.zeros((len(places), n_labels))
    table[place[len(start) :], found.label] = found.probability
    return table[place[: len(start)]]


def _blend(
    found: TokenSpans, start: Ints, end: Ints, toward: Floats, weight: float, n_tokens: int
) -> TokenSpans:
    """Move stretches `weight` of the way to new probabilities, in the room that rivals leave."""
    n_labels = toward.shape[1]
    now = _look_up(found, start, end, n_labels)
    opened = np.bincount(found.start, found.probability, n_tokens + 1)
    covered = np.cumsum(opened - np.bincount(found.end, found.probability, n_tokens + 1))
    crowded = covered[start]
    for step in range(1, (end - start).max(initial=0)):
        crowded = np.maximum(crowded, covered[np.minimum(start + step, end - 1)])
    room = np.clip(1 - crowded + now.sum(axis=1), 0, 1) / np.maximum(1, toward.sum(axis=1))
    change = weight * (toward * room[:, None] - now)

    stretch, label = np.nonzero(change)
    changes = TokenSpans(start[stretch], end[stretch], label, change[stretch, label])
    *columns, parts = (np.concatenate(pair) for pair in zip(found, changes, strict=True))
    order = np.lexsort(columns[::-1])
    spans = np.stack(columns)[:, order]
    firsts = np.flatnonzero(np.diff(spans, prepend=-1).any(axis=0))
    start, end, label = spans[:, firsts]
    return TokenSpans(start, end, label, np.add.reduceat(parts[order], firsts).clip(0, 1))
