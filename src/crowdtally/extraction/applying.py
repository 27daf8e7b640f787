"""Writing an ask's merged answers into its corpus."""

from collections.abc import Mapping
from dataclasses import replace

from crowdtally.data.classes import class_key
from crowdtally.data.concepts import concept_ids, concept_key, concept_pairs
from crowdtally.data.documents import Corpus, Relation, Span
from crowdtally.data.ticks import NONE_OF_THESE
from crowdtally.errors import InputError
from crowdtally.extraction.answers import Answer, Results, read_answers
from crowdtally.extraction.asked import Asked
from crowdtally.extraction.folder import CORPUS_FILE, Record, open_folder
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
    labels = set(map(class_key, record.labels))
    by_place = {
        (record.mentions[item].doc, *place): answer
        for item, answer in answers.items()
        if record.gold.get(item) != NONE_OF_THESE  # A trusted id that was not on offer stays.
        for place in record.mentions[item].spans
    }

    def linked(doc: str, span: Span) -> Span:
        answer = by_place.get((doc, span.start, span.end))
        return _linked(span, answer) if answer and class_key(span.label) in labels else span

    def moved(relation: Relation) -> Relation:
        first, second = (
            linked(relation.doc, side) if isinstance(side, Span) else side
            for side in (relation.first, relation.second)
        )
        return relation._replace(first=first, second=second)

    readings = tuple(
        each._replace(spans=tuple(dict.fromkeys(linked(each.doc, span) for span in each.spans)))
        for each in corpus.readings
    )
    return replace(corpus, readings=readings, relations=tuple(map(moved, corpus.relations)))


def _linked(span: Span, answer: Answer) -> Span:
    """Workers pick one concept, so a composite id stays whole if they picked a part of it."""
    ids = [concept_key(id) for id in concept_ids(span.concept)]
    if answer.label == NONE_OF_THESE:
        return span._replace(concept="") if ids else span
    concept = span.concept if concept_key(answer.label) in ids else answer.label
    return span._replace(concept=concept, probability=_rounded(answer.probability))


def _with_relations(corpus: Corpus, record: Record, answers: Mapping[str, Answer]) -> Corpus:
    readers = {reading.doc: reading.worker for reading in corpus.readings}
    holds, new = {}, []
    for item, pair in record.pairs.items():
        if (answer := answers.get(item)) is None:
            continue
        keys = concept_key(pair.first), concept_key(pair.second)
        for order in (keys, keys[::-1])[: 1 + record.either_way]:
            holds[pair.doc, order] = answer.label == record.question.positive
        if holds[pair.doc, keys]:
            sides, chance = (pair.first, pair.second), _rounded(answer.probability)
            new.append(Relation(pair.doc, record.relation, *sides, chance, readers[pair.doc]))

    def stays(relation: Relation) -> bool:
        """One between mentions says more than the crowd's, and stays unless they denied it."""
        verdicts = [holds.get((relation.doc, keys)) for keys in concept_pairs(relation)]
        if class_key(relation.label) != class_key(record.relation) or not verdicts:
            return True
        return None in verdicts or (isinstance(relation.first, Span) and any(verdicts))

    return replace(corpus, relations=(*filter(stays, corpus.relations), *new))


def _rounded(probability: float | None) -> float | None:
    """A model's probability is never rounded up to certainty."""
    if probability is None or probability == 1:
        return probability
    return min(round(probability, _DIGITS), 1 - 10**-_DIGITS)
