"""Marks that stand in an item's own text, as in `after ⟦Chemical: lithium⟧ was given`.

They can be read wherever the text goes, in a spreadsheet or on another platform. Pages draw them.
"""

import re
from collections.abc import Iterable, Sequence

from crowdtally.data.documents import Span

OPEN, CLOSE = "⟦", "⟧"

_LOOKALIKES = str.maketrans(OPEN + CLOSE, "〚〛")


def with_marks(text: str, spans: Iterable[Span]) -> str:
    """Write spans into a text. One that starts inside another ends with it, or before."""
    text, pieces, done = text.translate(_LOOKALIKES), [], 0
    ends: list[int] = []
    ordered = sorted(spans, key=lambda span: (span.start, -span.end, span.label))
    for span in (*ordered, None):
        while ends and (span is None or ends[-1] <= span.start):
            pieces += [text[done : ends[-1]], CLOSE]
            done = ends.pop()
        if span is not None:
            pieces += [text[done : span.start], f"{OPEN}{span.label}: "]
            done = span.start
            ends.append(min([span.end, *ends[-1:]]))
    return "".join([*pieces, text[done:]])


def without_marks(text: str, labels: Sequence[str]) -> tuple[str, list[Span]]:
    """The inverse of `with_marks`, for marks with these labels. Any other bracket is text."""
    if not labels:
        return text, []
    names = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    opened: list[re.Match[str]] = []
    closers: dict[int, int] = {}
    signs = []
    for sign in re.finditer(f"{OPEN}(?:({names}): )?|{CLOSE}", text):
        if sign[0] != CLOSE:
            opened.append(sign)
        elif opened and (opener := opened.pop())[1]:
            closers[opener.start()] = sign.start()
            signs += [opener, sign]
    pieces, places, done, length = [], {}, 0, 0
    for sign in sorted(signs, key=re.Match.start):
        pieces.append(text[done : sign.start()])
        length += len(pieces[-1])
        places[sign.start()], done = length, sign.end()
    spans = [Span(places[s.start()], places[closers[s.start()]], s[1]) for s in signs if s[1]]
    return "".join([*pieces, text[done:]]), sorted(spans)
