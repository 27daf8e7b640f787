"""What trusted ids say of the mentions that are asked about."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.concepts import concept_ids
from crowdtally.data.documents import Document, Span
from crowdtally.data.overlaps import Overlaps
from crowdtally.data.ticks import NONE_OF_THESE
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.errors import InputError
from crowdtally.extraction.linking.mentions import DistinctMention
from crowdtally.files import StrPath

Mentions = Mapping[str, Sequence[Span]]


class Answer(NamedTuple):
    """The concepts that would be right, if any. Only one that leaves no doubt `is_fair` gold."""

    concepts: list[str]
    is_fair: bool

    def among(self, candidates: Container[str]) -> str:
        """The right answer to a question that offers these."""
        return next((id for id in self.concepts if id in candidates), NONE_OF_THESE)


class ConceptTruth:
    """Trusted mentions by document.

    Args:
        is_whole: They were given as answers, so words that match none of them name no concept.
            Otherwise they are the asked corpus's own, of which any with a probability came from
            a model or a merge, and are left out.
    """

    def __init__(
        self, mentions: Mentions, vocabulary: Vocabulary, source: StrPath, *, is_whole: bool
    ) -> None:
        linked = {
            doc: [span for span in own if span.concept and (is_whole or span.probability is None)]
            for doc, own in mentions.items()
        }
        self._mentions = {doc: Overlaps(own) for doc, own in linked.items() if own}
        self._vocabulary, self._source, self._is_whole = vocabulary, source, is_whole

    def check(self, documents: Mapping[str, Document], *, skip_unknown_ids: bool) -> None:
        """Refuse answers that have no ids, or an id that the vocabulary lacks."""
        if self._is_whole and not self._mentions:
            raise _no_ids(self._source)
        asked = {doc: own.spans for doc, own in self._mentions.items() if doc in documents}
        if not (unknown := list(_unknown(asked, self._vocabulary))):
            return
        doc, span, id = unknown[0]
        words = documents[doc].text[span.start : span.end]
        problem = (
            f"The id {id!r} is not in the vocabulary. It is on {words[:60]!r}, at {span.start} in "
            f"document {doc}. Such ids: {len({id for *_, id in unknown}):,}."
        )
        if not skip_unknown_ids:
            remedy = (
                "Add them to the vocabulary, or take no gold from them with --skip-unknown-ids."
            )
            raise InputError(problem, remedy, source=self._source)
        notices.warn(f"{problem} Their mentions are asked about, and are not gold.", self._source)

    def of(self, mention: DistinctMention) -> Answer | None:
        """The answer for a mention, unless it is not known."""
        if mention.doc not in self._mentions:
            return None
        near = [true for span in mention.spans for true in self._mentions[mention.doc].of(span)]
        places = {span[:2] for span in mention.spans}
        exact = [true for true in near if true[:2] in places]
        label = class_key(mention.spans[0].label)
        exact = [true for true in exact if class_key(true.label) == label] or exact * self._is_whole
        if not (exact or self._is_whole):
            return None
        ids = (id for true in exact or near for id in concept_ids(true.concept))
        found = list(dict.fromkeys(map(self._vocabulary.find, ids)))
        is_fair = bool(exact) and len(found) < 2 and None not in found
        return Answer([concept for concept in found if concept], is_fair)


def check_known(mentions: Mentions, vocabulary: Vocabulary, source: StrPath) -> None:
    """Refuse a corpus to learn from that has no ids, or mostly those of another vocabulary."""
    count = sum(len(concept_ids(span.concept)) for own in mentions.values() for span in own)
    if not count:
        raise _no_ids(source)
    if 2 * len(unknown := list(_unknown(mentions, vocabulary))) > count:
        raise InputError(
            f"The id {unknown[0][2]!r} is not in the vocabulary, nor are most here: "
            f"{len(unknown):,} of {count:,}.",
            "Give the vocabulary that this corpus was linked to, or leave out --known.",
            source=source,
        )


def _unknown(mentions: Mentions, vocabulary: Vocabulary) -> Iterator[tuple[str, Span, str]]:
    for doc, own in mentions.items():
        for span in own:
            ids = concept_ids(span.concept)
            yield from ((doc, span, id) for id in ids if vocabulary.find(id) is None)


def _no_ids(source: StrPath) -> InputError:
    remedy = "Give a corpus whose mentions are linked to the vocabulary."
    return InputError("No mention with this label has a concept id.", remedy, source=source)
