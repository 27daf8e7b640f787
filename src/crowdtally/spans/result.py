"""The result of merging spans: its tables, its report, and the folder that it is saved as."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crowdtally import files
from crowdtally.data.documents import Corpus, Document
from crowdtally.data.frames import Frame, like
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.corpus import stream_documents, write_corpus
from crowdtally.formats.output import write_csv, write_json
from crowdtally.spans.evaluation.against_truth import Evaluation, evaluate
from crowdtally.spans.evaluation.agreement import Agreement, agreement
from crowdtally.spans.inputs import ByDoc
from crowdtally.spans.models import SpanModel
from crowdtally.spans.models.base import spans_by_doc
from crowdtally.spans.policy import SpanOutlook, doubt, span_outlook
from crowdtally.spans.table import MarkTable
from crowdtally.spans.workers import worker_table

RESTS_ON = (
    "Probabilities and workers' scores are the model's own view, and cannot see a mistake that "
    "workers share. `crowdtally audit draw` checks the result on a sample."
)


@dataclass(frozen=True, repr=False, eq=False)
class SpanResult:
    """A merged corpus. Its tables are the same kind of data frame as the input, or else Polars."""

    table: MarkTable
    model: SpanModel
    documents: Mapping[str, Document]
    gold: ByDoc
    truth: ByDoc
    price: float
    seed: int
    warnings: list[str]
    inputs: tuple[StrPath, ...]
    original: object

    @property
    def spans(self) -> Frame:
        """The merged spans: doc, start, end, label, text, probability, votes, readers."""
        return like(self._spans, self.original)

    @property
    def candidates(self) -> Frame:
        """Every span of probability 0.02 or more, overlapping or not, with the same columns."""
        return like(self._candidates, self.original)

    @property
    def workers(self) -> Frame:
        """Each worker's precision, recall and F against the consensus, with 90% intervals."""
        return like(self._workers, self.original)

    @property
    def doubt(self) -> Frame:
        """Each document's readers, and how many of its spans are expected to be wrong or missed."""
        errors = doubt(self.table, self.model.consensus_)
        columns = {"doc": self.table.docs, "readers": self.table.readers, "doubt": errors}
        return like(pl.DataFrame(columns), self.original)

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
            },
            "labels": list(table.labels),
            "convergence": {"converged": model.converged_, "iterations": model.iterations_},
            "agreement": {
                "pairwise_f": self._agreement.pairwise_f,
                "token_alpha": self._agreement.token_alpha,
            },
            "scores": self._evaluation.record() if self._evaluation else None,
            "rests_on": RESTS_ON,
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        return f"<SpanResult: {self._spans.height:,} spans in {len(self.table.docs):,} documents>"

    def outlook(self) -> SpanOutlook:
        """What the adaptive policy needs to value another reading of each document."""
        return span_outlook(self.table, self.model.consensus_)

    def report(self) -> str:
        """Return the report, as one page of HTML."""
        from crowdtally.spans.report.page import render_span_report  # Matplotlib is slow to import.

        return render_span_report(
            self.table,
            self.model.consensus_,
            self._workers,
            self._agreement,
            self._evaluation,
            self.summary,
        )

    def save(self, folder: StrPath) -> None:
        """Write the tables, the documents, summary.json and report.html, all or none."""
        with files.new_files(folder, inputs=self.inputs) as scratch:
            self._write_tables(scratch, Path(folder))
            write_json(self.summary, scratch / "summary.json")
            (scratch / "report.html").write_text(self.report(), encoding="utf-8", errors="replace")

    def _write_tables(self, scratch: Path, folder: Path) -> None:
        """Write the tables and documents into `scratch`, on their way to `folder`."""
        # A table with no rows at all would be refused as incomplete by whatever reads it next.
        spans = self._spans if self._spans.height else self._with_bare_documents(self._spans)
        write_csv(spans, scratch / "spans.csv")
        write_csv(self._with_bare_documents(self._candidates), scratch / "candidates.csv")
        write_csv(self._workers, scratch / "workers.csv")
        if self.documents and not self._has_documents(folder / "documents.jsonl"):
            write_corpus(Corpus(self.documents), scratch / "documents.jsonl")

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

    @cached_property
    def _candidates(self) -> pl.DataFrame:
        return span_rows(self.table, self.model.candidates())

    @cached_property
    def _workers(self) -> pl.DataFrame:
        return worker_table(self.table, self.model.consensus_).with_columns(
            pl.col(pl.Float64).round(6)
        )

    @cached_property
    def _agreement(self) -> Agreement:
        return agreement(self.table)

    @cached_property
    def _evaluation(self) -> Evaluation | None:
        if not (self.truth or self.gold):
            return None
        return evaluate(
            self.table,
            self.model,
            "truth" if self.truth else "gold",
            self.truth or self.gold,
            price=self.price,
            seed=self.seed,
        )


def span_rows(table: MarkTable, spans: pl.DataFrame) -> pl.DataFrame:
    """Spell rows of a consensus as spans.csv has them."""
    texts = table.text.texts
    places = spans.select("doc", "start", "end").rows()
    quoted = [texts[doc][start:end] if texts else None for doc, start, end in places]
    return spans.select(
        doc=pl.Series(table.docs, dtype=pl.String).gather(spans["doc"]),
        start="start",
        end="end",
        label=pl.Series(table.labels, dtype=pl.String).gather(spans["label"]),
        text=pl.Series(quoted, dtype=pl.String),
        probability=pl.col("probability").round(6),
        votes="votes",
        readers=table.readers[spans["doc"].to_numpy()].astype(np.int64),
    )
