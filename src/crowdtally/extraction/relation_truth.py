"""What trusted relations say of the pairs that are asked about."""

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.data.concepts import concept_key, concept_pairs, mentioned_concepts
from crowdtally.data.documents import Corpus
from crowdtally.errors import InputError
from crowdtally.extraction.inputs import listed
from crowdtally.files import StrPath


class RelationTruth:
    """The pairs that have one relation, in each document whose relations are known.

    Args:
        is_whole: The corpus was given as answers, so a document with no relation has none.
            Otherwise it is the asked corpus, where such a document may not have been done yet,
            and relations that have a probability came from a model or a merge.
    """

    def __init__(self, corpus: Corpus, name: str, source: StrPath, *, is_whole: bool) -> None:
        own = [each for each in corpus.relations if class_key(each.label) == class_key(name)]
        self.name = min((each.label for each in own), default=name)
        """As the corpus spells it."""
        if not own:
            _say_unknown(name, corpus, source, is_whole)
        done = _done(corpus, is_whole) if own else set()
        if unlinked := done & {each.doc for each in own if not any(concept_pairs(each))}:
            message = "Documents that give no gold, as a related mention has no concept id"
            notices.warn(f"{message}: {len(unlinked):,}, such as {min(unlinked)}.", source)
        self._done = done - unlinked
        self._holding = {(each.doc, *pair) for each in own for pair in concept_pairs(each)}
        self._mentioned = mentioned_concepts(corpus)

    def holds(self, doc: str, first: str, second: str, *, either_way: bool) -> bool | None:
        """Whether two concepts have the relation, unless that is not known."""
        if doc not in self._done:
            return None
        keys = concept_key(first), concept_key(second)
        return (doc, *keys) in self._holding or (either_way and (doc, *keys[::-1]) in self._holding)

    def is_fair(self, doc: str, first: str, second: str) -> bool:
        """Whether the answer can be gold. Workers see words, and cannot tell a wrong link."""
        mentioned = self._mentioned.get(doc)
        return not mentioned or {concept_key(first), concept_key(second)} <= mentioned


def _done(corpus: Corpus, is_whole: bool) -> set[str]:
    if is_whole:
        return {reading.doc for reading in corpus.readings}
    modelled = {each.doc for each in corpus.relations if each.probability is not None}
    return {each.doc for each in corpus.relations} - modelled


def _say_unknown(name: str, corpus: Corpus, source: StrPath, is_whole: bool) -> None:
    names = listed({each.label for each in corpus.relations})
    problem = f"No relation here is called {name!r}" + (f", only {names}." if names else ".")
    if is_whole:
        raise InputError(problem, "Check --relation.", source=source)
    if names:
        notices.warn(f"{problem} So there is no gold.", source)
