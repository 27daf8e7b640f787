"""The numbers under which trials and reviews are registered."""

import re

import polars as pl

_NUMBER = (
    r"(?i-u)\b(?:(?:NCT|ISRCTN|ACTRN|DRKS|UMIN|KCT|PACTR|TCTR|CRD|jRCTs?|ChiCTR(?:-[a-z]+)?)"
    r"[ :#-]{0,2}[0-9]{7,15}|IRCT[0-9]+N[0-9]+|CTRI/[0-9/]{10,}[0-9]"
    r"|(?:EUCTR)?20[0-9]{2}-[0-9]{6}-[0-9]{2})"
)
_COLUMNS = ("title", "abstract", "journal", "volume", "pages")


def registrations(records: pl.DataFrame) -> pl.Series:
    """Each record's numbers, parted by spaces. Most are at the very end of an abstract."""
    texts = [pl.col(name).cast(pl.String) for name in _COLUMNS if name in records.columns]
    text = pl.concat_str(pl.repeat("", pl.len()), *texts, separator="\n", ignore_nulls=True)
    numbers = text.str.extract_all(_NUMBER).list.join("|").str.to_lowercase()
    plain = numbers.str.replace_all("euctr|[ :#/-]", "").str.replace_all("|", " ", literal=True)
    return records.select(registrations=plain).to_series()


def same_registration(ours: str, theirs: str) -> bool | None:
    """Whether two records share a number. None if no register has both: a trial may be in two."""
    if not ours or not theirs:
        return None
    if set(ours.split()) & set(theirs.split()):
        return True
    return False if _registers(ours) & _registers(theirs) else None


def _registers(numbers: str) -> set[str]:
    return {re.split("[0-9]", number)[0] for number in numbers.split()}
