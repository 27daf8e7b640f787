"""Reading a vocabulary, from a table, a data frame or an OBO file."""

from dataclasses import fields

from crowdtally.data.frames import Frame
from crowdtally.data.vocabulary import Vocabulary
from crowdtally.files import StrPath, is_path
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import frame_table, open_table
from crowdtally.formats.vocabularies.entries import check_size, gather
from crowdtally.formats.vocabularies.obo import is_obo, obo_entries
from crowdtally.formats.vocabularies.table import ACCEPTED, VocabularyOptions, table_entries


def read_vocabulary(given: StrPath | Frame, options: TableOptions = DETECT) -> Vocabulary:
    """Read concepts and their names.

    Args:
        given: A table with `concept` and `name`, an OBO file, or one of CTD's vocabularies.
        options: Of these, `sheet`, `delimiter` and `encoding` apply.
    """
    options = VocabularyOptions(**{f.name: getattr(options, f.name) for f in fields(TableOptions)})
    if not is_path(given):
        return gather(table_entries(frame_table(given, "vocabulary", options)), "vocabulary")
    source = Source(given, options)
    check_size(source.path)
    if source.syntax in ("xml", "folder"):
        raise source.error("This is XML or a folder, which is not read as a vocabulary.", ACCEPTED)
    entries = obo_entries(source) if is_obo(source) else table_entries(open_table(source))
    return gather(entries, source.path)
