"""Training a tagger on a corpus, or on what the span model made of a crowd."""

from collections.abc import Iterable
from pathlib import Path

from crowdtally import notices
from crowdtally.data.documents import Corpus, Span
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path
from crowdtally.formats.corpus import Documents, read_corpus
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.terms import read_terms
from crowdtally.spans.aggregate import SpanResult, aggregate_spans
from crowdtally.spans.inputs import Spans, as_corpus, map_spans
from crowdtally.spans.models.tagger_opinion import sharpened
from crowdtally.tagger.dictionary import Term
from crowdtally.tagger.model import Tagger

_CANDIDATES, _CHOSEN = "candidates.csv", "spans.csv"


def train_tagger(
    corpus: Spans | SpanResult,
    documents: Documents | None = None,
    *,
    encoder: StrPath | None = None,
    epochs: int | None = None,
    dictionary: StrPath | Iterable[Term] | None = None,
    one_label: str | None = None,
    hard: bool = False,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> Tagger:
    """Train a mention tagger. Documents that nobody read are left out.

    Args:
        corpus: Annotated documents in any format, or the result or folder of `aggregate_spans`.
            Several workers' readings of a document are merged first.
        documents: The text, where `corpus` has only offsets.
        encoder: A transformer to fine-tune: a name on the Hugging Face Hub, or a folder.
        epochs: Passes over the corpus, if not those that `Tagger` would make.
        dictionary: Known terms, or a file of them.
        one_label: A label to give every span, in place of its own.
        hard: Take the spans as certain. Of a crowd's, use only those that were chosen.
        seed: For the order of the text and the dropout.
        options: How to read a table.
    """
    if one_label is not None and not one_label.strip():
        raise InputError("The one label is empty.", "Give a name, as in --one-label Disease.")
    if is_path(dictionary):
        dictionary = read_terms(dictionary)
    terms = () if dictionary is None else dictionary
    tagger = Tagger(encoder=encoder, dictionary=terms, epochs=epochs, seed=seed)
    if isinstance(corpus, SpanResult):
        training = _from_result(corpus, hard)
    elif is_path(corpus) and _is_merge(Path(corpus)):
        training = _from_folder(Path(corpus), documents, hard)
    else:
        training = _merged(as_corpus(corpus, documents, options), hard, seed)
    if hard:
        training = map_spans(training, lambda span: span._replace(probability=None))
    if one_label is not None:
        training = map_spans(training, lambda span: span._replace(label=one_label.strip()))
    try:
        return tagger.fit(training)
    except InputError as error:
        error.source = error.source or (str(corpus) if is_path(corpus) else None)
        raise


def _merged(corpus: Corpus, hard: bool, seed: int) -> Corpus:
    """One reading of each document: a crowd's are merged by the default span model."""
    if len(corpus.readings) == len(corpus.readings_by_doc()) or not corpus.documents:
        return corpus
    notices.warn(
        "Some documents have several readings, so they are merged first. To use gold or groups, "
        "run `crowdtally aggregate spans` and train on its folder."
    )
    return _from_result(aggregate_spans(corpus, seed=seed), hard)


def _from_result(result: SpanResult, hard: bool) -> Corpus:
    if hard or not len(result.candidates):
        return result.corpus
    candidates = read_corpus(result.candidates, documents=result.documents)
    return map_spans(_covering(candidates, result.corpus), _sharpened)


def _is_merge(path: Path) -> bool:
    """Whether this is a folder that `aggregate spans` wrote, or one of its tables of spans."""
    folder = path.parent if path.name in (_CANDIDATES, _CHOSEN) else path
    return (folder / _CANDIDATES).is_file()


def _from_folder(path: Path, documents: Documents | None, hard: bool) -> Corpus:
    folder = path if path.is_dir() else path.parent
    corpus = read_corpus(folder / _CANDIDATES, documents=documents)
    if hard or path.name == _CHOSEN:
        corpus = _covering(read_corpus(folder / _CHOSEN, documents=corpus.documents), corpus)
        if not hard:
            notices.warn("Give this file's folder to learn from the doubtful spans too.", path)
    return map_spans(corpus, _sharpened)


def _sharpened(span: Span) -> Span:
    return span._replace(
        probability=sharpened(1.0 if span.probability is None else span.probability)
    )


def _covering(corpus: Corpus, read: Corpus) -> Corpus:
    """Add an empty reading for each document that was read, but has no spans in `corpus`."""
    spans = {reading.doc: reading.spans for reading in corpus.readings}
    return Corpus.annotated(read.documents, dict.fromkeys(read.readings_by_doc(), ()) | spans)
