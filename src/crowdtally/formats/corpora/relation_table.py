"""relations.csv, which lies beside a table of spans and has a row for each relation."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from crowdtally.data.documents import Relation, Span
from crowdtally.files import StrPath
from crowdtally.formats.corpora.beside import file_beside
from crowdtally.formats.output import text_table, write_csv

_NEEDED = ("doc", "label", "first", "second")
_PLACES = [f"{side}_{part}" for side in ("first", "second") for part in ("start", "end", "label")]
_COLUMNS = ("doc", "worker", "label", "first", "second", *_PLACES, "probability", "novelty")


def relations_file(table_path: StrPath) -> Path:
    """Where the relations of a table of spans are written, and looked for."""
    return file_beside(table_path, "relations.csv")


def write_relations(relations: Iterable[Relation], path: StrPath) -> None:
    """Write a row for each relation. This is a plain write: call it inside `files.new_files`.

    `first` and `second` are concept ids. A side that is a mention also has its offsets and label.
    With no relations it writes the header alone, which replaces an earlier table's relations.
    """
    frame = text_table(_COLUMNS, [list(_cells(relation)) for relation in relations])
    write_csv(frame.select(c for c in frame if c.name in _NEEDED or (c != "").any()), path)


def _cells(relation: Relation) -> Iterator[str]:
    sides = relation.first, relation.second
    yield from (relation.doc, relation.worker, relation.label)
    yield from (side.concept if isinstance(side, Span) else side for side in sides)
    for side in sides:
        yield from map(str, side[:3]) if isinstance(side, Span) else ("", "", "")
    yield "" if relation.probability is None else str(relation.probability)
    yield relation.novelty
