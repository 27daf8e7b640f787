"""Text without its case and accents, for finding words however they were typed."""

import re
import unicodedata

_ACCENTS = re.compile("[\u00ad\u0300-\u036f]")
_STROKED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}  # noqa: RUF001
"""Letters that Unicode does not take apart."""


def fold(text: str) -> str:
    """Return what `Sjögren`, `SJOGREN` and `Sjøgren` share. Its length may differ."""
    if text.isascii():
        return text.lower()
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, plain in _STROKED.items():
        text = text.replace(letter, plain)
    return text
