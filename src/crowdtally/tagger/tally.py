"""Counting what a tagger has marked."""

from collections import Counter
from dataclasses import dataclass, field

from crowdtally.tagger.model import Tagged


@dataclass
class Tally:
    """How many documents were tagged, and how many spans of each label were found."""

    n_documents: int = 0
    n_spans: Counter[str] = field(default_factory=Counter)

    def counting(self, tagged: Tagged) -> Tagged:
        """Count documents as they pass."""
        for document, spans in tagged:
            self.n_documents += 1
            self.n_spans.update(span.label for span in spans)
            yield document, spans

    def add(self, other: "Tally") -> None:
        """Count in another's."""
        self.n_documents += other.n_documents
        self.n_spans += other.n_spans
