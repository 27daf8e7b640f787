"""spaCy's training data: a `DocBin`, which is written but not read. It needs the extra `spacy`."""

from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, NoReturn

from crowdtally.data.documents import Span
from crowdtally.errors import OutputError
from crowdtally.formats.base import Format, Target
from crowdtally.formats.corpora.writing import cut_tokens, trimmed, without_overlaps
from crowdtally.formats.oddities import WarningCounts
from crowdtally.formats.source import Source

_SPAN_GROUP = "sc"
"""Where spaCy's span categorizer looks by default."""


def import_spacy() -> ModuleType:
    """Return spaCy, or say how to install it."""
    try:
        import spacy
    except ImportError as error:
        raise OutputError(
            f"Writing a .spacy file needs spaCy, which cannot be imported ({error}).",
            "Install it: pip install 'spacy>=3.8'.",
        ) from error
    module: ModuleType = spacy
    return module


def _write(target: Target) -> None:
    spacy = import_spacy()
    vocab, docs = spacy.vocab.Vocab(), spacy.tokens.DocBin(store_user_data=True)
    for (name, text, _), readings in target.corpus:
        spans = trimmed(text, readings[0].spans if readings else (), target.losses)
        tokens = list(_tokens(text, spans))
        words, spaces = [word for word, _ in tokens], [space for _, space in tokens]
        doc = spacy.tokens.Doc(vocab, words, spaces, user_data={"doc": name})
        if readings:  # Otherwise spaCy takes the entities as unknown, and not as absent.
            _annotate(doc, spans, target.losses)
        docs.add(doc)
    target.path.write_bytes(docs.to_bytes())


def _tokens(text: str, spans: Sequence[Span]) -> Iterator[tuple[str, bool]]:
    """Each token, and whether one space follows it. Any other white space is a token too."""
    done = 0
    for start, end in cut_tokens(text, spans):
        if done < start:
            yield text[done:start], False
        space = text.startswith(" ", end)
        yield text[start:end], space
        done = end + space
    if done < len(text):
        yield text[done:], False


def _annotate(doc: Any, spans: Sequence[Span], losses: WarningCounts) -> None:
    def converted(given: Sequence[Span]) -> list[Any]:
        return [doc.char_span(span.start, span.end, span.label, span.concept) for span in given]

    entities = without_overlaps(spans)
    left_out = f"Overlapping spans that are in doc.spans[{_SPAN_GROUP!r}] but not in doc.ents"
    losses.add(left_out, count=len(spans) - len(entities))
    doc.set_ents(converted(entities))
    doc.spans[_SPAN_GROUP] = converted(spans)
    if any(span.probability is not None for span in spans):
        doc.spans[_SPAN_GROUP].attrs["scores"] = [span.probability for span in spans]


def _refuse_to_read(source: Source) -> NoReturn:
    raise source.error("A .spacy file cannot be read.", "Give the corpus that it was made from.")


FORMAT = Format(
    detect=lambda source: None,
    records=_refuse_to_read,
    write=_write,
    keeps={"concepts", "probabilities"},
)
