"""Text as it is searched and sorted: without case or accents."""

import unicodedata

import regex

_MARKS = regex.compile(r"\p{Mn}+")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{N}}\p{{Mc}}]--[{_UNSPACED}]]+", regex.V1)
_ASCII_GAPS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))


def folded(text: str) -> str:
    """The text in lower case, with no accents."""
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN)


def folded_words(text: str) -> list[str]:
    """The folded words of a text. In a script that has no spaces, each character is one."""
    found: list[str] = []
    # Nearly every word is ASCII, and splitting its bytes is much faster than a pattern.
    for part in text.encode(errors="replace").translate(_ASCII_GAPS).decode().split():
        found += [part.lower()] if part.isascii() else _WORD.findall(folded(part))
    return found
