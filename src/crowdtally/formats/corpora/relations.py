"""Keeping each relation with the spans of its reading, as a corpus is read and written."""

from collections.abc import Mapping
from functools import cache, partial

from crowdtally.data.documents import NOBODY, Corpus, Relation, Span, map_mentions
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.base import RawRelation, RawSpan, Record, is_probability, noting
from crowdtally.formats.corpora.sides import BadRelation, MentionIndex, missing_mention
from crowdtally.formats.oddities import WarningCounts

DEFAULT_RELATION = "Relation"
"""The label of a relation that its file left without one."""

WITH_MENTION = "Relations left out with their mention"

Placed = Mapping[tuple[str, RawSpan], Span | None]
"""The span that each worker's mark became, or None if it was left out."""


def placed_relations(
    record: Record,
    placed: Placed,
    labels: Mapping[str, str],
    faults: list[InputError],
    warnings: WarningCounts,
) -> list[Relation]:
    """A record's relations, each once, between the spans that its marks became."""
    kept: dict[tuple[object, ...], Relation] = {}
    for raw in record.relations:
        if not (label := labels[raw.label]):
            warnings.add("Relations left out by --recode")
            continue
        with noting(faults):
            first, second = _sides(raw, placed, raw.source or record.source or warnings.source)
            if first is None or second is None:
                warnings.add(WITH_MENTION)
                continue
            key = raw.worker, label, first, second
            warnings.add("Repeated relations counted once", count=key in kept)
            chance = float(raw.probability) if raw.probability else None
            kept[key] = Relation(record.doc, label, first, second, chance, raw.worker, raw.novelty)
    return list(kept.values())


def _sides(raw: RawRelation, placed: Placed, source: StrPath) -> list[Span | str | None]:
    if raw.probability and not is_probability(raw.probability):
        problem = f"The probability {raw.probability[:40]!r} is not a number from 0 to 1."
        raise BadRelation(problem, "Mend it, or leave it empty.", source=source, line=raw.line)
    sides = raw.first, raw.second
    for side in sides:
        if not side:
            remedy = "Give two concept ids, or two mentions."
            raise BadRelation("This relation lacks a side.", remedy, source=source, line=raw.line)
        if isinstance(side, RawSpan) and (raw.worker, side) not in placed:
            whose = f"worker {raw.worker}'s" if raw.worker else "its own"
            name = f"from {side.start} to {side.end} in {whose} reading"
            raise missing_mention(name, source, raw.line)
    return [side if isinstance(side, str) else placed[raw.worker, side] for side in sides]


def relations_to_write(corpus: Corpus, path: StrPath) -> dict[str, list[Relation]]:
    """Each document's relations. One that could not be read back is an error."""
    if not corpus.relations:
        return {}
    readings = {(doc, worker): spans for doc, worker, spans in corpus.readings}
    docs = {*corpus.documents, *(doc for doc, _ in readings)}
    index = cache(lambda key: MentionIndex(readings.get(key, ())))

    def find(key: tuple[str, str], side: Span) -> Span:
        return index(key).find(side, path)

    grouped: dict[str, list[Relation]] = {}
    for relation in corpus.relations:
        doc, worker = key = relation.doc, relation.worker
        if doc not in docs or (worker != NOBODY and key not in readings):
            whose = f"worker {worker}'s reading of " * (doc in docs)
            problem = f"A relation belongs to {whose}document {doc!r}, which the corpus lacks."
            raise InputError(problem, "Add that, or leave the relation out.", source=path)
        try:
            found = map_mentions(relation, partial(find, key))
        except BadRelation as error:
            problem = f"Document {doc!r} has a bad relation. {error.problem}"
            raise InputError(problem, error.remedy, source=path) from None
        grouped.setdefault(doc, []).append(found)
    return grouped
