"""A record of any format, put under RIS's tags. What has no tag goes into a note."""

import re
from collections.abc import Iterator, Mapping, Sequence

from crowdtally.formats.citations.citation import Field
from crowdtally.formats.citations.identity import words
from crowdtally.formats.citations.ris_tags import field_origin, ris_tag, ris_type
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

_KEYWORD_COMMAS = ("bibtex", "csl-json", "embase")  # In others, a comma is part of a heading.
_FILLERS = {"AU": ("and",), "DO": ("https", "http", "dx", "doi", "org")}
_CSL_DATE = re.compile(r'\{"(?:date-parts|raw)": (\[\[[0-9, "]+\]\]|"[0-9-]+")\}')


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
        yield "N1", "\n".join(_note_line(name, values) for name, values in untagged.items())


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
        format, _ = field_origin(record["format"], name)
        plain = [_plain(value, tag, format) for value in values]
        if _is_said(plain, tag, record):
            continue
        if tag == "TY":
            plain, tag = ([code], tag) if (code := ris_type(plain[0])) else (plain, "M3")
        elif tag == "PY":
            tag = "DA"
        is_taken = tag in _COLUMNS and (tag != "AN" or record["pmid"])
        if tag and not is_taken:
            tagged.setdefault(tag, []).extend(plain)
        else:
            untagged[name] = plain
    return tagged, untagged


def _plain(value: str, tag: str, format: str) -> str:
    """A value without its own format's notation."""
    if format == "bibtex" and tag != "UR":
        value = from_latex(value)
    if format == "csl-json" and tag == "PY" and (date := _CSL_DATE.fullmatch(value)):
        return "/".join(part.zfill(2) for part in re.findall("[0-9]+", date[1]))
    if tag == "KW":  # The semicolon of `&amp;` must not part keywords.
        value = "\n".join(map(plain_text, value.splitlines()))
        if format in _KEYWORD_COMMAS and ";" not in value:
            return flat(value).replace(",", ";")
    return value


def _is_said(values: Sequence[str], tag: str, record: Mapping[str, str]) -> bool:
    """Whether a field adds nothing to the common column that it belongs to."""
    text = " ".join(values)
    if tag not in _COLUMNS:
        return not tag and text in (record["title"], record["abstract"])
    said = record[_COLUMNS[tag]]
    return text == said or set(words(text)) <= {*words(said), *_FILLERS.get(tag, ())}


def _note_line(name: str, values: Sequence[str]) -> str:
    return flat(f"{name}: {'; '.join(values if len(set(values)) > 1 else values[:1])}")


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
