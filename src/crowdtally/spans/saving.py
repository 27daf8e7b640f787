"""Keeping relations.csv true to the table of merged spans that it lies beside."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from crowdtally import files, notices
from crowdtally.data.documents import Relation
from crowdtally.errors import OutputError
from crowdtally.files import StrPath
from crowdtally.formats.corpora.beside import tables_sharing
from crowdtally.formats.corpora.relation_table import relations_file, write_relations


@contextmanager
def saving_relations(
    relations: Sequence[Relation], table: Path, inputs: Sequence[StrPath]
) -> Iterator[Path]:
    """Do as `files.new_files` in the table's folder, and add its relations or remove stale ones."""
    path = relations_file(table)
    if (relations or path.is_file()) and (others := tables_sharing(table)):
        problem = f"{others[0].name} is here, and cannot share {path.name} with {table.name}."
        raise OutputError(problem, "Choose another folder for the output.", source=table.parent)
    stale = not relations and path.is_file() and table.is_file()
    protected = [*inputs, *(relations_file(each) for each in inputs if Path(each).is_file())]
    with files.new_files(table.parent, inputs=protected) as scratch:
        yield scratch
        if relations or stale:  # Emptied first, so that old and new files are never mixed.
            write_relations(relations, scratch / path.name)
    if stale:
        path.unlink(missing_ok=True)
    elif not relations and path.is_file():
        notices.warn(f"This file is not from the merge, but will be read with {table.name}.", path)
