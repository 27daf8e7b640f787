"""An item as a page shows it, where its text has marks."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from crowdtally.data.inline_marks import CLOSE, OPEN, without_marks
from crowdtally.data.items import Item
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.labels.task.questions import Question
from crowdtally.reports.highlights import Highlight, label_style

PLACES = ("{first}", "{second}")
"""In a question's text, the words of the first and second of its marks that an item has."""

_PLACE = re.compile(f"({'|'.join(map(re.escape, PLACES))})")
_ANY_MARK = re.compile(f"{OPEN}([^{OPEN}{CLOSE}:]{{1,200}}): ")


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
        here = [label for label in question.marks if label in self.words] or question.marks
        labels = dict(zip(PLACES, here, strict=False))
        for piece in _PLACE.split(question.text):
            if (label := labels.get(piece)) is None:
                yield piece, ""
            else:
                yield self.words.get(label, label), label_style(label, self._labels)


def marks_of(questions: Sequence[Question]) -> tuple[str, ...]:
    """The names of all the questions' marks."""
    return tuple(dict.fromkeys(name for question in questions for name in question.marks))


def with_heading(item: Item, questions: Sequence[Question], source: StrPath) -> Item:
    """Name a new item after its marked words, or refuse it if they are not those asked about."""
    names = marks_of(questions)
    marked = Marked(item, names)
    needed = sum(any(place in question.text for question in questions) for place in PLACES)
    if stray := _ANY_MARK.search(marked.text):
        problem = f"Item {item.name} has a mark called {stray[1]!r}, and this campaign has none."
        raise InputError(problem, "Add it to the question's `marks`.", source=source)
    if len(marked.words) < min(needed, len(names)):
        problem = f"Item {item.name} lacks a mark that the question is about."
        remedy = f"Write each in its text, as {OPEN}{names[-1]}: its words{CLOSE}."
        raise InputError(problem, remedy, source=source)
    return item._replace(title=item.title or marked.heading)
