"""Simulated workers who mark spans, given the true ones.

Workers miss mentions, slip at their edges, swap labels and mark things that are no mention.
Much of this is shared, as in real crowds: some mentions are hard for everyone, some have a rival
boundary that attracts many, and some phrases tempt wherever they stand. More readers therefore
help less and less. The constants are set so that a crowd with a mean F of 0.76 gives about
the curves that Good et al. report.
"""

import hashlib
import math
import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from crowdtally.data.documents import Corpus, Reading, Span
from crowdtally.data.tokens import tokenize
from crowdtally.errors import InputError
from crowdtally.maths.arrays import Floats

PAPER_MEAN_F = 0.76

_LOG_ODDS = {"miss": (-2.9, 1.7), "rival": (-3.3, 2.7), "swap": (-4.5, 2.0), "decoy": (-2.8, 2.0)}
"""The mean and the spread of each shared mistake's log odds, for a worker of zero skill."""
_SLIP = -3.4
_STRAY = -3.0
_DECOYS_PER_MENTION = 0.6
_SKILL_SPREAD = 0.55
_EAGERNESS_SPREAD = 0.4
_CALIBRATION_DOCUMENTS = 300


class _Pitfalls(NamedTuple):
    """One document's true mentions, and the mistakes that it invites from all its readers.

    Attributes:
        logits: The log odds of a miss, the rival and a swap, with shape (3, mentions).
        decoy_logits: The log odds of marking each decoy, with shape (decoys,).
    """

    words: list[tuple[int, int]]
    mentions: list[Span]
    rivals: list[Span]
    swaps: list[str]
    logits: Floats
    decoys: list[Span]
    decoy_logits: Floats


