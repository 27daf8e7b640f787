"""Writing an ask's merged answers into its corpus."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from crowdtally import notices
from crowdtally.campaign.folder import CORPUS_FILE
from crowdtally.data.classes import class_key
from crowdtally.data.concepts import concept_ids, concept_key, concept_pairs
from crowdtally.data.documents import Corpus, Relation, Span, map_mentions
from crowdtally.data.ticks import NONE_OF_THESE
from crowdtally.errors import InputError
from crowdtally.extraction.answers import Answer, Results, read_answers
from crowdtally.extraction.asked import Asked
from crowdtally.extraction.folder import Record, open_folder
from crowdtally.files import StrPath, source_of

_DIGITS = 4


def apply_answers(
    asked: Asked | StrPath, results: Results, *, ignore_others: bool = False
) -> Corpus:
    """Return an ask's corpus with the merged links or relations in it, as `crowdtally apply` does.

    Each has the probability that the merge gave it. Whatever was not asked about stays as it was.

    Args:
        asked: What `ask_concepts` or `ask_relations` returned, or its folder.
        results: What `aggregate_labels` returned, its folder, or a table of `item` and `label`.
        ignore_others: Leave out answers to other asks, and do not refuse them.
    """
    record, corpus = (
        (asked.record, asked.corpus) if isinstance(asked, Asked) else open_folder(asked)
    )
    _check_corpus(record, corpus, source_of(asked, "asked"))
    answers = read_answers(record, results, ignore_others=ignore_others)
    return (_with_links if record.mentions else _with_relations)(corpus, record, answers)


def _check_corpus(record: Record, corpus: Corpus, source: StrPath) -> None:
    places = {(doc, *span[:2]) for doc, _, spans in corpus.readings for span in spans}
    asked = {(each.doc, *span) for each in record.mentions.values() for span in each.spans}
    docs = {each.doc for each in record.pairs.values()} - corpus.documents.keys()
    if lost := docs | {doc for doc, _, _ in asked - places}:
        problem = f"Document {min(lost)} in {CORPUS_FILE} is not as it was when it was asked about."
        raise InputError(problem, "Put back the file that `ask` wrote.", source=source)


def _with_links(corpus: Corpus, record: Record, answers: Mapping[str, Answer]) -> Corpus:
    by_place: dict[tuple[str, int, int, str], Answer] = {}
    for item, answer in answers.items():
        question = record.mentions[item]
        if answer.label == NONE_OF_THESE and item in record.unoffered:
            answer = Answer(record.unoffered[item], 1.0)
        by_place |= {
            (question.doc, *at, class_key(question.label)): answer for at in question.spans
        }

    def linked(doc: str, span: Span) -> Span:
        answer = by_place.get((doc, span.start, span.end, class_key(span.label)))
        return _linked(span, answer, record.spellings) if answer else span

    readings = tuple(
        each._replace(spans=tuple(dict.fromkeys(linked(each.doc, span) for span in each.spans)))
        for each in corpus.readings
    )
    before = [
        (doc, s) for doc, _, spans in corpus.readings for s in spans if concept_ids(s.concept)
    ]
    now = [id for doc, span in before if (id := linked(doc, span).concept) != span.concept]
    if now:
        notices.warn(
            f"Mentions that had an id in the corpus, and now have another: "
            f"{sum(map(bool, now)):,}; or none, as workers chose no candidate: {now.count(''):,}."
        )
    relations = (map_mentions(each, partial(linked, each.doc)) for each in corpus.relations)
    return replace(corpus, readings=readings, relations=tuple(relations))


def _linked(span: Span, answer: Answer, spellings: Mapping[str, str]) -> Span:
    """An id that workers confirm stays as it is spelled, and whole if they picked a part of it."""
    ids = [spellings.get(id, id) for id in concept_ids(span.concept)]
    if answer.label == NONE_OF_THESE:
        return span._replace(concept="") if ids else span
    concept = span.concept if answer.label in ids else answer.label
    return span._replace(concept=concept, probability=_rounded(answer.probability))


def _with_relations(corpus: Corpus, record: Record, answers: Mapping[str, Answer]) -> Corpus:
    """A relation that workers confirm keeps its sides, order and novelty. One they deny goes."""
    items: dict[tuple[str, tuple[str, str]], str] = {}
    for item in answers:
        pair = record.pairs[item]
        keys = concept_key(pair.first), concept_key(pair.second)
        items |= {(pair.doc, order): item for order in (keys, keys[::-1])[: 1 + record.either_way]}
    holding = {
        item: _rounded(probability)
        for item, (label, probability) in answers.items()
        if label == record.question.positive
    }
    relations, confirmed = [], set()
    for relation in corpus.relations:
        own = [items.get((relation.doc, keys), "") for keys in concept_pairs(relation)]
        if class_key(relation.label) != class_key(record.relation) or not (own and all(own)):
            relations.append(relation)
        elif true := [item for item in own if item in holding]:
            relations.append(relation._replace(probability=holding[true[0]]))
            confirmed.update(true)
    readers = {reading.doc: reading.worker for reading in corpus.readings}
    relations += [
        Relation(
            pair.doc, record.relation, pair.first, pair.second, holding[item], readers[pair.doc]
        )
        for item, pair in record.pairs.items()
        if item in holding and item not in confirmed
    ]
    return replace(corpus, relations=tuple(relations))


def _rounded(probability: float | None) -> float | None:
    """A model's probability is never rounded up to certainty."""
    if probability is None or probability == 1:
        return probability
    return min(round(probability, _DIGITS), 1 - 10**-_DIGITS)
