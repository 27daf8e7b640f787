"""Taking out of a column of text what sources write differently: case, accents and punctuation."""

import polars as pl

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma sigma tau upsilon phi chi psi omega"
)
_LETTERS = {
    **{chr(code): f" {name} " for code, name in enumerate(_GREEK.split(), start=0x3B1)},
    **{"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i"},
}


def unaccented(text: pl.Expr) -> pl.Expr:
    """Drop accents, and spell ligatures and superscripts with ordinary characters."""
    return text.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")


def folded(text: pl.Expr) -> pl.Expr:
    """Lower case without accents, and with Greek letters spelt out."""
    return unaccented(text).str.to_lowercase().str.replace_many(_LETTERS)


def is_latin(text: str) -> bool:
    """Whether a text, which is not empty, starts in the Latin script."""
    return text[0] < "\u0250"


def words(text: pl.Expr) -> pl.Expr:
    """Leave only letters and digits, with one space between words."""
    return text.str.replace_all(r"[^\pL\pM\pN]+", " ").str.strip_chars()


def without(text: pl.Expr, unwanted: str) -> pl.Expr:
    """Drop the `words` that the pattern `unwanted` matches."""
    spaced = pl.concat_str(pl.lit(" "), text, pl.lit(" "))
    return spaced.str.replace_all(f" (?:(?:{unwanted}) )+", " ").str.strip_chars()
