"""Putting the readers' concepts and relations on a corpus of merged spans."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from crowdtally import notices
from crowdtally.data.concepts import whole_key
from crowdtally.data.documents import Corpus, Reading, Relation, Span
from crowdtally.spans.concepts import MergedMentions, Place, given_concepts, voted_concepts
from crowdtally.spans.relations import RelationVote, trusted_relations

_RESTS_ON = (
    "Concepts and relations are by a plain vote, unless gold gave them. A relation's probability "
    "is the share of its document's readers who gave it, and not a model's."
)


class Linked(NamedTuple):
    """A merged corpus with its concepts and relations.

    Attributes:
        outvoted: How many different relations had too few votes to be in it.
        gold_relations: Whether gold documents have the gold's relations, and not the readers'.
    """

    corpus: Corpus
    outvoted: int
    gold_relations: bool

    def record(self) -> dict[str, Any]:
        """The counts, for JSON. `concepts` counts the spans that have an id."""
        spans = (span for reading in self.corpus.readings for span in reading.spans)
        return {
            "concepts": sum(bool(whole_key(span.concept)) for span in spans),
            "relations": len(self.corpus.relations),
            "outvoted": self.outvoted,
            "rests_on": _RESTS_ON,
        }


@dataclass(frozen=True)
class Linker:
    """Votes on the concepts and relations of `crowd`, by the settings of a `RelationVote`."""

    crowd: Corpus
    k: int | None = None
    ignore_order: bool = False

    def link(self, merged: Corpus, gold: Corpus | None = None) -> Linked:
        """Give merged spans their concepts, and the documents their relations.

        Gold's ids stand, and the readers supply those that it lacks. Gold that has any relations
        settles them in all its documents.
        """
        gold = gold or Corpus()
        readings, gold_spans = self.crowd.readings_by_doc(), {r.doc: r.spans for r in gold.readings}
        given, trusted = relations_by_doc(self._relations()), relations_by_doc(gold.relations)
        vote = RelationVote(self.k, self.ignore_order)
        linked, relations = [], []
        for doc, worker, spans in merged.readings:
            mentions = MergedMentions(spans)
            text = merged.documents[doc].text if doc in merged.documents else ""
            concepts = voted_concepts(mentions, readings[doc], text)
            concepts |= given_concepts(gold_spans.get(doc, ()))
            places = {span[:3]: span._replace(concept=concepts.get(span[:3], "")) for span in spans}
            linked.append(Reading(doc, worker, tuple(places.values())))
            find = partial(_merged_span, mentions, places)
            if gold.relations and doc in gold_spans:
                relations += trusted_relations(trusted.get(doc, ()), find)
            else:
                relations += vote.merge(given.get(doc, ()), len(readings[doc]), find)
        vote.warn()
        named = {**self.crowd.parts, **gold.parts}
        keys = ((r.doc, *span[:2], span.concept) for r in linked for span in r.spans)
        parts = {key: named[key] for key in keys if key in named}
        corpus = replace(merged, readings=tuple(linked), relations=tuple(relations), parts=parts)
        return Linked(corpus, vote.outvoted, bool(gold.relations))

    def _relations(self) -> list[Relation]:
        read = {reading[:2] for reading in self.crowd.readings}
        kept = [each for each in self.crowd.relations if (each.doc, each.worker) in read]
        if count := len(self.crowd.relations) - len(kept):
            notices.warn(f"Relations left out whose worker has no reading: {count:,}.")
        return kept


def is_linked(corpus: Corpus) -> bool:
    """Whether a corpus has any concept id or relation."""
    return bool(corpus.relations) or has_concepts(corpus)


def has_concepts(corpus: Corpus) -> bool:
    """Whether any span has a concept."""
    return any(span.concept for reading in corpus.readings for span in reading.spans)


def relations_by_doc(relations: Iterable[Relation]) -> dict[str, list[Relation]]:
    """The relations of each document that has any."""
    grouped: dict[str, list[Relation]] = {}
    for relation in relations:
        grouped.setdefault(relation.doc, []).append(relation)
    return grouped


def _merged_span(mentions: MergedMentions, spans: Mapping[Place, Span], mark: Span) -> Span | None:
    """The merged span that a relation's mention stands for, even under another label."""
    place = mark[:3] if mark[:3] in spans else mentions.relabelled(mark) or mentions.place_of(mark)
    return spans[place] if place else None
