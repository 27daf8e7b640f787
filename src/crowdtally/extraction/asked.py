"""What an ask made: its questions as tables, and the record by which answers are applied."""

import hashlib
import json
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any

import polars as pl

from crowdtally.campaign.items.adding import Added
from crowdtally.campaign.settings import Gold, Training
from crowdtally.data.documents import Corpus
from crowdtally.data.frames import Frame, like
from crowdtally.errors import InputError
from crowdtally.extraction.folder import Record, write_folder
from crowdtally.files import StrPath
from crowdtally.formats.output import text_table
from crowdtally.reports.notebook import Preview, previewed

MOST_QUESTIONS = 1_000_000
_NEARLY_ALL = 0.9


@previewed
@dataclass(frozen=True, repr=False)
class Asked:
    """The questions of `ask_concepts` or `ask_relations`. Nothing is written until `save`.

    Attributes:
        items: `item`, `doc` and `text`, and then the candidates, or `first` and `second`.
        candidates: For concepts, `doc`, `start`, `end`, `rank` and `concept` for every mention.
        truth: The `item` and `label` of each question that the corpus answers.
        gold: Those of them that train and test the workers.
    """

    record: Record
    corpus: Corpus
    tables: Mapping[str, pl.DataFrame]
    blank: Frame = None

    @property
    def items(self) -> Frame:
        return like(self.tables["items"], self.blank)

    @property
    def candidates(self) -> Frame:
        found = self.tables.get("candidates")
        return None if found is None else like(found, self.blank)

    @property
    def truth(self) -> Frame:
        return like(self.tables["truth"], self.blank)

    @property
    def gold(self) -> Frame:
        return like(self.tables["gold"], self.blank)

    def save(self, folder: StrPath) -> Added:
        """Write the tables in a new campaign that is ready to serve, and count its items."""
        return write_folder(folder, self.record, self.corpus, self.tables)

    def _preview(self) -> Preview:
        rows = [(name, self.tables[name].height) for name in ("items", "truth", "gold")]
        return Preview(f"Asked about {self.record.asks}", rows, rest=".items")


def item_name(doc: str, *asked: Any) -> str:
    """An id that changes with anything that is asked, so that no other ask's answers can fit."""
    return f"{doc}-{hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:10]}"


def check_count(questions: int, remedy: str, source: StrPath) -> None:
    """Refuse more questions than anybody would pay for, before their texts fill the memory."""
    if questions > MOST_QUESTIONS:
        problem = f"This would make more than {MOST_QUESTIONS:,} questions, the limit."
        raise InputError(problem, remedy, source=source)


def answer_tables(
    truth: Mapping[str, str], fair: Collection[str], items: int, share: float | None, seed: int
) -> dict[str, pl.DataFrame]:
    """The tables of truth and of gold, which is drawn from the items that are a `fair` test.

    Nobody need be paid for a known answer, so by default all are gold. But where nearly all are
    known, the crowd is itself on trial, and the usual share is enough.
    """
    count = len(fair)
    if share is not None or len(truth) >= _NEARLY_ALL * items:
        share = Gold().item_share if share is None else share
        count = min(math.ceil(Fraction(str(share)) * count) + Training().items * (share > 0), count)
    gold = sorted(Random(seed).sample(sorted(fair), count))
    return {
        "truth": text_table(("item", "label"), list(truth.items())),
        "gold": text_table(("item", "label"), [(item, truth[item]) for item in gold]),
    }
