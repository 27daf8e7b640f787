"""DOIs as ids. Unlike other ids, a DOI is the same in any letter case, and as a link."""

import re

import polars as pl

DOI = r"10\.[0-9]{4,9}/\S+"
"""The pattern of a DOI."""

_AS_ID = rf"(?i)^(?:doi: ?|https?://(?:dx\.)?doi\.org/)?({DOI})$"


def id_key(name: str) -> str:
    """What all spellings of an id share: a DOI in lower case, or else the id itself."""
    return found[1].lower() if (found := re.match(_AS_ID, name)) else name


def with_known_dois(ids: pl.Series, known: pl.Series) -> pl.Series:
    """Spell each DOI among some ids as `known` does, unless `known` has it as it stands."""
    if not (dois := ids.filter(ids.str.contains(_AS_ID))).len():
        return ids
    present = set(known.filter(known.str.contains(_AS_ID)))
    spellings = {id_key(name): name for name in sorted(present)}
    return ids.replace({doi: spellings.get(id_key(doi), doi) for doi in set(dois) - present})
