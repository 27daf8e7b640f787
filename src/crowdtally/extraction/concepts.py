"""Asking which concept of a vocabulary each mention names."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import polars as pl

from crowdtally import notices
from crowdtally.campaign.items.adding import check_share
from crowdtally.data.classes import class_key
from crowdtally.data.concepts import concept_ids
from crowdtally.data.documents import Corpus, Span
from crowdtally.data.frames import Frame, blank_like
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.errors import InputError
from crowdtally.extraction import inputs
from crowdtally.extraction.asked import Asked, answer_tables, check_count, item_name
from crowdtally.extraction.concept_truth import ConceptTruth, check_known
from crowdtally.extraction.excerpts import Sentences
from crowdtally.extraction.folder import MentionQuestion, Record
from crowdtally.extraction.linking.candidates import find_candidates
from crowdtally.extraction.linking.mentions import DistinctMention, distinct_mentions
from crowdtally.extraction.wording import concept_question
from crowdtally.files import StrPath, source_of
from crowdtally.formats.candidates import MOST_CANDIDATES, side_by_side
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import text_table
from crowdtally.formats.vocabulary import read_vocabulary

_SENTENCES = 3
"""How many of the sentences that hold a mention are shown."""
_SYNONYM_LETTERS = 160


def ask_concepts(
    corpus: inputs.Merged,
    *,
    label: str | Sequence[str],
    vocabulary: StrPath | Frame,
    known: inputs.Merged | None = None,
    answers: inputs.Merged | None = None,
    candidates: int = 5,
    question: str | None = None,
    gold_share: float | None = None,
    skip_unknown_ids: bool = False,
    seed: int = 0,
    documents: Documents | None = None,
    options: TableOptions = DETECT,
) -> Asked:
    """Make a question of each distinct mention in a document, as `crowdtally ask concepts` does.

    Args:
        corpus: Mentions in any format, or the result or folder of `aggregate_spans`.
        label: The label of the mentions to ask about, or several.
        vocabulary: A table with `concept` and `name`, an OBO file, or CTD's MEDIC.
        known: A corpus whose mentions have ids, from which to learn better candidates.
        answers: Trusted ids for some of the documents, in place of those in `corpus`.
        candidates: How many to offer.
        question: As workers see it. `{first}` stands for the mention.
        gold_share: The share of the answered questions that become gold. By default all do, or a
            tenth where nearly all questions are answered.
        skip_unknown_ids: Take no gold from a trusted id that the vocabulary lacks, and go on.
        seed: Picks the gold.
        documents: The text, where `corpus` has only offsets.
        options: How to read `corpus`.
    """
    check_share(gold_share)
    if not 1 <= candidates <= MOST_CANDIDATES:
        raise InputError(f"Cannot offer {candidates} candidates.", f"Give 1 to {MOST_CANDIDATES}.")
    labels = [label] if isinstance(label, str) else list(label)
    asked, source = concept_question(labels, question), source_of(corpus, "corpus")
    read = inputs.read_merged(corpus, documents, options)
    spans = inputs.mentions_by_doc(read, labels, source)
    with notices.progress("Reading the vocabulary"):
        concepts = read_vocabulary(vocabulary)
    trusted, trusted_source = spans, source
    if answers is not None:
        others = inputs.read_answers(answers, read, options)
        trusted_source = source_of(answers, "answers")
        trusted = inputs.mentions_by_doc(others, labels, trusted_source, each=False)
    truth = ConceptTruth(trusted, concepts, trusted_source, is_whole=answers is not None)
    truth.check(read.documents, skip_unknown_ids=skip_unknown_ids)
    examples = None if known is None else _examples(known, labels, concepts, options)
    mentions = [
        mention
        for doc, own in spans.items()
        for mention in distinct_mentions(read.documents[doc], _as_marks(own, asked.marks))
    ]
    check_count(len(mentions), "Split the corpus.", source)
    found = find_candidates(mentions, read.documents, concepts, examples, candidates)
    _warn_of_unmatched(mentions, found, source)

    questions, texts, true = {}, [], {}
    for mention, text, offered in zip(mentions, _texts(read, mentions), found, strict=True):
        if not offered:
            continue
        places, mark = [span[:2] for span in mention.spans], mention.spans[0].label
        item = item_name(mention.doc, asked.text, places, text, offered)
        names = {concept: concepts.names(concept)[0] for concept in offered}
        questions[item] = MentionQuestion(
            doc=mention.doc, label=mark, spans=places, candidates=names
        )
        texts.append((item, mention.doc, text))
        if (answer := truth.of(mention)) is not None:
            true[item] = answer
    right = {item: answer.among(questions[item].candidates) for item, answer in true.items()}
    fair = [item for item, answer in true.items() if answer.is_fair]
    tables = _tables(questions, text_table(("item", "doc", "text"), texts), concepts)
    tables |= answer_tables(right, fair, len(questions), gold_share, seed)
    gold = dict(tables["gold"].rows())
    ids = {id for own in spans.values() for span in own for id in concept_ids(span.concept)}
    record = Record(
        asks="concepts",
        question=asked,
        mentions=questions,
        gold=gold,
        unoffered={i: id for i in gold for id in true[i].concepts if id != gold[i]},
        spellings={id: own for id in sorted(ids) if (own := concepts.find(id)) and own != id},
    )
    return Asked(record, read, tables, blank_like(corpus))


def _as_marks(spans: Sequence[Span], marks: Sequence[str]) -> list[Span]:
    """Without their ids, and with each label as the user spelled it."""
    spelled = {class_key(mark): mark for mark in marks}
    return sorted({Span(span.start, span.end, spelled[class_key(span.label)]) for span in spans})


def _examples(
    known: inputs.Merged, labels: Sequence[str], concepts: Vocabulary, options: TableOptions
) -> Corpus:
    corpus, source = inputs.read_beside(known, None, options), source_of(known, "known")
    spans = inputs.mentions_by_doc(corpus, labels, source, each=False)
    if not spans.keys() <= corpus.documents.keys():
        remedy = "Give a format that holds the text, or put its documents.jsonl beside it."
        raise InputError("These spans came without their text.", remedy, source=source)
    check_known(spans, concepts, source)
    return Corpus.annotated(corpus.documents, spans)


def _warn_of_unmatched(
    mentions: Sequence[DistinctMention], found: Sequence[Sequence[str]], source: StrPath
) -> None:
    lost = [mention.name for mention, own in zip(mentions, found, strict=True) if not own]
    if len(lost) == len(mentions):
        problem = f"No mention, such as {lost[0][:60]!r}, is like any name in the vocabulary."
        raise InputError(problem, "Give a vocabulary for this label.", source=source)
    if lost:
        notices.warn(
            f"Distinct mentions not asked about, as they are like no name in the vocabulary: "
            f"{len(lost):,}, such as {lost[0][:60]!r}.",
            source,
        )


def _texts(corpus: Corpus, mentions: Sequence[DistinctMention]) -> list[str]:
    """Each mention's first sentences, with the title and what an abbreviation stands for."""
    texts = []
    for doc, group in groupby(mentions, lambda mention: mention.doc):
        own = list(group)
        sentences = Sentences(corpus.documents[doc], (s for each in own for s in each.spans))
        for mention in own:
            holding = list(dict.fromkeys(sentences.at(span.start) for span in mention.spans))
            defining = [sentences.at(mention.definition[0])] if mention.definition else []
            wanted = [*holding[:_SENTENCES], *defining, *sentences.title]
            if len({*wanted}) == 1 < len(sentences):  # A sentence alone says little.
                wanted.append(wanted[0] - 1 if wanted[0] else 1)
            texts.append(sentences.excerpt(wanted, mention.spans))
    return texts


