"""Writing brat standoff. What brat has no line for goes in a note, as `probability=0.9`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from crowdtally.data.concepts import concept_ids, concept_key
from crowdtally.data.documents import Document, Reading, Relation, Span
from crowdtally.formats.base import PARTS, Target
from crowdtally.formats.corpora.writing import SafeNames, on_one_line

NO_DATABASE = "Concept:"  # brat insists on a database's name before each id.
BY_WORKER = ".by-worker"  # Says that folders are workers, even if no two share a document.
_FILE_NAME = (
    r'(?i)[\0-\x1f/\\:*?"<>|]|^[. ]|[. ]$|(?<=^.{50}).+|^(?=(con|prn|aux|nul|com\d|lpt\d)$)'
)
_NO_MENTION = "Relations lost, since their reading has no mention of a concept to draw them from"


def write(target: Target) -> None:
    """Write a `.txt` and an `.ann` for each reading, and the settings that brat needs."""
    ids = SafeNames(_FILE_NAME, "Ids", target.losses, ignore_case=True)
    workers = SafeNames(_FILE_NAME, "Workers", target.losses, ignore_case=True)
    lines = _Lines(target)
    for document, readings in target.corpus:
        name = ids[document.id]
        relations: dict[str, list[Relation]] = {}
        for relation in target.relations.get(document.id, ()):
            relations.setdefault(relation.worker, []).append(relation)
        if not readings:
            _save(target.path / f"{name}.txt", document.text)
        for reading in readings:
            folder = target.path / workers[reading.worker]
            between = lines.relations(relations.pop(reading.worker, []), reading.spans)
            _save(folder / f"{name}.txt", document.text)
            _save(folder / f"{name}.ann", "".join([*lines.mentions(document, reading), *between]))
        target.losses.add(_NO_MENTION, count=sum(map(len, relations.values())))
    _save(target.path / "annotation.conf", lines.settings())
    if "workers" in target.features:
        _save(target.path / BY_WORKER, "")


class _Lines:
    """Spells the lines of `.ann` files, and remembers the types that they use."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._labels = SafeNames(r"\s", "Labels", target.losses)
        self._concepts = SafeNames(r"\s", "Concepts", target.losses)
        self._relations = SafeNames(r"\s", "Relations", target.losses)

    def settings(self) -> str:
        types = "".join(f"{label}\n" for label in sorted(self._labels.values()))
        arcs = "".join(
            f"{label}\tArg1:<ENTITY>, Arg2:<ENTITY>\n" for label in sorted(self._relations.values())
        )
        return f"[entities]\n{types}[relations]\n{arcs}[events]\n[attributes]\n"

    def mentions(self, document: Document, reading: Reading) -> Iterator[str]:
        text = document.text
        for n, span in enumerate(reading.spans, 1):
            start, end = span[:2]
            # brat cannot draw across a line end, so such a mention goes in pieces.
            lines = [match.span() for match in re.compile("[^\r\n]+").finditer(text, start, end)]
            whole = lines and (lines[0][0], lines[-1][1]) == (start, end)
            pieces = lines if whole else [(start, end)]
            quote = _in_one_cell(" ".join(text[a:b] for a, b in pieces))
            places = ";".join(f"{a} {b}" for a, b in pieces)
            yield f"T{n}\t{self._labels[span.label]} {places}\t{quote}\n"
            if concept := self._concepts[span.concept]:
                named = ":" in concept and not concept.startswith(NO_DATABASE)
                yield f"N{n}\tReference T{n} {'' if named else NO_DATABASE}{concept}\t{quote}\n"
            parts = self._target.parts_of(document.id, span)
            yield _note(n, f"T{n}", {"probability": span.probability, PARTS: parts})

    def relations(self, relations: Sequence[Relation], spans: Sequence[Span]) -> Iterator[str]:
        """One between concepts is drawn between their first mentions, and its note names them."""
        numbers: dict[Span | str, int] = {}
        for n, span in enumerate(spans if relations else (), 1):
            numbers[span] = n
            for key in concept_keys(span.concept):
                numbers.setdefault(key, n)
        for n, relation in enumerate(relations, 1):
            sides = {"first": relation.first, "second": relation.second}
            concepts = {name: side for name, side in sides.items() if isinstance(side, str)}
            keys = sides | {name: concept_key(concept) for name, concept in concepts.items()}
            first, second = (numbers.get(key) for key in keys.values())
            if first is None or second is None:
                self._target.losses.add(_NO_MENTION)
                continue
            yield f"R{n}\t{self._relations[relation.label]} Arg1:T{first} Arg2:T{second}\n"
            fields = {name: self._concepts[concept] for name, concept in concepts.items()}
            rest = {"probability": relation.probability, **fields, "novelty": relation.novelty}
            yield _note(len(spans) + n, f"R{n}", rest)


def concept_keys(concept: str) -> list[str]:
    """What a relation may call a mention's concept: any of its ids, or all of them as they are."""
    return [concept_key(each) for each in (concept, *concept_ids(concept)) if each]


def _note(number: int, about: str, fields: Mapping[str, object]) -> str:
    """Only the last of the fields may hold spaces."""
    text = " ".join(f"{key}={value}" for key, value in fields.items() if value not in ("", None))
    return f"#{number}\tAnnotatorNotes {about}\t{_in_one_cell(text)}\n" if text else ""


def _in_one_cell(text: str) -> str:
    return on_one_line(text).replace("\t", " ")


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