class SpanCrowd:
    """A crowd of any size. A worker's marks depend only on the seed, their name and the document.

    Args:
        truth: Documents with their true spans.
        mean_f: The strict F that workers other than guessers reach on average.
        seed: Picks the crowd.
    """

    def __init__(self, truth: Corpus, *, mean_f: float = PAPER_MEAN_F, seed: int = 0) -> None:
        if not 0.2 <= mean_f <= 0.99:
            raise InputError(f"Cannot simulate a mean F of {mean_f}.", "Give 0.2 to 0.99.")
        self._seed = seed
        self._documents = truth.documents
        self._truth = {reading.doc: reading.spans for reading in truth.readings}
        spans = [span for spans in self._truth.values() for span in spans]
        self._labels = sorted({span.label for span in spans})
        n_characters = sum(len(self._documents[doc].text) for doc in self._truth)
        self._density = len(spans) / max(n_characters, 1)
        self._pitfalls = cache(self._find_pitfalls)
        self._mean_skill = self._calibrate(mean_f) if spans else 0.0

    def mark(self, worker: str, doc: str, *, guesser: bool = False) -> tuple[Span, ...]:
        """Return a worker's marks, in order, on whole tokens and never overlapping."""
        own = self._pitfalls(doc)
        rng = random.Random(f"{self._seed}/{worker}/{doc}")
        n_mentions = len(own.mentions)
        if guesser:
            return _apart(self._strays(own, rng.randint(1, n_mentions + 2), rng))
        skill = self._mean_skill + _SKILL_SPREAD * self._normal("skill", worker)
        eagerness = _EAGERNESS_SPREAD * self._normal("eagerness", worker)
        chances = expit(own.logits - skill - [[eagerness], [0], [0]]).T.tolist()
        slip, stray = expit([_SLIP - skill, _STRAY - skill + eagerness])
        marks = []
        for index, (miss, rival, swap) in enumerate(chances):
            if rng.random() >= miss:
                mark = (own.rivals if rng.random() < rival else own.mentions)[index]
                mark = _shifted(mark, own.words, rng) if rng.random() < slip else mark
                label = own.swaps[index] if rng.random() < swap else mark.label
                marks.append(mark._replace(label=label))
        tempted = zip(own.decoys, expit(own.decoy_logits - skill + eagerness), strict=True)
        marks += [decoy for decoy, chance in tempted if rng.random() < chance]
        n_strays = sum(rng.random() < stray for _ in range(n_mentions))
        return _apart(marks + self._strays(own, n_strays, rng))

    def _find_pitfalls(self, doc: str) -> _Pitfalls:
        text = self._documents[doc].text
        words = [(start, end) for start, end in tokenize(text).tolist() if text[start].isalnum()]
        mentions = list(_apart([Span(*span[:3]) for span in self._truth.get(doc, ())]))
        rivals, swaps = [], []
        for mention in mentions:
            rng = random.Random(f"{self._seed}/{text[mention.start : mention.end].casefold()}")
            rivals.append(_shifted(mention, words, rng))
            others = [label for label in self._labels if label != mention.label]
            swaps.append(rng.choice(others or self._labels))
        logits = np.array([self._logits(doc, mentions, kind) for kind in ("miss", "rival", "swap")])
        if len(self._labels) == 1:
            logits[2] = -np.inf
        decoys = self._decoys(doc, words, mentions)
        decoy_logits = self._logits(doc, decoys, "decoy")
        return _Pitfalls(words, mentions, rivals, swaps, logits, decoys, decoy_logits)

    def _decoys(self, doc: str, words: list[tuple[int, int]], mentions: list[Span]) -> list[Span]:
        """Pick tempting phrases by their first word, so that they recur across documents."""
        text = self._documents[doc].text
        n_decoys = round(_DECOYS_PER_MENTION * (len(mentions) + self._density * len(text)) / 2)
        ranked = []
        for index, (start, end) in enumerate(words):
            word = text[start:end].casefold()
            if len(word) > 4 or not word.isascii():
                rank = self._uniform("rank", word)
                end = words[min(index + int(rank * 1e6) % 2, len(words) - 1)][1]
                label = self._labels[int(rank * 1e9) % len(self._labels)] if self._labels else ""
                ranked.append((rank, Span(start, end, label)))
        candidates = [span for _, span in sorted(ranked)]
        free = set(_apart(mentions + candidates)) - set(mentions)
        return [span for span in candidates if span in free][:n_decoys]

    def _logits(self, doc: str, spans: list[Span], mistake: str) -> Floats:
        """Half of a mistake's variance belongs to the phrase, and half to this occurrence."""
        text = self._documents[doc].text
        mean, spread = _LOG_ODDS[mistake]
        draws = [
            self._normal(mistake, text[start:end].casefold()) + self._normal(mistake, doc, start)
            for start, end, *_ in spans
        ]
        return mean + spread * math.sqrt(0.5) * np.array(draws, dtype=np.float64)

    def _strays(self, own: _Pitfalls, count: int, rng: random.Random) -> list[Span]:
        strays = []
        for _ in range(count if own.words and self._labels else 0):
            first = rng.randrange(len(own.words))
            last = min(first + rng.randrange(3), len(own.words) - 1)
            strays.append(Span(own.words[first][0], own.words[last][1], rng.choice(self._labels)))
        return strays

    def _calibrate(self, mean_f: float) -> float:
        """Find the mean skill at which the expected F of a random worker is `mean_f`."""
        docs = sorted(doc for doc, spans in self._truth.items() if spans)
        sample = [self._pitfalls(doc) for doc in docs[:: -(-len(docs) // _CALIBRATION_DOCUMENTS)]]
        logits = np.concatenate([own.logits for own in sample], axis=1)
        decoy_logits = np.concatenate([own.decoy_logits for own in sample])
        n_mentions = logits.shape[1]
        spread = _SKILL_SPREAD * ndtri((np.arange(15) + 0.5) / 15)

        def expected_f(skill: float) -> float:
            kept = expit(skill - logits)
            right = kept.prod(axis=0).sum() * expit(skill - _SLIP)
            extra = expit(decoy_logits - skill).sum() + n_mentions * expit(_STRAY - skill)
            return float(2 * right / (n_mentions + kept[0].sum() + extra))

        return float(brentq(lambda s: np.mean([*map(expected_f, s + spread)]) - mean_f, -20, 20))

    def _uniform(self, *key: object) -> float:
        digest = hashlib.blake2b(ascii((self._seed, key)).encode(), digest_size=6).digest()
        return (int.from_bytes(digest) + 0.5) / 2**48

    def _normal(self, *key: object) -> float:
        return float(ndtri(self._uniform(*key)))


def simulate_spans(
    truth: Corpus,
    *,
    n_workers: int = 30,
    readers: int = 5,
    guessers: int = 0,
    mean_f: float = PAPER_MEAN_F,
    seed: int = 0,
) -> Corpus:
    """Have `readers` of `n_workers` simulated workers read each document of `truth`.

    Work is shared unevenly, as in real crowds. `guessers` of the workers mark words at random,
    and their names begin with `guesser`.
    """
    if not (0 < readers <= n_workers and 0 <= guessers <= n_workers):
        raise InputError(
            f"{n_workers} workers cannot supply {readers} readers and {guessers} guessers.",
            "Ask for at least one reader, and for enough workers.",
        )
    crowd, rng = SpanCrowd(truth, mean_f=mean_f, seed=seed), np.random.default_rng(seed)
    names = [f"{'guesser' if i < guessers else 'worker'}-{i + 1:03}" for i in range(n_workers)]
    activity = rng.lognormal(sigma=1.0, size=n_workers)
    readings = [
        Reading(doc, names[i], crowd.mark(names[i], doc, guesser=i < guessers))
        for doc in sorted({reading.doc for reading in truth.readings})
        for i in rng.choice(n_workers, readers, replace=False, p=activity / activity.sum())
    ]
    return Corpus(truth.documents, tuple(readings))


def _shifted(span: Span, words: list[tuple[int, int]], rng: random.Random) -> Span:
    """Move one edge of a span by a word. Most slips are at the front, where modifiers stand."""
    inside = [word for word in words if span.start <= word[0] and word[1] <= span.end]
    before = [start for start, _ in words if start < span.start][-1:]
    after = [end for _, end in words if end > span.end][:1]
    starts = before + [start for start, _ in inside[1:2]] * 2
    ends = after + [end for _, end in inside[-2:-1]]
    options = [span._replace(start=start) for start in starts] * 2
    options += [span._replace(end=end) for end in ends]
    return rng.choice(options or [span])


def _apart(spans: Sequence[Span]) -> tuple[Span, ...]:
    """Drop each span that overlaps one before it in the list, and put the rest in order."""
    kept, covered = [], set[int]()
    for span in spans:
        if covered.isdisjoint(range(span.start, span.end)):
            kept.append(span)
            covered.update(range(span.start, span.end))
    return tuple(sorted(kept))
