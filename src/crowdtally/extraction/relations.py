"""Asking whether a document relates each pair of its concepts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, permutations, product, zip_longest
from typing import NamedTuple

import polars as pl

from crowdtally import notices
from crowdtally.campaign.items.adding import check_share
from crowdtally.data.classes import class_key
from crowdtally.data.concepts import concept_ids, concept_key
from crowdtally.data.documents import Corpus, Parts, Span
from crowdtally.data.frames import blank_like
from crowdtally.data.inline_marks import with_marks
from crowdtally.errors import InputError
from crowdtally.extraction import inputs
from crowdtally.extraction.asked import MOST_QUESTIONS, Asked, answer_tables, check_count, item_name
from crowdtally.extraction.excerpts import LONGEST_EXCERPT, Sentences
from crowdtally.extraction.folder import PairQuestion, Record
from crowdtally.extraction.relation_truth import RelationTruth
from crowdtally.extraction.wording import YES_OR_NO, relation_question
from crowdtally.files import StrPath, source_of
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import text_table


class _Side(NamedTuple):
    """A concept in one document, with its mentions and the sentences that hold them."""

    concept: str
    spans: list[Span]
    sentences: set[int]


class _Pair(NamedTuple):
    doc: str
    sentences: Sentences
    first: _Side
    second: _Side


def ask_relations(
    corpus: inputs.Merged,
    *,
    between: str | Sequence[str],
    relation: str,
    question: str | None = None,
    choices: Sequence[str] = YES_OR_NO,
    positive: str | Sequence[str] = (),
    directed: bool = False,
    same_sentence: bool = False,
    answers: inputs.Merged | None = None,
    gold_share: float | None = None,
    seed: int = 0,
    documents: Documents | None = None,
    options: TableOptions = DETECT,
) -> Asked:
    """Make a question of each pair of concepts in a document, as `crowdtally ask relations` does.

    Args:
        corpus: Mentions that have concept ids, in any format.
        between: The labels of the first side and of the second.
        relation: Its name in the corpus that `apply_answers` makes, and in any that has answers.
        question: As workers see it. `{first}` and `{second}` stand for the two sides' words.
        choices: What workers may answer.
        positive: Those of them that say that the relation holds, if their words do not tell.
        directed: The order of a pair counts. With one label on both sides, each order is asked.
        same_sentence: Ask only about pairs that share a sentence.
        answers: Trusted relations for some of the documents, in place of those in `corpus`.
        gold_share: The share of the answered questions that become gold. By default all do, or a
            tenth where nearly all questions are answered.
        seed: Picks the gold.
        documents: The text, where `corpus` has only offsets.
        options: How to read `corpus`.
    """
    check_share(gold_share)
    between = between.split(",") if isinstance(between, str) else list(between)
    relation, positive = relation.strip(), [positive] if isinstance(positive, str) else positive
    asked = relation_question(between, relation, question, choices, positive)
    read, source = inputs.read_merged(corpus, documents, options), source_of(corpus, "corpus")
    either_way = not directed
    trusted = read if answers is None else inputs.read_answers(answers, read, options)
    trusted_source = source if answers is None else source_of(answers, "answers")
    known = RelationTruth(trusted, relation, trusted_source, is_whole=answers is not None)
    every = _pairs(read, between, either_way, source)
    near = (pair for pair in every if not pair.first.sentences.isdisjoint(pair.second.sentences))
    pairs = list(islice(near if same_sentence else every, MOST_QUESTIONS + 1))
    check_count(len(pairs), "Split the corpus, or use --same-sentence.", source)
    if not pairs:
        where = "sentence" if same_sentence else "document"
        problem = f"No {where} has two concepts with the labels {between[0]!r} and {between[1]!r}."
        raise InputError(problem, "Check --between.", source=source)

    yes, no = sorted(asked.classes, key=lambda choice: choice != asked.positive)
    questions, rows, truth, fair = {}, [], {}, []
    for pair in pairs:
        doc, first, second = pair.doc, pair.first.concept, pair.second.concept
        text = _text(pair, asked.marks, len(read.documents[doc].text))
        text += "".join(_which_part(side, doc, read.parts) for side in (pair.first, pair.second))
        item = item_name(doc, relation, asked.text, asked.choices, first, second, text)
        questions[item] = PairQuestion(doc=doc, first=first, second=second)
        rows.append((item, doc, text, first, second))
        if (holds := known.holds(doc, first, second, either_way=either_way)) is not None:
            truth[item] = yes if holds else no
            fair += [item] * known.is_fair(doc, first, second)
    if truth and not fair:
        problem = "Its concept ids are not those of the corpus, so it answers no question."
        raise InputError(problem, "Link both to one vocabulary.", source=trusted_source)
    tables = {"items": text_table(("item", "doc", "text", "first", "second"), rows)}
    # The parts of a composite mention can give one text, in which workers cannot tell them apart.
    alike = set(tables["items"].filter(pl.struct("doc", "text").is_duplicated())["item"])
    tables |= answer_tables(truth, set(fair) - alike, len(questions), gold_share, seed)
    record = Record(
        asks="relations",
        question=asked,
        relation=known.name,
        either_way=either_way,
        pairs=questions,
        gold=dict(tables["gold"].rows()),
    )
    return Asked(record, read, tables, blank_like(corpus))


def _pairs(
    corpus: Corpus, between: Sequence[str], either_way: bool, source: StrPath
) -> Iterator[_Pair]:
    is_one_label = class_key(between[0]) == class_key(between[1])
    firsts = _linked(corpus, between[0], source)
    seconds = firsts if is_one_label else _linked(corpus, between[1], source)
    for doc in firsts:
        sentences = Sentences(corpus.documents[doc], [*firsts[doc], *seconds[doc]])
        left, right = _sides(firsts[doc], sentences), _sides(seconds[doc], sentences)
        pairs: Iterable[tuple[_Side, _Side]] = product(left, right)
        if is_one_label:
            pairs = combinations(left, 2) if either_way else permutations(left, 2)
        yield from (_Pair(doc, sentences, first, second) for first, second in pairs)


def _linked(corpus: Corpus, label: str, source: StrPath) -> Mapping[str, Sequence[Span]]:
    mentions = inputs.mentions_by_doc(corpus, [label], source)
    has_id = [bool(concept_ids(span.concept)) for own in mentions.values() for span in own]
    if not any(has_id):
        remedy = "Link them first, with `crowdtally ask concepts` and `crowdtally apply`."
        raise InputError(f"No {label!r} mention has a concept id.", remedy, source=source)
    if not all(has_id):
        count = f"{has_id.count(False):,} of {len(has_id):,}"
        notices.warn(f"{label!r} mentions left out, as they have no concept id: {count}.", source)
    return mentions


def _sides(spans: Sequence[Span], sentences: Sentences) -> list[_Side]:
    """A composite mention stands for each of its concepts."""
    sides: dict[str, _Side] = {}
    for span in sorted(spans, key=lambda span: span[:4]):
        for concept in concept_ids(span.concept):
            side = sides.setdefault(concept_key(concept), _Side(concept, [], set()))
            side.spans.append(span)
            side.sentences.add(sentences.at(span.start))
    return list(sides.values())


def _text(pair: _Pair, marks: Sequence[str], length: int) -> str:
    """The sentences that the two share; or else all; or of a long document, those of either."""
    _, sentences, first, second = pair
    wanted: Iterable[int] = sorted(first.sentences & second.sentences)
    if not wanted and length <= LONGEST_EXCERPT:
        wanted = range(len(sentences))
    elif not wanted:
        in_turn = chain(*zip_longest(sorted(first.sentences), sorted(second.sentences)))
        wanted = (number for number in in_turn if number is not None)
    sides = zip((first, second), marks, strict=True)
    spans = {Span(span.start, span.end, mark) for side, mark in sides for span in side.spans}
    return sentences.excerpt(wanted, list(spans))


def _which_part(side: _Side, doc: str, parts: Parts) -> str:
    """A line that names the concept, if it is only ever mentioned together with others."""
    if not all(concept_ids(span.concept)[1:] for span in side.spans):
        return ""
    for start, end, _, concept, _ in side.spans:
        ids, names = concept.split("|"), parts.get((doc, start, end, concept), "").split("|")
        if len(ids) == len(names) > 1 and side.concept in ids:
            return f"\n[Only this part is meant: {with_marks(names[ids.index(side.concept)], ())}]"
    return ""
