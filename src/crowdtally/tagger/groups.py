"""Taking a stream of documents a group at a time."""

from collections.abc import Iterable, Iterator, Mapping

from crowdtally.data.documents import Document
from crowdtally.errors import InputError

Texts = Iterable[Document] | Mapping[str, str] | Mapping[str, Document]
"""Documents, or a mapping from ids to documents or to text."""

_BATCH_CHARACTERS = 250_000


def in_groups(texts: Texts, characters: int = _BATCH_CHARACTERS) -> Iterator[list[Document]]:
    """Gather documents until there is so much text: by default, enough for a batch."""
    if isinstance(texts, Mapping):
        texts = (Document(doc, t) if isinstance(t, str) else t for doc, t in texts.items())
    group: list[Document] = []
    size = 0
    for document in texts:
        if not isinstance(document, Document):
            raise InputError(
                f"A {type(document).__name__} is not a document.",
                'Give a mapping from ids to text, as in {"d1": "Some text."}.',
            )
        group.append(document)
        size += len(document.text) + 100
        if size >= characters:
            yield group
            group, size = [], 0
    if group:
        yield group
