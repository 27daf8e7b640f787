"""BibTeX and BibLaTeX, as Zotero, Mendeley, JabRef, Scopus and Web of Science write them."""

import re
from collections.abc import Iterator

from crowdtally.errors import InputError
from crowdtally.formats import limits
from crowdtally.formats.citations.citation import Citation, Field, citation_format, names
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.latex import from_latex
from crowdtally.formats.syntax.markup import one_line
from crowdtally.formats.syntax.text import check_size

_ENTRY = re.compile(r"(?m)^[ \t]*%.*|(?<![\w.])@([A-Za-z][A-Za-z ]{0,30}?)\s*([{(])")
_KEY = re.compile(r"\s*+([^,={}]*+),|\s*+[^,={}\s)]*+(?=\s*[})])")
_GAP = re.compile(r"(?:[\s,]++|%.*)*+")
_NAME = re.compile(r"([^=,{}@\n]++)\s*=")
_PART = re.compile(r"""\s*+(?:([{"])|([^\s,#{}")]*+))""")
_MORE = re.compile(r"\s*#")
_MARK = re.compile(r'\\.|[{}"]')
_STRAY_FIELD = re.compile(r"\}\s*,\s*[\w-]+\s*=")
_DEPTHS = {"{": 1, "}": -1}
_MEND = "Mend it, or export the citations as RIS."


def _recognise(source: Source) -> bool:
    """Exporters put comments or a line or two of their own above the first entry."""
    lines = [line.strip() for line in source.head_lines if not line.startswith("%")]
    if source.suffix not in (".bib", ".bibtex"):
        lines = lines[:4] if lines and "," not in lines[0] else lines[:1]
    return any(re.match(r"@[A-Za-z]+\s*(\{|\(.*,$)", line) for line in lines)


def _parse(source: Source) -> Iterator[Citation]:
    for line, kind, key, in_order in _Reader(source).entries():
        fields = dict(in_order)
        yield Citation(
            line=line,
            item=key,
            title=": ".join(filter(None, (_text(fields, "title"), _text(fields, "subtitle")))),
            abstract=_text(fields, "abstract"),
            year=_text(fields, "year", "date"),
            journal=_text(fields, "journal", "journaltitle", "booktitle"),
            doi=re.sub(r"[\\{}]", "", fields.get("doi", "")),
            authors=names(map(from_latex, _authors(one_line(fields.get("author", ""))))),
            volume=_text(fields, "volume"),
            issue=_text(fields, "number", "issue"),
            pages=re.sub(" ?– ?", "-", _text(fields, "pages")),
            pmid=fields.get("pmid", ""),
            database=_text(fields, "source"),
            fields=[("entry type", kind), ("entry key", key), *in_order],
        )


def _text(fields: dict[str, str], *keys: str) -> str:
    return one_line(from_latex(next(filter(None, map(fields.get, keys)), "")))


def _authors(text: str) -> Iterator[str]:
    """Part names at each `and` that is outside braces."""
    start = depth = 0
    for mark in re.finditer("[{}]| and ", text):
        depth += _DEPTHS.get(mark[0], 0)
        if mark[0] == " and " and not depth:
            yield text[start : mark.start()]
            start = mark.end()
    yield text[start:]


class _Reader:
    """A place in a file's text, and the abbreviations that `@string` has defined so far."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._text = "\n".join(line for _, line in source.lines())
        self._position = self._expanded = 0
        self._strings: dict[str, str] = {}

    def entries(self) -> Iterator[tuple[int, str, str, list[Field]]]:
        """Yield each entry's line, type, key and fields. Text between entries is a comment."""
        line, counted = 1, 0
        while found := _ENTRY.search(self._text, self._position):
            line += self._text.count("\n", counted, found.start())
            counted, self._position = found.span()
            kind = (found[1] or "").lower()
            if kind == "string":
                self._strings.update(self._fields())
            elif kind in ("comment", "preamble") and found[2] == "{":
                self._delimited("}")
            elif kind not in ("", "comment", "preamble"):
                key = self._take(_KEY)
                yield line, kind, (key[1] or "").strip() if key else "", list(self._fields())

    def _fields(self) -> Iterator[Field]:
        while self._take(_GAP) and not self._text.startswith(("}", ")"), self._position):
            if not (name := self._take(_NAME)):
                raise self._error("A brace is missing above this line, or the file is cut short.")
            parts = [self._part()]
            while self._take(_MORE):
                parts.append(self._part())
            yield name[1].strip().lower(), "".join(parts)
        if _STRAY_FIELD.match(self._text, self._position):
            raise self._error("A brace too many ends this entry early.")

    def _part(self) -> str:
        found = self._take(_PART)
        assert found, "the pattern matches nothing too"
        if found[1]:
            return self._delimited("}" if found[1] == "{" else '"')
        value = self._strings.get(found[2].lower(), found[2])
        self._expanded += len(value)  # Abbreviations of abbreviations can grow without limit.
        check_size(self._source.path, self._expanded, packed=len(self._text))
        return value

    def _delimited(self, closer: str) -> str:
        """The text up to `closer`, outside any inner braces."""
        start, depth = self._position, 0
        for mark in _MARK.finditer(self._text, start):
            if mark[0] == closer and not depth:
                self._position = mark.end()
                return self._text[start : mark.start()]
            depth += _DEPTHS.get(mark[0], 0)
            if depth > limits.DEPTH:
                raise self._error(f"Braces here nest more than {limits.DEPTH} levels, the limit.")
        raise self._error("A brace or quotation mark opens here, and is never closed.")

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._position):
            self._position = found.end()
        return found

    def _error(self, problem: str) -> InputError:
        return self._source.error(problem, _MEND, self._text.count("\n", 0, self._position) + 1)


FORMAT = citation_format(_recognise, _parse)
