"""A question for which each item brings candidates of its own. The answer is a concept's id.

An item's payload lists them by name, each with its rank, which nobody who answers is shown.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from random import Random

import polars as pl

from crowdtally.data.items import Item, Known, StoredAnswer
from crowdtally.data.ticks import NONE_OF_THESE
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.candidates import checked_candidates, has_candidates
from crowdtally.formats.tables.table import Table
from crowdtally.labels.task.questions import DIGITS, NONE_KEY, Question
from crowdtally.task import Json, Tally

_KEY = "candidates"
_COLUMNS = dict.fromkeys(("item", "rank", "concept", "name", "synonyms"), pl.String)


def candidates_of(item: Item) -> list[dict[str, Json]]:
    """An item's candidates, each with its `concept`, `name` and `synonyms`."""
    return list((item.payload or {}).get(_KEY, ()))


def as_asked(questions: Sequence[Question], item: Item) -> Sequence[Question]:
    """The questions, with this item's candidates as the choices."""
    if not questions[0].candidates:
        return questions
    choices = (*(each["concept"] for each in candidates_of(item)), NONE_OF_THESE)
    return [questions[0].model_copy(update={"choices": choices, "candidates": False})]


def shuffled(item: Item, random: Random) -> Item:
    """The item, with any candidates in random order."""
    own = candidates_of(item)
    return item._replace(payload={_KEY: random.sample(own, len(own))}) if own else item


def unranked(item: Item) -> dict[str, Json]:
    """The payload that a worker may see."""
    own = [{k: v for k, v in each.items() if k != "rank"} for each in candidates_of(item)]
    return {_KEY: own} if own else {}


def options(question: Question, payload: Mapping[str, Json] | None) -> dict[str, dict[str, str]]:
    """The `name`, `synonyms` and `key` of each answer, by how it is stored. None comes last."""
    own = zip((payload or {}).get(_KEY, ()), DIGITS, strict=False)
    none = {"name": question.choices[0], "synonyms": "", "key": NONE_KEY}
    return {each["concept"]: each | {"key": key} for each, key in own} | {NONE_OF_THESE: none}


def tally(question: Question, answers: Sequence[StoredAnswer]) -> Tally:
    """Count the picks. A tie goes to the first id."""
    counts = dict(sorted(Counter(answer[question.name] for answer in answers).items()))
    if not counts:
        return Tally({}, {})
    return Tally({question.name: counts}, {question.name: max(counts, key=counts.__getitem__)})


def headline(choice: str) -> str:
    """Concepts are too many to count each one."""
    return choice if choice in ("", NONE_OF_THESE) else "A candidate"


def candidate_table(items: Iterable[Item]) -> pl.DataFrame:
    """The items' candidates, as `aggregate_labels` takes them."""
    rows = [{"item": item.name, **each} for item in items for each in candidates_of(item)]
    return pl.DataFrame(rows, {**_COLUMNS, "rank": pl.Int64}).sort("item", "rank")


def with_candidates(items: Sequence[Item], table: pl.DataFrame, path: StrPath) -> list[Item]:
    """Give items the candidates in their table's columns."""
    if not has_candidates(table.columns):
        remedy = "Give the items.csv of `ask concepts`, or columns named candidate_1 and so on."
        raise InputError("This campaign needs each item's candidates.", remedy, source=path)
    listed = checked_candidates(Table(table, path)).sort("item", pl.col("name").str.to_lowercase())
    own = listed.rows_by_key("item", named=True)
    if bare := [item.name for item in items if item.name not in own]:
        raise InputError(f"Item {bare[0]!r} has no candidate.", "Give it one.", source=path)
    return [item._replace(payload={_KEY: own[item.name]}) for item in items]


def known_picks(question: Question, gold: pl.DataFrame, items: Mapping[str, Item]) -> Known:
    """The answers in a table of `item` and `label`."""
    from crowdtally.labels.candidates import as_offered  # The models are slow to import.

    gold = gold.select("item", "label").drop_nulls().cast(pl.String)
    gold = gold.with_columns(pl.col("label").replace(question.choices[0], NONE_OF_THESE))
    offered = candidate_table(items[name] for name in gold["item"].unique() if name in items)
    return {item: {question.name: label} for item, label in as_offered(gold, offered).rows()}
