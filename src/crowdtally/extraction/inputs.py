"""The corpora that an ask is given: the one to ask about, and those that hold answers."""

from collections.abc import Collection, Iterable
from pathlib import Path

from crowdtally.data.classes import class_key
from crowdtally.data.documents import Corpus, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.corpus import Documents
from crowdtally.formats.options import TableOptions
from crowdtally.spans.inputs import Spans, as_corpus, as_trusted, single_readings
from crowdtally.spans.result import SpanResult

Merged = Spans | SpanResult


def read_merged(given: Merged, documents: Documents | None, options: TableOptions) -> Corpus:
    """Read a corpus that has its text, and one set of mentions for each document."""
    source = source_of(given, "corpus")
    if isinstance(given, SpanResult):
        return given.corpus
    corpus = as_corpus(_table_in(given), documents, options)
    if not corpus.readings_by_doc().keys() <= corpus.documents.keys():
        raise InputError("These spans came without their text.", "Give --documents.", source=source)
    single_readings(corpus, source)
    return corpus


def read_answers(given: Merged, asked: Corpus, options: TableOptions) -> Corpus:
    """Read trusted answers for some of a corpus's documents, with offsets that fit its text."""
    source = source_of(given, "answers")
    answers = read_beside(given, asked.documents, options)
    if single_readings(answers, source).keys().isdisjoint(asked.readings_by_doc()):
        remedy = f"Check that it has ids such as {next(iter(asked.documents))!r}."
        raise InputError("This has answers for none of the documents.", remedy, source=source)
    return answers


def read_beside(given: Merged, documents: Documents | None, options: TableOptions) -> Corpus:
    """Read a corpus other than the one that `options` are for."""
    if isinstance(given, SpanResult):
        return given.corpus
    return as_trusted(_table_in(given), documents, options)


def mentions_by_doc(
    corpus: Corpus, labels: Collection[str], source: StrPath, *, each: bool = True
) -> dict[str, list[Span]]:
    """The spans that have these labels, in any letter case. `each` of them must occur, or one."""
    keys = {class_key(label): label for label in labels}
    used = {span.label for reading in corpus.readings for span in reading.spans}
    missing = [label for key, label in keys.items() if key not in map(class_key, used)]
    if missing and (each or len(missing) == len(keys)):
        remedy = f"Choose from {listed(used)}." if used else "Give a corpus that has mentions."
        raise InputError(f"No mention has the label {missing[0]!r}.", remedy, source=source)
    wanted = {label for label in used if class_key(label) in keys}
    found: dict[str, list[Span]] = {}
    for doc, _, spans in sorted(corpus.readings, key=lambda reading: reading[:2]):
        found.setdefault(doc, []).extend(span for span in spans if span.label in wanted)
    return found


def listed(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    first = sorted(names)
    return ", ".join(map(repr, first[:12])) + ", …" * (len(first) > 12)


def _table_in(given: Spans) -> Spans:
    """The folder of `aggregate spans` stands for its merged spans."""
    table = Path(given, "spans.csv") if is_path(given) else None
    return table if table is not None and table.is_file() else given
