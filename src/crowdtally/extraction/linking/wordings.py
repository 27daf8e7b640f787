"""The wordings under which a mention's concept is sought."""

import re
from collections.abc import Sequence

from crowdtally.data.folding import folded_words
from crowdtally.extraction.linking.mentions import DistinctMention
from crowdtally.extraction.linking.words import MOST_CHARACTERS, SMALL_WORDS

_SHORT_FORM = re.compile(r"[A-Z][A-Z0-9-]{1,7}s?")
_OPENING = re.compile(r"\s?[(\[]\s?")
_MOST_WORDINGS = 4


def other_wordings(mentions: Sequence[DistinctMention], text: str) -> list[list[str]]:
    """For each mention of one document, what else it may be looked up by than its name.

    That is its words as they stand, and for a short form that the document does not define,
    the name of a mention that has those initials or that it follows in brackets. These are
    guesses, good enough for a candidate but not for joining two mentions.
    """
    by_initials: dict[str, list[str]] = {}
    by_bracket: dict[int, list[str]] = {}
    for mention in mentions:
        words = folded_words(mention.name[:MOST_CHARACTERS])
        initials = (word[0] for word in words if word not in SMALL_WORDS)
        by_initials.setdefault("".join(sorted(initials)), []).append(mention.name)
        for span in mention.spans:
            if opening := _OPENING.match(text, span.end):
                by_bracket.setdefault(opening.end(), []).append(mention.name)
    found = []
    for mention in mentions:
        others = [text[span.start : span.end] for span in mention.spans]
        if _SHORT_FORM.fullmatch(mention.name):
            letters = mention.name.removesuffix("s").replace("-", "").lower()
            others += [name for span in mention.spans for name in by_bracket.get(span.start, [])]
            others += sorted(by_initials.get("".join(sorted(letters)), []))
        distinct = {" ".join(name.lower().split()): name for name in others}
        distinct.pop(mention.name.lower(), None)
        found.append(list(distinct.values())[:_MOST_WORDINGS])
    return found
