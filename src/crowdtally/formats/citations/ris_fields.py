"""A record of any format, put under RIS's tags. What has no tag goes into a note."""

import re
from collections.abc import Iterator, Mapping, Sequence

from crowdtally.formats.citations.citation import Field
from crowdtally.formats.citations.identity import words
from crowdtally.formats.citations.ris_tags import ris_tag, ris_type
from crowdtally.formats.syntax.latex import from_latex
from crowdtally.formats.syntax.markup import plain_text

# These tags are filled from a record's common columns.
_COLUMNS = {
    "ID": "item",
    "TI": "title",
    "AU": "authors",
    "PY": "year",
    "T2": "journal",
    "VL": "volume",
    "IS": "issue",
    "SP": "pages",
    "DO": "doi",
    "AB": "abstract",
    "AN": "pmid",
    "DB": "database",
}
_SEPARATORS = {"KW": r"[;\n]", "A2": r";|\sand\s", "UR": r";?\s+(?=https?:)", "N1": r"\n"}
"""The tags that are repeated for each value, and what parts several values in one field."""


def ris_fields(record: Mapping[str, str], fields: Sequence[Field]) -> Iterator[Field]:
    """Yield a record's tags and values. Only the note of fields with no tag has several lines."""
    tagged, untagged = _sorted_by_tag(record, fields)
    yield "TY", tagged.pop("TY", ["JOUR" if record["journal"] else "GEN"])[0]
    yield from ((tag, value) for tag, value in _common(record) if value)
    if record["pmid"] and not any("ncbi.nlm" in link for link in tagged.get("UR", ())):
        tagged.setdefault("UR", []).append(f"https://pubmed.ncbi.nlm.nih.gov/{record['pmid']}/")
    for tag, values in tagged.items():
        if tag in _SEPARATORS:
            parts = (part for value in values for part in re.split(_SEPARATORS[tag], value))
            yield from ((tag, part) for part in dict.fromkeys(map(flat, parts)) if part)
        else:
            yield tag, flat("; ".join(dict.fromkeys(values)))
    if untagged:
        yield "N1", "\n".join(flat(f"{name}: {'; '.join(all)}") for name, all in untagged.items())


def flat(text: str) -> str:
    """Put a space for each line break, of any kind."""
    return " ".join(text.strip().splitlines())


def _sorted_by_tag(
    record: Mapping[str, str], fields: Sequence[Field]
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """What the common columns do not already say: by its tag, and else by its own name."""
    by_name: dict[str, list[str]] = {}
    for name, value in fields:
        if value.strip():
            by_name.setdefault(name, []).append(value)
    tagged: dict[str, list[str]] = {}
    untagged = {}
    for name, values in by_name.items():
        tag = ris_tag(record["format"], name)
        if record["format"] == "bibtex" and tag != "UR":
            values = [from_latex(value) for value in values]
        if tag == "KW":
            values = [_with_semicolons(plain_text(value), record["format"]) for value in values]
        if tag == "TY":
            values, tag = ([code], tag) if (code := ris_type(values[0])) else (values, "M3")
        if _is_said(values, tag, record):
            continue
        if tag == "PY":
            tag = "DA"
        if tag and not (tag in _COLUMNS and (tag != "AN" or record["pmid"])):
            tagged.setdefault(tag, []).extend(values)
        else:
            untagged[name] = values
    return tagged, untagged


def _is_said(values: Sequence[str], tag: str, record: Mapping[str, str]) -> bool:
    """Whether a field adds nothing to the common column that it belongs to."""
    text = " ".join(values)
    if tag not in _COLUMNS:
        return not tag and text in (record["item"], record["title"], record["abstract"])
    said = record[_COLUMNS[tag]]
    fillers = {"AU": ["and"], "DO": ["https", "http", "dx", "doi", "org"]}.get(tag, [])
    return text == said or set(words(text)) <= {*words(said), *fillers}


def _with_semicolons(keywords: str, format: str) -> str:
    """These formats often part keywords with commas. In others, a comma is part of a heading."""
    has_commas = format in ("bibtex", "csl-json") and ";" not in keywords
    return flat(keywords).replace(",", ";") if has_commas else keywords


def _common(record: Mapping[str, str]) -> Iterator[Field]:
    for tag, column in _COLUMNS.items():
        value = flat(record[column])
        if tag == "AU":
            yield from ((tag, author.strip()) for author in _authors(value))
        elif tag == "SP" and (pages := re.fullmatch(r"(\w+)-(\w+)", value)):
            yield from zip((tag, "EP"), pages.groups(), strict=True)
        else:
            yield tag, value


def _authors(text: str) -> list[str]:
    """Tables part names with semicolons, with `and`, or as in `Doe J, Roe R`."""
    if ";" in text:
        return text.split(";")
    if len(parts := re.split(r"\s+and\s+", text)) > 1 and all("," in part for part in parts):
        return parts
    parts = text.split(", ")
    initials = all(re.search(r"\w [A-Z][A-Z.-]{0,7}$", part) for part in parts)
    return parts if initials else [text]
