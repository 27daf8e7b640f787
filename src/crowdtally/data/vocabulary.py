"""A vocabulary: concepts, each with its names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from crowdtally.data.concepts import concept_key


class Vocabulary:
    """The concepts that a mention may be linked to. Iterating gives their ids, sorted.

    Args:
        names: Each concept's preferred name and then its synonyms, by its id.
        alternatives: Pairs of another id and the concept that it stands for. An id that
            stands for several concepts is ignored.
    """

    def __init__(
        self, names: Mapping[str, Sequence[str]], alternatives: Iterable[tuple[str, str]] = ()
    ) -> None:
        self._names = {concept: tuple(names[concept]) for concept in sorted(names)}
        own = {concept_key(concept): concept for concept in self._names}
        others: dict[str, str | None] = {}
        for other, concept in alternatives:
            key, meant = concept_key(other), own.get(concept_key(concept))
            if meant is not None and others.setdefault(key, meant) != meant:
                others[key] = None
        self._spellings = others | own

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __repr__(self) -> str:
        names = sum(map(len, self._names.values()))
        return f"Vocabulary of {len(self):,} concepts with {names:,} names"

    def find(self, id: str) -> str | None:
        """The vocabulary's own spelling of an id, or of the concept that has it as another id."""
        return self._spellings.get(concept_key(id.strip()))

    def names(self, concept: str) -> list[str]:
        """The preferred name and then the synonyms of a concept, spelled as `find` gives it."""
        return list(self._names[concept])
