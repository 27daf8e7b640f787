"""The tagger: it learns from a corpus, and marks spans in new documents."""

from collections.abc import Iterable, Iterator
from os import fspath
from typing import TYPE_CHECKING, Self

import numpy as np

from crowdtally import notices
from crowdtally.archive import Archive, read_archive, write_archive
from crowdtally.data.documents import Corpus, Document, Reading, Span
from crowdtally.errors import CrowdtallyError, Fittable, InputError, NotFittedError
from crowdtally.files import StrPath
from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.chain import Bioes, Transitions
from crowdtally.maths.decoding import choose_spans
from crowdtally.reports.notebook import Cell, Preview, previewed
from crowdtally.tagger import crf
from crowdtally.tagger.abbreviations import ShortFormUses, find_uses
from crowdtally.tagger.batch import TokenBatch
from crowdtally.tagger.dictionary import Dictionary, Term
from crowdtally.tagger.features import extract_features, row_numbers
from crowdtally.tagger.groups import Texts, in_groups
from crowdtally.tagger.spans import CANDIDATE_FLOOR, likely_spans, text_spans, token_spans

if TYPE_CHECKING:
    from crowdtally.tagger.encoder import Encoder

ARCHIVE_NAME = "mention tagger"
VERSION = 2
"""Version 2 adds an encoder. A tagger without one is saved as version 1, for earlier releases."""
MAX_LABELS = 50
THRESHOLD = 0.38

_NEGLIGIBLE_WEIGHT = 0.002
_CRF_WEIGHT, _ENCODER_WEIGHT = 0.3, 0.7

Tagged = Iterator[tuple[Document, list[Span]]]


