"""Merging a crowd's spans: read, fit, and hand back a result that can be reported and saved."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import polars as pl

from crowdtally import files, notices
from crowdtally.adaptive.policy import Policy
from crowdtally.data.documents import Corpus, Document
from crowdtally.data.frames import Frame, like
from crowdtally.errors import InputError
from crowdtally.files import StrPath, paths_among
from crowdtally.formats.corpus import Documents, stream_documents, write_corpus
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.output import write_csv, write_json
from crowdtally.reports.notebook import Cell, Preview, previewed
from crowdtally.reports.ranking import with_ranks
from crowdtally.spans.agreement import Agreement, agreement, span_agreement_summary
from crowdtally.spans.disputes import IS_DISPUTED, IS_EVEN, marked_spans
from crowdtally.spans.evaluation import Evaluation
from crowdtally.spans.flags import warning_sign
from crowdtally.spans.inputs import (
    Groups,
    Spans,
    SpansByDoc,
    read_crowd_and_gold,
    read_memberships,
    read_trusted,
)
from crowdtally.spans.models import SequenceModel, SpanModel, SpanVote
from crowdtally.spans.models.base import span_rows, spans_by_doc
from crowdtally.spans.table import SpanTable
from crowdtally.spans.workers import worker_table

RESTS_ON = (
    "Probabilities and workers' scores are the model's own view, and cannot see a mistake that "
    "workers share. `crowdtally audit draw` checks the result on a sample."
)


@previewed
@dataclass(frozen=True, repr=False, eq=False)
class SpanResult:
    """A merged corpus. Its tables are the same kind of data frame as the input, or else Polars."""

    table: SpanTable
    model: SpanModel
    documents: Mapping[str, Document]
    gold: SpansByDoc
    truth: SpansByDoc
    price: float
    seed: int
    warnings: list[str]
    inputs: tuple[StrPath, ...]
    original: object

    @property
    def spans(self) -> Frame:
        """The merged spans: doc, start, end, label, text, probability, votes, readers."""
        return like(self._spans, self.original)

    @cached_property
    def candidates(self) -> Frame:
        """Every span of probability 0.02 or more, overlapping or not, with the same columns."""
        return like(span_rows(self.table, self.model.candidates()), self.original)

    @property
    def workers(self) -> Frame:
        """Each worker's precision, recall and F against the consensus, any flag, and their rank."""
        return like(self.worker_table, self.original)

    @property
    def corpus(self) -> Corpus:
        """The documents that were read, with the merged spans."""
        return Corpus.annotated(self.documents, spans_by_doc(self.table, self.model.consensus_))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Settings, counts, agreement, warnings and, with gold or truth, the scores."""
        table, model = self.table, self.model
        return {
            "model": model.name,
            "settings": model.settings() | {"seed": self.seed, "price": self.price},
            "counts": {
                "documents": len(table.docs),
                "workers": len(table.workers),
                "groups": sum(map(bool, table.groups)),
                "readings": len(table.reading_doc),
                "marks": len(table.marks.owner),
                "spans": self._spans.height,
                "gold": len(self.gold),
                "disputed": self.marked.filter(IS_DISPUTED).height,
                "evenly_split": self.marked.filter(IS_EVEN).height,
            },
            "labels": list(table.labels),
            "convergence": {"converged": model.converged_, "iterations": model.iterations_},
            "agreement": span_agreement_summary(table, self.seed),
            "scores": self.evaluation.record() if self.evaluation else None,
            "rests_on": RESTS_ON,
            "warnings": self.warnings,
        }

    @cached_property
    def worker_table(self) -> pl.DataFrame:
        rates = worker_table(self.table, self.model.consensus_)
        return with_ranks(rates.with_columns(flag=warning_sign()), "f")

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.table)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        if not (spans := self.truth or self.gold):
            return None
        against: Literal["gold", "truth"] = "truth" if self.truth else "gold"
        return Evaluation(self.table, self.model, against, spans, self.price, self.seed)

    @property
    def opinion(self) -> pl.DataFrame:
        """The consensus that is scored and shown: without gold, where that was held out."""
        return self.evaluation.consensus if self.evaluation else self.model.consensus_

    @cached_property
    def marked(self) -> pl.DataFrame:
        return marked_spans(self.table, self.opinion, self.model.consensus_)

    def report(self) -> str:
        """Return the report, as one page of HTML."""
        from crowdtally.spans.report.page import render_span_report  # Matplotlib is slow to import.

        return render_span_report(self)

    def save(self, folder: StrPath) -> None:
        """Write the tables, the documents, summary.json and report.html, all or none."""
        with files.new_files(folder, inputs=self.inputs) as scratch:
            # A table with no rows at all would be refused as incomplete by whatever reads it next.
            spans = self._spans if self._spans.height else self._with_bare_documents(self._spans)
            write_csv(spans, scratch / "spans.csv")
            candidates = span_rows(self.table, self.model.candidates())
            write_csv(self._with_bare_documents(candidates), scratch / "candidates.csv")
            write_csv(self.worker_table, scratch / "workers.csv")
            disputed = self.marked.filter(IS_DISPUTED)
            disputes = span_rows(self.table, disputed).with_columns(disputed["kept"])
            write_csv(disputes, scratch / "disputes.csv")
            if self.evaluation:
                write_csv(self.evaluation.disagreements, scratch / "disagreements.csv")
            if self.documents and not self._has_documents(Path(folder) / "documents.jsonl"):
                write_corpus(Corpus(self.documents), scratch / "documents.jsonl")
            write_json(self.summary, scratch / "summary.json")
            (scratch / "report.html").write_text(self.report(), encoding="utf-8", errors="replace")

    def _preview(self) -> Preview:
        table = self.table
        rows: list[tuple[str, Cell]] = [
            ("model", self.model.name),
            ("spans", self._spans.height),
            ("labels", ", ".join(table.labels)),
            ("documents", len(table.docs)),
            ("workers", len(table.workers)),
            ("F between two readers", self.agreement.pairwise_f),
            ("warnings", len(self.warnings)),
        ]
        return Preview("SpanResult", rows, rest=".summary")

    def _with_bare_documents(self, spans: pl.DataFrame) -> pl.DataFrame:
        """Add an empty row for each document that has no span."""
        bare = sorted(set(self.table.docs) - set(spans["doc"]))
        return pl.concat([spans, pl.DataFrame({"doc": bare}, {"doc": pl.String})], how="diagonal")

    def _has_documents(self, path: Path) -> bool:
        """Whether the folder holds the text already, as when it is the input's own folder."""
        try:
            there = {doc.id: doc.text for doc in stream_documents(path)} if path.is_file() else {}
        except InputError:
            return False
        return all(there.get(doc.id) == doc.text for doc in self.documents.values())

    @cached_property
    def _spans(self) -> pl.DataFrame:
        return span_rows(self.table, self.model.consensus_.filter("chosen"))


