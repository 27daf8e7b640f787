"""Suggestions for hidden gold, which must neither stand out by having none nor give its answer."""

from collections import Counter
from collections.abc import Collection, Sequence

from crowdtally import notices
from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.spans.scoring import match_spans, total
from crowdtally.spans.task.corpora import as_spans
from crowdtally.tagger.batch import TokenBatch
from crowdtally.tagger.dictionary import Dictionary

_TOO_GOOD = 0.95
"""The F against gold from which a tagger is taken to have learned from that gold."""
_FEWEST_SPANS = 20
_MOST_EXAMPLES = 2000


def disguised_gold(items: Sequence[Item], changed: Collection[str]) -> Known:
    """Stand-ins for the gold items that lack suggestions, or whose new ones copy their answers.

    They mark the phrases that are suggested in ordinary items, and owe nothing to any gold.
    """
    gold = [item for item in items if item.role == "gold"]
    examples = [item for item in items if item.role == "regular" and item.suggested is not None]
    lacking = [item for item in gold if item.suggested is None and examples]
    fresh = [item for item in gold if item.suggested is not None and item.name in changed]
    counts = total(
        match_spans(as_spans(item.suggested), as_spans(item.gold)).counts for item in fresh
    )
    leaking = fresh if counts.right >= _FEWEST_SPANS and counts.f >= _TOO_GOOD else []
    instead = "They get the phrases that are suggested in ordinary items"
    if lacking:
        notices.warn(
            f"Gold items with no suggestions: {len(lacking):,}. {instead}, so that they do not "
            "stand out. Better, tag them too and add those suggestions."
        )
    if leaking:
        notices.warn(
            f"The suggestions for {len(leaking):,} gold items give their answers away, with an F "
            f"of {counts.f:.2f}. {instead} instead. Better, use a tagger that never saw them."
        )
    found = _stand_ins(lacking + leaking, examples[-_MOST_EXAMPLES:])
    return {item.name: answer for item, answer in zip(lacking + leaking, found, strict=True)}


def _stand_ins(wanted: Sequence[Item], examples: Sequence[Item]) -> list[StoredAnswer | None]:
    """Look up the phrases that were suggested in at least half of the places where they stand."""
    if not (wanted and examples):
        return [None] * len(wanted)
    terms = {(item.text[a:b], label) for item in examples for a, b, label in item.suggested or ()}
    lead: Counter[str] = Counter()
    for item, found in zip(examples, _looked_up(terms, examples), strict=True):
        for span in found:
            is_suggested = span in (item.suggested or ())
            lead[item.text[span[0] : span[1]].casefold()] += 1 if is_suggested else -1
    return _looked_up({term for term in terms if lead[term[0].casefold()] >= 0}, wanted)


def _looked_up(terms: set[tuple[str, str]], items: Sequence[Item]) -> list[StoredAnswer]:
    found: list[StoredAnswer] = [[] for _ in items]
    if len((dictionary := Dictionary.of(terms)).keys):
        labels = sorted({label for _, label in terms})
        batch = TokenBatch.read([item.text for item in items])
        first, after, label, _ = dictionary.look_up(batch)
        columns = batch.doc[first], *batch.offsets(first, after), label
        for doc, start, end, code in zip(*(column.tolist() for column in columns), strict=True):
            found[doc].append([start, end, labels[code]])
    return found
