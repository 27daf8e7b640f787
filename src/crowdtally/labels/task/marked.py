"""An item as a page shows it, where its text has marks."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from crowdtally.data.inline_marks import without_marks
from crowdtally.labels.task.questions import Question
from crowdtally.reports.highlights import Highlight, label_style

PLACES = ("{first}", "{second}")
"""What stands, in a question's text, for the words of its first mark and of its second."""

_PLACE = re.compile(f"({'|'.join(map(re.escape, PLACES))})")


class Marked:
    """An item, step or feedback: the same, but with a plain `text` and its `highlights`.

    Attributes:
        words: For each label that is marked, its fullest words, such as an abbreviation's.
        heading: What to call the item in a list. A page does not repeat it as a title.
    """

    def __init__(self, item: Any, labels: Sequence[str]) -> None:
        self._item, self._labels = item, labels
        self.text, spans = without_marks(item.text, labels)
        self.highlights = [
            Highlight(span.start, span.end, label_style(span.label, labels), span.label)
            for span in spans
        ]
        by_length = sorted(spans, key=lambda span: (span.end - span.start, -span.start))
        self.words = {span.label: self.text[span.start : span.end] for span in by_length}
        self.heading = " – ".join(self.words[label] for label in labels if label in self.words)
        self.title = "" if item.title == self.heading else item.title

    def __getattr__(self, name: str) -> Any:
        return getattr(self._item, name)

    def wording(self, question: Question) -> Iterator[tuple[str, str]]:
        """A question's text in pieces, each with the style of its mark if it is marked words."""
        labels = dict(zip(PLACES, question.marks, strict=False))
        for piece in _PLACE.split(question.text):
            if (label := labels.get(piece)) is None:
                yield piece, ""
            else:
                yield self.words.get(label, label), label_style(label, self._labels)
