"""The concepts that each mention most likely names."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, islice

import numpy as np

from crowdtally import notices
from crowdtally.data.documents import Corpus, Document
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.extraction.linking.matching import NAMES_EACH, Matcher
from crowdtally.extraction.linking.mentions import DistinctMention
from crowdtally.extraction.linking.names import Names, all_names
from crowdtally.extraction.linking.wordings import other_wordings
from crowdtally.maths.sparse_search import NONE
from crowdtally.maths.threads import in_threads

WEIGHTS = {
    "text_covered": 1.7,
    "name_covered": 5.3,
    "both_covered": 4.3,
    "trigrams": 2.4,
    "same": 1.2,
    "as_written": 0.5,
    "same_uses": 1.0,
    "unlisted": -1.3,
    "concept_used": 1.2,
}
"""What each sort of evidence adds to the log odds that a name gives a text's concept."""

NAMES_COMPARED = 100
_OTHER_WORDING = -4.0
_IN_DOCUMENT = 2.0
_NO_CONCEPT = 8.0  # The score at which a concept is as likely as none of those found.
_SPARE = 15  # Concepts kept beyond those asked for, which the document may yet bring forward.
_BATCH = 2_000

_Scores = dict[int, float]  # By the concept's place in the vocabulary.


def find_candidates(
    mentions: Sequence[DistinctMention],
    documents: Mapping[str, Document],
    vocabulary: Vocabulary,
    known: Corpus | None,
    count: int,
) -> list[list[str]]:
    """Return up to `count` concepts for each mention, best first.

    Args:
        mentions: What to link. Any concepts that their spans have are not looked at.
        documents: The documents that they are in.
        vocabulary: The concepts to choose from.
        known: Spans with trusted concepts, which give further names and the usual concepts.
        count: The most candidates for a mention. One that is like no name gets none.
    """
    names = all_names(vocabulary, known)
    by_doc: dict[str, list[int]] = {}
    for place, mention in enumerate(mentions):
        by_doc.setdefault(mention.doc, []).append(place)
    others: dict[int, list[str]] = {}
    for doc, places in by_doc.items():
        wordings = other_wordings([mentions[place] for place in places], documents[doc].text)
        others.update(zip(places, wordings, strict=True))
    texts = sorted({mention.name for mention in mentions}.union(*others.values()))
    scored = dict(zip(texts, _score_texts(names, texts, count + _SPARE), strict=True))
    ids = list(vocabulary)
    candidates: list[list[str]] = [[] for _ in mentions]
    for places in by_doc.values():
        own = [_best_wording(scored, mentions[place].name, others[place]) for place in places]
        for place, ranked in zip(places, _rank_together(own), strict=True):
            candidates[place] = [ids[concept] for concept in ranked[:count]]
    return candidates


def _score_texts(names: Names, texts: list[str], count: int) -> list[_Scores]:
    """Score the `count` best concepts for each text."""
    if not texts or not names.texts:
        return [{} for _ in texts]
    with notices.progress("Indexing the vocabulary"):
        matcher = Matcher(names, texts)
    batches = [slice(start, start + _BATCH) for start in range(0, len(texts), _BATCH)]
    scored: list[_Scores] = []
    with notices.progress("Finding candidates", len(texts)) as advance:
        for batch in in_threads(partial(_score_batch, matcher, count), batches):
            scored += batch
            advance(len(batch))
    return scored


def _score_batch(matcher: Matcher, count: int, batch: slice) -> list[_Scores]:
    """A concept has the score of its best name."""
    rows, evidence = matcher.match(batch, max(NAMES_COMPARED, NAMES_EACH * count))
    scores = np.sum([weight * evidence[name] for name, weight in WEIGHTS.items()], axis=0)
    concepts = np.where(rows == NONE, NONE, matcher.names.concepts[rows])
    order = np.lexsort((concepts, -scores))
    concepts, scores = (np.take_along_axis(a, order, axis=1).tolist() for a in (concepts, scores))
    found = []
    for ranked, values in zip(concepts, scores, strict=True):
        best = dict(zip(reversed(ranked), reversed(values), strict=True))
        distinct = (concept for concept in dict.fromkeys(ranked) if concept != NONE)
        found.append({concept: best[concept] for concept in islice(distinct, count)})
    return found


def _best_wording(scored: Mapping[str, _Scores], name: str, others: list[str]) -> _Scores:
    best = dict(scored[name])
    for concept, score in chain.from_iterable(scored[other].items() for other in others):
        best[concept] = max(best.get(concept, -math.inf), score + _OTHER_WORDING)
    return best


def _rank_together(mentions: list[_Scores]) -> list[list[int]]:
    """Rank the concepts of one document's mentions, favouring those that it surely names."""
    chances: dict[int, float] = {}
    for scores in filter(None, mentions):
        best = _ranked(scores)[0]
        chance = math.exp(scores[best]) / math.fsum(map(math.exp, [_NO_CONCEPT, *scores.values()]))
        chances[best] = max(chance, chances.get(best, 0))
    return [
        _ranked({each: score + _IN_DOCUMENT * chances.get(each, 0) for each, score in own.items()})
        for own in mentions
    ]


def _ranked(scores: _Scores) -> list[int]:
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)
