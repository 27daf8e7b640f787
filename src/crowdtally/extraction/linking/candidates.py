"""The concepts that each mention most likely names."""

from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz, process

from crowdtally.data.concepts import concept_ids
from crowdtally.data.documents import Corpus, Document
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.extraction.linking.mentions import DistinctMention


def find_candidates(
    mentions: Sequence[DistinctMention],
    documents: Mapping[str, Document],
    vocabulary: Vocabulary,
    known: Corpus | None,
    count: int,
) -> list[list[str]]:
    """Return up to `count` concepts for each mention, best first."""
    pairs = {(name.lower(), each) for each in vocabulary for name in vocabulary.names(each)}
    for reading in known.readings if known else ():
        for span in reading.spans:
            text = known.documents[reading.doc].text[span.start : span.end] if known else ""
            pairs |= {
                (text.lower(), c) for i in concept_ids(span.concept) if (c := vocabulary.find(i))
            }
    names, concepts = zip(*sorted(pairs), strict=True)
    found = (
        process.extract(m.name.lower(), names, scorer=fuzz.ratio, limit=4 * count) for m in mentions
    )
    return [list(dict.fromkeys(concepts[hit[2]] for hit in hits))[:count] for hits in found]
