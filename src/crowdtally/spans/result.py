"""A merged corpus, with its tables, its summary and its report."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import polars as pl

from crowdtally import notices
from crowdtally.comparison.merged import compare_models, with_model_names
from crowdtally.data.documents import Corpus, Document
from crowdtally.data.frames import Frame, like
from crowdtally.errors import InputError
from crowdtally.files import StrPath, new_files
from crowdtally.formats.corpora.relation_table import relations_file, write_beside
from crowdtally.formats.corpus import stream_documents, write_corpus
from crowdtally.formats.output import write_csv, write_json
from crowdtally.reports.notebook import Cell, Preview, previewed
from crowdtally.reports.ranking import with_ranks
from crowdtally.spans.acceptance import acceptance_by_worker, acceptance_summary
from crowdtally.spans.agreement import Agreement, agreement, span_agreement_summary
from crowdtally.spans.comparison import span_crowd
from crowdtally.spans.disputes import IS_DISPUTED, IS_EVEN, marked_spans
from crowdtally.spans.evaluation import Evaluation
from crowdtally.spans.flags import accepting_sign, warning_sign
from crowdtally.spans.inputs import (
    SpansByDoc,
)
from crowdtally.spans.linking import Linked, Linker, has_concepts
from crowdtally.spans.models import SpanModel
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
    trusted: Corpus
    linker: Linker | None
    linked: Linked | None
    members: pl.DataFrame | None = None

    @property
    def spans(self) -> Frame:
        """The merged spans: doc, start, end, label, text, probability, votes, readers.

        A column `concept` follows if any span has one.
        """
        return like(self._spans, self.original)

    @cached_property
    def candidates(self) -> Frame:
        """Every span of probability 0.02 or more, overlapping or not, and without concepts."""
        return like(span_rows(self.table, self.model.candidates()), self.original)

    @property
    def workers(self) -> Frame:
        """Each worker's precision, recall and F against the consensus, any flag, and their rank."""
        return like(self.worker_table, self.original)

    @property
    def corpus(self) -> Corpus:
        """The documents that were read, with the merged spans, their concepts and the relations."""
        return self.linked.corpus if self.linked else self._unlinked(self.model.consensus_)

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
            **({"links": self.linked.record()} if self.linked else {}),
            **({"suggestions": self._acceptance()} if table.suggested.drawn.any() else {}),
            **compare_models(lambda: span_crowd(table), self.members, self.seed),
            "rests_on": RESTS_ON,
            "warnings": self.warnings,
        }

    @cached_property
    def worker_table(self) -> pl.DataFrame:
        rates = with_model_names(worker_table(self.table, self.model.consensus_), self.members)
        if not self.table.suggested.drawn.any():
            return with_ranks(rates.with_columns(flag=warning_sign()), "f")
        aided = acceptance_by_worker(self.table)
        flag = pl.coalesce(pl.lit(aided.select(accepting_sign()).to_series()), warning_sign())
        return with_ranks(rates.with_columns(flag=flag), "f").hstack(aided)

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.table.unaided())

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

    @property
    def opinion_corpus(self) -> Corpus:
        """The `opinion` as a corpus. Where gold was held out, so are its ids and relations."""
        if not (self.evaluation and self.evaluation.cross_validated):
            return self.corpus
        corpus = self._unlinked(self.opinion)
        with notices.collecting(quiet=True):
            return self.linker.link(corpus).corpus if self.linker else corpus

    @cached_property
    def marked(self) -> pl.DataFrame:
        return marked_spans(self.table, self.opinion, self.model.consensus_)

    def report(self) -> str:
        """Return the report, as one page of HTML."""
        from crowdtally.spans.report.page import render_span_report  # Matplotlib is slow to import.

        return render_span_report(self)

    def save(self, folder: StrPath) -> None:
        """Write the tables, the documents, summary.json and report.html, all or none."""
        relations = self.linked.corpus.relations if self.linked else ()
        beside = [relations_file(each) for each in self.inputs if Path(each).is_file()]
        with new_files(folder, inputs=[*self.inputs, *beside]) as scratch:
            write_beside(relations, Path(folder) / "spans.csv", scratch)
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

    def _acceptance(self) -> dict[str, Any]:
        return acceptance_summary(self.table, self.model.consensus_, self.truth or self.gold)

    def _unlinked(self, consensus: pl.DataFrame) -> Corpus:
        return Corpus.annotated(self.documents, spans_by_doc(self.table, consensus))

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
        rows = span_rows(self.table, self.model.consensus_.filter("chosen"))
        if not (self.linked and has_concepts(self.corpus)):
            return rows
        concepts = [span.concept or None for own in self.corpus.readings for span in own.spans]
        return rows.with_columns(concept=pl.Series(concepts, dtype=pl.String))
