"""A saved tagger with its threshold, as something small that other processes can be sent."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from crowdtally.data.documents import Document, Span
from crowdtally.errors import InputError
from crowdtally.files import checksum
from crowdtally.tagger.model import Tagger


class SavedTagger(NamedTuple):
    """A tagger's file, which each process loads once. `digest` is of its contents."""

    path: Path
    digest: str
    threshold: float

    @classmethod
    def of(cls, path: Path, threshold: float) -> Self:
        """Check the file and the threshold here, before any other process meets them."""
        saved = cls(path, _digest(path), threshold)
        saved.spans([])
        return saved

    @property
    def tagger(self) -> Tagger:
        """The tagger itself."""
        return _load(self.path, self.digest)

    def spans(self, documents: list[Document]) -> list[list[Span]]:
        """Each document's spans."""
        return [spans for _, spans in self.tagger.tag(documents, self.threshold)]


@lru_cache(maxsize=1)
def _load(path: Path, digest: str) -> Tagger:
    if _digest(path) != digest:
        raise InputError(
            "The tagger has changed, or a worker cannot see it.",
            "Every worker of a cluster needs the same files under the same paths.",
            source=path,
        )
    return Tagger.load(path)


def _digest(path: Path) -> str:
    """Empty for a file that cannot be read, which `Tagger.load` explains."""
    try:
        return checksum(path)
    except OSError:
        return ""