@previewed
class Tagger(Fittable):
    """A linear-chain CRF that learns from hard spans or from span probabilities.

    Args:
        encoder: A transformer to fine-tune beside the CRF, whose scores are then added: a name on
            the Hugging Face Hub, or a folder. It needs the `encoder` extra.
        dictionary: Known terms, each a string or a pair of a string and its label. A match is
            evidence, and the tagger learns how far to trust it.
        epochs: Passes over the corpus. The default is 12, and up to 40 for a small corpus.
            With an encoder they are its passes: 3, and up to 20.
        seed: For the order of the text and the dropout.

    Attributes:
        labels_: The labels that it learned, sorted.
        n_documents_: How many documents it learned from.
        n_spans_: How many spans it learned from, each counted by its probability.
    """

    def __init__(
        self,
        *,
        encoder: StrPath | None = None,
        dictionary: Iterable[Term] = (),
        epochs: int | None = None,
        seed: int = 0,
    ) -> None:
        if epochs is not None and epochs < 1:
            raise InputError(f"{epochs} epochs are too few.", "Give 1 or more.", source="epochs")
        self.encoder = None if encoder is None else fspath(encoder)
        self.epochs = epochs
        self.seed = seed
        self._dictionary = Dictionary.of(dictionary)
        self._encoder: Encoder | None = None

    def fit(self, corpus: Corpus) -> Self:
        """Learn from each document that has a reading. A span with no probability is certain."""
        readings = _single_readings(corpus)
        labels = sorted({span.label for reading in readings for span in reading.spans})
        if not labels:
            raise InputError("There are no spans to learn from.", "Give an annotated corpus.")
        if len(labels) > MAX_LABELS:
            raise InputError(
                f"The spans have {len(labels):,} labels, and a tagger can learn {MAX_LABELS}.",
                "Merge some of them, or all of them with --one-label.",
            )
        batch = TokenBatch.read([corpus.documents[reading.doc].text for reading in readings])
        spans, n_widened = token_spans(batch, (reading.spans for reading in readings), labels)
        if not spans.probability.any():
            problem = "No span has both words and a probability above 0."
            raise InputError(problem, "Check the corpus.")
        if n_widened:
            notices.warn(
                "Spans that begin or end inside a word were widened to whole words: "
                f"{n_widened:,} of {len(spans.start):,}."
            )
        scheme = Bioes(len(labels))
        targets = crf.state_targets(spans, scheme, batch.n_tokens)
        epochs = min(max(12, 500_000 // batch.n_tokens), 40)
        if self.encoder is None:
            epochs = self.epochs or epochs
        else:
            self._encoder = encoder_class().pretrained(self.encoder, labels, self.seed)
            self._encoder.learn(batch, targets, self.epochs, self.seed)
        features = extract_features(batch, find_uses(batch), self._dictionary)
        buckets = features.buckets()
        features = features.renumbered(row_numbers(buckets))
        weights, step = crf.learn(
            features, targets, batch.bounds, scheme, epochs=epochs, seed=self.seed
        )
        kept = np.flatnonzero(np.abs(weights[1:]).max(axis=1) > _NEGLIGIBLE_WEIGHT)
        self.labels_, self.n_documents_ = labels, len(readings)
        self.n_spans_ = round(float(targets[:, scheme.opens].sum()))
        self._adopt(buckets[kept], weights[kept + 1].astype(np.float16), step)
        return self

    def tag(self, documents: Texts, threshold: float = THRESHOLD) -> Tagged:
        """Yield each document with its spans, which do not overlap, reading a few at a time.

        Args:
            threshold: The probability that a span must pass. A lower one finds more spans.
        """
        if not CANDIDATE_FLOOR <= threshold < 1:
            raise InputError(
                f"A threshold of {threshold} is out of range.",
                f"Give a probability from {CANDIDATE_FLOOR} up to, but not including, 1.",
            )
        return self._stream(documents, threshold)

    def candidates(self, documents: Texts) -> Tagged:
        """Yield each document with every span of probability 0.02 or more. They may overlap."""
        return self._stream(documents, None)

    def save(self, path: StrPath, *, inputs: Iterable[StrPath | None] = ()) -> None:
        """Write one file, which may not replace any of `inputs`."""
        contents = {
            "labels": self.labels_,
            "n_documents": self.n_documents_,
            "n_spans": self.n_spans_,
            "epochs": self.epochs,
            "seed": self.seed,
        }
        arrays = {
            "buckets": self._buckets,
            "weights": self._weights.features[1:].astype(np.float16),
            "step": self._weights.step,
            "terms": self._dictionary.keys,
            "term_kinds": self._dictionary.labels,
        }
        archive = Archive(ARCHIVE_NAME, 1, contents, arrays)
        if self._encoder is not None:
            contents["encoder"] = self.encoder
            archive = archive._replace(version=VERSION, files=self._encoder.files())
        write_archive(path, archive, inputs=inputs)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a tagger that `save` wrote."""
        _, version, contents, arrays, files = read_archive(path, ARCHIVE_NAME, VERSION)
        try:
            tagger = cls(epochs=contents["epochs"], seed=contents["seed"])
            tagger.labels_ = [str(label) for label in contents["labels"]]
            tagger.n_documents_, tagger.n_spans_ = contents["n_documents"], contents["n_spans"]
            terms = np.stack([arrays["terms"], arrays["term_kinds"].astype(np.uint64)])
            tagger._dictionary = Dictionary(terms[0], terms[1].astype(np.int64))
            tagger._adopt(arrays["buckets"], arrays["weights"], arrays["step"])
            if version > 1:
                tagger.encoder = str(contents["encoder"])
                tagger._encoder = encoder_class().from_files(files, tagger.labels_)
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise InputError("This tagger is damaged.", "Train it again.", source=path) from error
        return tagger

    def _adopt(self, buckets: Ints, weights: Floats, step: Floats) -> None:
        """Take up learned or saved weights. Reshaping checks them, as the kernels do not."""
        self._scheme = Bioes(len(self.labels_))
        n_states = self._scheme.n_states
        table = np.zeros((len(buckets) + 1, n_states), dtype=np.float32)
        table[1:] = np.asarray_chkfinite(weights).reshape(len(buckets), n_states)
        self._weights = crf.Weights(table, np.asarray_chkfinite(step).reshape(n_states, n_states))
        self._buckets, self._rows = buckets, row_numbers(buckets)

    def _preview(self) -> Preview:
        rows: list[tuple[str, Cell]] = [("dictionary terms", len(self._dictionary.keys))]
        if self.encoder is not None:
            rows.append(("encoder", self.encoder))
        if not hasattr(self, "labels_"):
            return Preview("Tagger, not fitted", rows)
        learned = [("documents", self.n_documents_), ("spans", self.n_spans_)]
        labels = ("labels", ", ".join(self.labels_))
        return Preview("Tagger, fitted", [labels, *learned, *rows], rest=".labels_")

    def _find(self, documents: list[Document], threshold: float | None) -> Tagged:
        """Tag documents together. Without a threshold, every candidate is kept."""
        batch = TokenBatch.read([document.text for document in documents])
        uses = find_uses(batch)
        found = likely_spans(*self._scores(batch, uses), batch, uses, len(self.labels_))
        if threshold is not None:
            found = found.take(choose_spans(found, threshold))
        return zip(documents, text_spans(batch, found, self.labels_), strict=True)

    def _scores(self, batch: TokenBatch, uses: ShortFormUses) -> tuple[Floats, Transitions]:
        """The chain's scores for each token's states, and for the steps between states."""
        features = extract_features(batch, uses, self._dictionary).renumbered(self._rows)
        weights = self._weights
        scores = crf.token_scores(features, weights.features)
        if self._encoder is not None:
            scores = _CRF_WEIGHT * scores + _ENCODER_WEIGHT * self._encoder.token_scores(batch)
            weights = weights._replace(step=_CRF_WEIGHT * weights.step)
        return scores, weights.transitions(self._scheme)

    def _stream(self, documents: Texts, threshold: float | None) -> Tagged:
        if not hasattr(self, "labels_"):
            raise NotFittedError.of(self)
        return (pair for group in in_groups(documents) for pair in self._find(group, threshold))


def encoder_class() -> "type[Encoder]":
    """Import `Encoder`, or say how to install what it needs."""
    try:
        from crowdtally.tagger.encoder import Encoder
    except ImportError as error:
        raise CrowdtallyError(
            f"An encoder needs PyTorch and transformers, which cannot be imported ({error}).",
            "In crowdtally's clone, install them: pip install '.[encoder]'.",
        ) from error
    return Encoder


def _single_readings(corpus: Corpus) -> list[Reading]:
    """The corpus's readings, in an order that does not depend on its own."""
    for doc, readings in corpus.readings_by_doc().items():
        if doc not in corpus.documents:
            raise InputError(
                f"The text of document {doc!r} is missing.", "Give the texts with --documents."
            )
        if len(readings) > 1:
            raise InputError(
                f"Document {doc!r} has {len(readings)} readings, and a tagger learns from one.",
                "Merge them with aggregate_spans, or call train_tagger, which does so.",
            )
    return sorted(corpus.readings, key=lambda own: (corpus.documents[own.doc].text, own.doc))
