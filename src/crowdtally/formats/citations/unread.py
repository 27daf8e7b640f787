"""Exports of citations that are not read. Each would pass for a text or a table, so it is named."""

import re

from crowdtally.formats.source import Source

_AS_RIS = "Export the citations as RIS."
_XML = r"(?:<[?!].{0,500}?)?"

# What it is, what to do instead, and how its text starts.
_UNREAD = [
    (
        "PubMed's Summary or Abstract text",
        "In PubMed, choose Save and then the format PubMed.",
        r"1[.:] .{0,20000}?[\n.] ?(?:PubMed\s)?PMID:\s[0-9]+",
    ),
    ("Scopus's plain text", _AS_RIS, r"Scopus\s+EXPORT DATE:[^\n]*+\s*+(?!@|TY  -)"),
    ("ProQuest's text", _AS_RIS, r"(?=.{0,5000}?_{20}).*?\nProQuest document ID:"),
    ("EBSCO's text", _AS_RIS, r"(?:.{0,500}?\n)?Record: 1\s+Title:"),
    (
        "Embase's table with a row for each field",
        "Export it with a column for each field, or as RIS.",
        r'(?:"SEARCH QUERY".{0,20000}?\n)?"?TITLE"?[,;\t][^\n]*\n(?:[^\n]*\n){0,2}"?AUTHOR NAMES\b',
    ),
    ("CSL YAML", "Export it as CSL JSON.", r"(?:---\s+)?references:\s+- +id:"),
    ("MODS XML", _AS_RIS, _XML + r"<(?:mods:)?mods"),
    ("MARC XML", _AS_RIS, _XML + r"<[^>]{0,500}loc\.gov/MARC21"),
    ("RDF, as Zotero writes it", _AS_RIS, _XML + r"<rdf:RDF.{0,2000}?(zotero|biblio|bibo)"),
    ("Word's bibliography XML", _AS_RIS, _XML + r"<(?:b:)?Sources\b.{0,500}?bibliography"),
    ("RefWorks XML", _AS_RIS, _XML + r"<refworks\b"),
    ("Ovid XML", _AS_RIS, _XML + r"<ovidresults\b"),
    ("Embase XML", _AS_RIS, _XML + r"<bibdataset\b"),
    (
        "full text in JATS, as from PubMed Central",
        "Export the citations from PubMed, or get the full text as BioC.",
        _XML + r"<(?:pmc-articleset\b|article\b.{0,2000}?<front)",
    ),
]
_LIBRARIES = (".enl", ".enlx", ".enlp", ".ctv5", ".ctv6", ".ctv6bak")
_EXPORTS = (".ris", ".nbib", ".enw", ".ciw", ".bib", ".ovd")


def refuse_unread_export(source: Source) -> None:
    """If this is an export or a library that is not read, say which, and what to give instead."""
    if source.suffix in _LIBRARIES or source.path.name == "zotero.sqlite":
        raise source.error("This is a reference manager's own library.", _AS_RIS)
    if source.syntax == "folder":
        names = [path.name.lower() for path in source.files]
        exports = [name.endswith(_EXPORTS) or name.startswith("savedrecs") for name in names]
        if 2 * sum(exports) > len(exports):
            remedy = f"Name the files themselves. `add` takes several, as in {source.path / '*'}"
            raise source.error("This folder holds exports of citations.", remedy)
    elif source.syntax in ("text", "xml"):
        head = source.head[:30_000].lstrip().replace("\r\n", "\n").replace("\r", "\n")
        for name, remedy, start in _UNREAD:
            if re.match(start, head, re.DOTALL):
                raise source.error(f"This is {name}, which crowdtally does not read.", remedy)
