"""Reading the merged answers to an ask."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from crowdtally import notices
from crowdtally.audit.results import items_file
from crowdtally.campaign.folder import ASK_FILE
from crowdtally.data.frames import Frame
from crowdtally.data.ticks import NONE_OF_THESE
from crowdtally.errors import InputError
from crowdtally.extraction.folder import MentionQuestion, Record
from crowdtally.files import StrPath, is_path
from crowdtally.formats.labels import answer_table
from crowdtally.formats.options import DETECT
from crowdtally.formats.source import Source
from crowdtally.formats.tables.opening import frame_table
from crowdtally.formats.tables.table import Table, first
from crowdtally.labels.candidates import picked
from crowdtally.labels.result import LabelResult
from crowdtally.labels.task.items import spelled_choice
from crowdtally.labels.task.questions import Question

Results = StrPath | LabelResult | Frame

_MERGE = "Merge the answers with `crowdtally aggregate labels`, and give its `--out`."


class Answer(NamedTuple):
    """A concept's id or `NONE_OF_THESE`, or else one of a relation's two classes."""

    label: str
    probability: float | None


def read_answers(record: Record, results: Results, *, ignore_others: bool) -> dict[str, Answer]:
    """Each item's answer: the merged one, or its gold if nobody has read it."""
    table = _own_rows(_table(results), record, ignore_others)
    answers = {item: Answer(label, 1.0) for item, label in record.gold.items()}
    chances = {
        name: _probabilities(table, name)
        for name in table.frame.columns
        if name.casefold() == "probability" or (name.startswith("p_") and record.pairs)
    }
    own = next((cells for name, cells in chances.items() if not name.startswith("p_")), None)
    labels = table.values(table.require("label")).cast(pl.String)
    for row, (item, label) in enumerate(
        zip(table.ids("item").cast(pl.String), labels, strict=True)
    ):
        probability = None if own is None else own[row]
        try:
            if record.mentions:
                answers[item] = Answer(_concept(record.mentions[item], label), probability)
            else:
                by_class = {name[2:]: p[row] for name, p in chances.items() if p is not own}
                answers[item] = _verdict(record.question, Answer(label, probability), by_class)
        except InputError as error:
            raise table.error(f"Item {item!r}: {error.problem}", error.remedy, row) from None
    if unanswered := len(record.mentions or record.pairs) - len(answers):
        notices.warn(
            f"Questions with no answer yet: {unanswered:,}. There the corpus is left as it was.",
            table.source,
        )
    return answers


def _table(results: Results) -> Table:
    if not is_path(results):
        frame = results.items if isinstance(results, LabelResult) else results
        return frame_table(frame, "results", DETECT)
    if Path(results, ASK_FILE).exists():
        remedy = "Use `crowdtally export` on it. " + _MERGE
        raise InputError("This folder has the questions, not answers.", remedy, source=results)
    path = items_file(results)
    if Path(results).is_dir() and not path.exists():
        raise InputError("This folder has no items.csv.", _MERGE, source=results)
    return answer_table(Source(path))


def _own_rows(table: Table, record: Record, ignore_others: bool) -> Table:
    """The rows that answer this ask's question, of which an item has one."""
    if not table.has("label") or table.has("worker"):
        raise table.error("These are not merged labels.", _MERGE)
    if column := table.find("question"):  # The organiser may have added follow-ups.
        is_asked = table.text(column).str.to_lowercase().eq_missing(record.question.name)
        items = table.ids("item")
        table = table.filter(is_asked | ~items.is_in(items.filter(is_asked).implode()))
    table = table.filter(table.values(table.require("label")).is_not_null())
    items = table.ids("item").cast(pl.String)
    is_own = items.is_in(list(record.mentions or record.pairs))
    if items.is_empty():
        raise table.error("There are no answers here.", _MERGE)
    if not (is_own.all() or (ignore_others and is_own.any())):
        remedy = (
            "Give the folder of the ask that they answer. If a platform gave the items ids of its "
            "own, merge with `--item-column item`."
        )
        raise table.error(
            f"Item {items[first(~is_own)]!r} belongs to another ask: an id changes with its text, "
            f"question or choices. Such items: {(~is_own).sum():,} of {len(items):,}.",
            remedy + " If one campaign held several, use --ignore-others." * is_own.any(),
            first(~is_own),
        )
    if (again := ~items.is_first_distinct()).any():
        raise table.error(f"Item {items[first(again)]!r} has two answers.", _MERGE, first(again))
    return table.filter(is_own)


def _probabilities(table: Table, column: str) -> list[float | None]:
    cells = table.plain_numbers(table.text(column)).str.strip_chars()
    values = cells.cast(pl.Float64, strict=False)
    if (faults := cells.is_not_null() & ~values.is_between(0, 1).fill_null(False)).any():
        problem = f"The {column} {cells[first(faults)][:40]!r} is not a number from 0 to 1."
        raise table.error(problem, "Give the results as they were written.", first(faults))
    return values.to_list()


def _concept(question: MentionQuestion, label: str) -> str:
    if (found := picked(label, question.candidates)) is None:
        raise InputError(
            f"the id {label[:80]!r} is not among the vocabulary's candidates for it.",
            f"Use {', '.join(question.candidates)} or {NONE_OF_THESE!r}.",
        )
    return found


def _verdict(question: Question, given: Answer, by_class: Mapping[str, float | None]) -> Answer:
    """Where each wording of yes and no was merged as a class of its own, their chances add up."""
    if (label := spelled_choice(question, given.label)) is None:
        remedy = f"Use {', '.join(map(repr, question.choices))}."
        raise InputError(f"{given.label[:80]!r} is not one of the choices.", remedy)
    chances = [(spelled_choice(question, name), p) for name, p in by_class.items() if p is not None]
    if len(chances) == len(dict(chances)):
        return Answer(label, given.probability)
    totals = {name: sum(p for own, p in chances if own == name) for name in question.classes}
    label = max(totals, key=totals.__getitem__)
    return Answer(label, min(totals[label], 1.0))