def _tables(
    questions: Mapping[str, MentionQuestion], items: pl.DataFrame, concepts: Vocabulary
) -> dict[str, pl.DataFrame]:
    used = {concept for question in questions.values() for concept in question.candidates}
    synonyms = {concept: _synonyms(concepts.names(concept)[1:]) for concept in used}
    offered = pl.DataFrame(
        [
            (item, rank, concept, name, synonyms[concept])
            for item, question in questions.items()
            for rank, (concept, name) in enumerate(question.candidates.items(), 1)
        ],
        {"item": str, "rank": int, "concept": str, "name": str, "synonyms": str},
        orient="row",
    )
    places = pl.DataFrame(
        [(q.doc, *span, item) for item, q in questions.items() for span in q.spans],
        {"doc": str, "start": int, "end": int, "item": str},
        orient="row",
    )
    candidates = places.join(offered, "item").sort("doc", "start", "end", "rank")
    return {
        "items": side_by_side(offered, items),
        "candidates": candidates.select("doc", "start", "end", "rank", "concept", "item", "name"),
    }


def _synonyms(names: Sequence[str]) -> str:
    """The first that fit on a few lines, without those that only reorder another's words."""
    different = {frozenset(name.casefold().replace(",", " ").split()): name for name in names[::-1]}
    shown: list[str] = []
    for name in sorted(different.values(), key=names.index):
        if sum(map(len, shown)) + len(name) <= _SYNONYM_LETTERS:
            shown.append(name)
    return "; ".join(shown)