def aggregate_spans(
    annotations: Spans,
    documents: Documents | None = None,
    *,
    gold: Spans | None = None,
    groups: Groups | None = None,
    truth: Spans | None = None,
    model: Literal["auto", "vote"] = "auto",
    k: int | None = None,
    beta: float = 1.0,
    tagger: bool = False,
    price: float = Policy.price,
    seed: int = 0,
    options: TableOptions = DETECT,
) -> SpanResult:
    """Merge several workers' spans into one corpus. Nothing is drawn or written until `save`.

    Args:
        annotations: Who marked what: a file in any span format, a data frame or a corpus.
        documents: The text, where `annotations` has only offsets.
        gold: Trusted spans for some documents. The default model keeps them and learns from them.
            With neither this nor `truth`, it is what a tool's export marks as right.
        groups: Each worker's group.
        truth: Trusted spans that only score the result. Without it, the gold does.
        model: `auto` for the sequence model, or `vote`.
        k: The votes that a span needs, for `vote`.
        beta: For `auto`: above 1 favours recall, and below 1 precision.
        tagger: For `auto`: hear a tagger as one more reader. Much slower, and a little better.
        price: What one reading costs, for the report's cost curve.
        seed: The same input and seed give the same result.
        options: How to read `annotations`, if it is a table.
    """
    estimator = _estimator(model, k, beta, tagger, seed)
    if not 0 <= price < math.inf:
        raise InputError(f"A reading cannot cost {price}.", "Give a price of 0 or more.")
    with notices.collecting() as warnings:
        crowd, marked = read_crowd_and_gold(annotations, documents, options)
        if not crowd.documents and tagger:
            raise InputError("The tagger needs the text.", "Give it with --documents.")
        if not crowd.documents and model == "auto":
            notices.warn("Without the text, the model is less accurate. Give it with --documents.")
        trusted = marked if gold is None and truth is None else gold
        known = None if trusted is None else read_trusted(trusted, "gold", crowd, options)
        aside = None if truth is None else read_trusted(truth, "truth", crowd, options)
        table = SpanTable.from_corpus(crowd, known, read_memberships(groups, crowd, options))
        if table.readers.max() == 1:
            notices.warn("No document has two readers, so workers cannot be checked by each other.")
        estimator.fit(table)
    return SpanResult(
        table=table,
        model=estimator,
        documents={doc: crowd.documents[doc] for doc in table.docs if crowd.documents},
        gold=known or {},
        truth=aside or {},
        price=price,
        seed=seed,
        warnings=warnings,
        inputs=paths_among(annotations, documents, gold, groups, truth),
        original=annotations,
    )


def _estimator(model: str, k: int | None, beta: float, tagger: bool, seed: int) -> SpanModel:
    if model == "vote":
        if tagger:
            raise InputError("--tagger is for the default model.", "Leave out --model vote.")
        if beta != 1:
            raise InputError("--beta is for the default model.", "For a vote, use --k.")
        return SpanVote(k)
    if model != "auto":
        raise InputError(f"There is no span model named {model!r}.", "Choose auto or vote.")
    if k is not None:
        raise InputError("The default model needs no K.", "Add --model vote, or leave out --k.")
    return SequenceModel(beta=beta, seed=seed, tagger=tagger)
