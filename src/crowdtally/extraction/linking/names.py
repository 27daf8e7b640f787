"""Every name that a concept goes by: in the vocabulary, and in a corpus whose links are known."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from crowdtally import notices
from crowdtally.data.concepts import concept_ids
from crowdtally.data.documents import Corpus
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.extraction.linking.mentions import distinct_mentions
from crowdtally.maths.arrays import Bools, Ints


class Names(NamedTuple):
    """Names, with the concepts and names in use first. Each array has shape (names,).

    Attributes:
        texts: The names.
        concepts: Each name's concept, as its place among the vocabulary's ids.
        listed: Whether the vocabulary has the name.
        uses: How many known documents use the name for its concept.
        concept_used: Whether any mentions its concept, by whatever name.
    """

    texts: list[str]
    concepts: Ints
    listed: Bools
    uses: Ints
    concept_used: Bools


def all_names(vocabulary: Vocabulary, known: Corpus | None) -> Names:
    """List the names in an order that does not depend on that of any file's rows."""
    said, mentioned = _known_uses(known or Corpus(), vocabulary)
    unused: dict[str, int] = {}
    texts: list[str] = []
    rows: list[tuple[int, bool, int, bool]] = []
    for number, concept in sorted(enumerate(vocabulary), key=lambda pair: pair[1] not in mentioned):
        listed, uses = set(vocabulary.names(concept)), said.get(concept, unused)
        for name in sorted(listed.union(uses), key=lambda name: (-uses.get(name, 0), name)):
            texts.append(name)
            rows.append((number, name in listed, uses.get(name, 0), concept in mentioned))
    concepts, is_listed, name_uses, used = np.array(rows, np.int32).reshape(-1, 4).T
    return Names(texts, concepts, is_listed > 0, name_uses, used > 0)


def _known_uses(known: Corpus, vocabulary: Vocabulary) -> tuple[dict[str, Counter[str]], set[str]]:
    """For each concept, how many documents use each name for it; and the concepts mentioned."""
    said: dict[str, Counter[str]] = {}
    mentioned: set[str] = set()
    missing: set[str] = set()
    for doc, readings in known.readings_by_doc().items():
        spans = [span for reading in readings for span in reading.spans]
        found = {id_: vocabulary.find(id_) for span in spans for id_ in concept_ids(span.concept)}
        missing.update(id_ for id_, concept in found.items() if concept is None)
        mentioned.update(filter(None, found.values()))
        if (document := known.documents.get(doc)) is None:
            continue
        pairs = {
            (concept, name.lower())
            for mention in distinct_mentions(document, spans)
            for span in mention.spans
            if len(ids := concept_ids(span.concept)) == 1 and (concept := found[ids[0]])
            for name in (mention.name, document.text[span.start : span.end])
        }
        for concept, name in pairs:
            said.setdefault(concept, Counter())[name] += 1
    if missing:
        notices.warn(
            f"Ids in the known corpus that are not in the vocabulary: {len(missing):,}, such as "
            f"{min(missing)[:60]!r}. Nothing was learned from their mentions."
        )
    return said, mentioned
