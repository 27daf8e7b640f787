"""A campaign's readings in the shapes that the models take, and the fit of those models."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import polars as pl

from crowdtally.campaign.answers import as_spans
from crowdtally.campaign.settings import Settings
from crowdtally.data.documents import Corpus, Document, Passage, Reading
from crowdtally.errors import InputError
from crowdtally.store import items, listings
from crowdtally.store.database import Transaction
from crowdtally.store.items import Item, StoredAnswer

if TYPE_CHECKING:
    from crowdtally.labels.result import LabelResult
    from crowdtally.spans.aggregate import SpanResult

FITTING = threading.Lock()
"""Held by a server's thread while it fits: compiled kernels may not run from two at once."""


@dataclass(frozen=True)
class Evidence:
    """Readings, with their items and workers, at one moment.

    Attributes:
        items: By name.
        groups: Each worker's group, by name.
        readings: The item's name, the worker's name and the answer of each.
    """

    settings: Settings
    items: Mapping[str, Item]
    groups: Mapping[str, str]
    readings: list[tuple[str, str, StoredAnswer]]

    @classmethod
    def load(
        cls, db: Transaction, settings: Settings, *, unread: bool = False, numbered: bool = False
    ) -> Self:
        """Read the evidence.

        Args:
            unread: Also keep the ordinary items that nobody has read.
            numbered: Name items and workers by their database ids, so that nothing made from
                the evidence says who anybody is.
        """
        found = {
            number: item._replace(name=str(number)) if numbered else item
            for number, item in items.every(db, known_only=not unread)
        }
        roster = listings.roster(db)
        names = {number: str(number) if numbered else name for number, name, *_ in roster}
        readings = [(found[i].name, names[w], answer) for i, w, answer in listings.all_answers(db)]
        readers = {worker for _, worker, _ in readings}
        groups = {
            names[number]: group for number, _, group, _ in roster if names[number] in readers
        }
        return cls(settings, {item.name: item for item in found.values()}, groups, readings)

    def documents(self) -> dict[str, Document]:
        """The items, as documents."""
        return {
            name: Document(name, item.text, tuple(Passage(*part) for part in item.passages))
            for name, item in self.items.items()
        }

    def gold(self) -> dict[str, StoredAnswer]:
        """The answers of the training and gold items."""
        return {name: item.gold for name, item in self.items.items() if item.gold is not None}

    def group_table(self) -> pl.DataFrame:
        """The worker and group of each reader who has a group."""
        return text_table(("worker", "group"), [row for row in self.groups.items() if row[1]])

    def label_table(self) -> pl.DataFrame:
        """The item, worker, label and question of each answer to a question."""
        rows = [
            (item, worker, label, question)
            for item, worker, answer in self.readings
            for question, label in dict(answer).items()
        ]
        return text_table(("item", "worker", "label", "question"), rows)

    def corpus(self, spans: Mapping[str, StoredAnswer]) -> Corpus:
        """The documents with one trusted set of spans for each that `spans` names."""
        return Corpus.annotated(self.documents(), {d: as_spans(s) for d, s in spans.items()})

    def fit_spans(self, seed: int = 0, truth: Corpus | None = None) -> "SpanResult":
        """Fit the default span model. `truth` only scores it, in the report."""
        from crowdtally.spans.aggregate import aggregate_spans

        readings = tuple(Reading(doc, by, as_spans(spans)) for doc, by, spans in self.readings)
        gold, groups = self._gold_that_was_read(), self.group_table()
        return aggregate_spans(
            Corpus(self.documents(), readings),
            gold=self.corpus(gold) if gold else None,
            groups=groups if len(groups) else None,
            truth=truth,
            price=float(self.settings.price(self.settings.recruiting.group)),
            seed=seed,
        )

    def fit_labels(self, seed: int = 0) -> "LabelResult":
        """Fit the default label model."""
        from crowdtally.labels.aggregate import aggregate_labels

        gold, groups, labels = self._gold_that_was_read(), self.group_table(), self.label_table()
        answered = set(labels["question"].unique())
        questions = [q for q in self.settings.questions if q.name in answered]
        trusted = choice_table(gold).filter(pl.col("question").is_in(list(answered)))
        return aggregate_labels(
            labels,
            gold=trusted if len(trusted) else None,
            groups=groups if len(groups) else None,
            classes={question.name: list(question.choices) for question in questions},
            positive={q.name: q.positive for q in questions if q.positive},
            seed=seed,
        )

    def _gold_that_was_read(self) -> dict[str, StoredAnswer]:
        if not self.readings:
            raise InputError("There are no readings yet.", "Try again once workers have begun.")
        read = {item for item, _, _ in self.readings}
        return {name: answer for name, answer in self.gold().items() if name in read}


def choice_table(choices: Mapping[str, StoredAnswer]) -> pl.DataFrame:
    """The item, label and question of each trusted choice."""
    rows = [(item, label, q) for item, each in choices.items() for q, label in dict(each).items()]
    return text_table(("item", "label", "question"), rows)


def text_table(columns: tuple[str, ...], rows: Sequence[Sequence[object]]) -> pl.DataFrame:
    """A table whose columns are all text, even when it has no rows."""
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
