"""Tables of comparisons: the two items that a worker was shown, and which of them won."""

from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.formats.oddities import report_lookalike_workers
from crowdtally.formats.recoding import recoded
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.table import MISSING, Table, distinct, first, is_true, respell

Sides = tuple[pl.Series, pl.Series]

OUTCOMES = {"left": 1, "tie": 0, "right": -1}

_NOUNS = ("item", "model", "option", "system", "candidate", "id", "response", "text", "image")
_SIDES = (
    ("left", "right"),
    *((f"left{noun}", f"right{noun}") for noun in _NOUNS),
    *((noun + one, noun + other) for noun in _NOUNS for one, other in ("ab", "12")),
    ("first", "second"),
    ("a", "b"),
    ("winner", "loser"),
)
_WINNERS = ("winner", "preferred", "preference", "chosen", "better")
_TICKED = ("winnermodela", "winnermodelb", "winnertie")
"""Arena's releases for competitions have a column of ones and zeros for each outcome."""
_OCCASIONS = ("pair", "questionid", "promptid", "prompt", "task", "taskid")
_TIES = ("tie", "tied", "tiebothbad", "bothbad", "draw", "equal", "same", "both", "neither", "=")
_WORDS = dict.fromkeys(_TIES, OUTCOMES["tie"]) | {
    word: OUTCOMES[side]
    for words in (*_SIDES[:-1], ("l", "r"))
    for word, side in zip(words, ("left", "right"), strict=True)
}


def side_columns(table: Table) -> tuple[str, str] | None:
    """The columns of the left and the right item, if the table has them."""
    names = {name_key(name): name for name in reversed(table.frame.columns)}
    return next(((names[a], names[b]) for a, b in _SIDES if a in names and b in names), None)


def names_winners(table: Table) -> bool:
    """Whether a table's labels are the ids of a left or a right item, as far as its start shows."""
    sides = side_columns(table)
    if sides is None or not table.has("label") or sides[0] == table.find("label"):
        return False
    start = replace(table, frame=table.frame.head(1000))
    label, left, right = (start.text(name) for name in (table.require("label"), *sides))
    return bool(label.count()) and ((label == left) | (label == right)).all()


def has_pairs(table: Table) -> bool:
    """Whether a table holds comparisons, and cannot be read as labels of items."""
    if side_columns(table) is None:
        return False
    keys = set(map(name_key, table.frame.columns))
    if table.has("label"):
        return not table.has("item")
    return not keys.isdisjoint((*_WINNERS, _TICKED[0]))


def checked_pairs(table: Table) -> pl.DataFrame:
    """Return `left`, `right`, an `outcome` among `OUTCOMES`, and any `worker` and `pair`.

    `pair` tells apart the occasions on which the same two items met, such as prompts.
    """
    table.options.refuse_multiple("pairs")
    table, sides = without_self_pairs(table)
    columns = [*sides, outcomes_of(table, sides)]
    if table.find("worker"):
        columns.insert(0, table.ids("worker"))
        report_lookalike_workers(distinct(columns[0]).to_list(), table.source)
    names = {name_key(name): name for name in table.frame.columns}
    if occasion := next((names[key] for key in _OCCASIONS if key in names), None):
        columns.append(table.text(occasion).alias("pair"))
    asked = next((c for c in table.frame if name_key(c.name) in ("question", "criterion")), None)
    if asked is not None and asked.n_unique() > 1:
        message = f"All the values of {asked.name!r} count towards one ranking."
        notices.warn(f"{message} For a ranking of each, split the file.", table.source)
    return pl.DataFrame(columns)


def with_winners(pairs: pl.DataFrame) -> pl.DataFrame:
    """Turn `outcome` back into a `label` that names the winner, and is empty for a tie."""
    won = pl.when(outcome=OUTCOMES["left"]).then("left").when(outcome=OUTCOMES["right"])
    return pairs.with_columns(outcome=won.then("right")).rename({"outcome": "label"})


def sides_of(table: Table) -> Sides:
    """The ids of the `left` and the `right` items, as text."""
    left, right = _require_sides(table)
    return table.ids("left", left).cast(pl.String), table.ids("right", right).cast(pl.String)


def without_self_pairs(table: Table) -> tuple[Table, Sides]:
    """Leave out the rows that compare an item with itself, and give the sides of the rest."""
    if table.frame.is_empty():
        raise table.error("There are no comparisons here.", "Add a row for each.")
    left, right = sides_of(table)
    if (same := left == right).all():
        raise table.error("Every row compares an item with itself.", "Check the two columns.")
    if same.any():
        message = f"Left out, since they compare an item with itself: {same.sum():,} rows."
        notices.warn(message, table.source, table.line(first(same)))
    return table.filter(~same), (left.filter(~same), right.filter(~same))


def winner_column(table: Table) -> str | None:
    """The column that says which item won."""
    sides = _require_sides(table)
    rest = replace(table, frame=table.frame.drop(sides))
    named = (name for name in rest.frame.columns if name_key(name) in _WINNERS)
    is_said = table.options.label or "label" in map(name_key, rest.frame.columns)
    return rest.find("label") if is_said else next(named, None) or rest.find("label")


def is_answered(table: Table) -> pl.Series:
    """Which rows say who won, or that it was a tie, in a table where a blank says nothing."""
    if name_key(_require_sides(table)[0]) == "winner":
        return pl.repeat(True, table.frame.height, eager=True)
    if column := winner_column(table):
        return table.values(column).is_not_null()
    ticks = (_ticked(table, name) for name in table.frame.columns if name_key(name) in _TICKED)
    return sum(ticks, pl.zeros(table.frame.height, pl.Int8, eager=True)) > 0


def outcomes_of(table: Table, sides: Sides | None = None) -> pl.Series:
    """Each row's outcome. A winner is named by its id, or in every row by its side."""
    left, right = sides or sides_of(table)
    if name_key(_require_sides(table)[0]) == "winner":
        tied = (_ticked(table, c) for c in table.frame.columns if name_key(c) in (*_TIES, "istie"))
        return (1 - next(tied, pl.zeros(len(left), pl.Int8, eager=True))).alias("outcome")
    if (column := winner_column(table)) is None:
        return _from_ticks(table)
    said = table.values(column).cast(pl.String)
    if table.options.recode:
        new = recoded(distinct(said), table.options.recode, table.source, companion=table.companion)
        said = said.replace(new).replace("", None)
    if said.null_count() == len(said):
        raise table.error(f"{column!r} is empty in every row.", "Name each winner in it.")
    by_id = _by_id(said, left, right)
    if by_id.has_nulls():
        words = {word: _WORDS.get(name_key(word)) for word in distinct(said)}
        words |= {gap: OUTCOMES["tie"] for gap in MISSING if gap in words}
        by_word = said.replace_strict(words, return_dtype=pl.Int8)
        by_word = by_word.zip_with(said.is_not_null(), by_id)
        by_id = by_id.fill_null(by_word.replace([1, -1], None))
        if by_id.has_nulls():
            if by_word.has_nulls():
                raise _no_winner(table, said, by_id, by_word)
            by_id = by_word
    return by_id.alias("outcome")


def _require_sides(table: Table) -> tuple[str, str]:
    if (found := side_columns(table)) is None:
        raise table.error(
            f"There are no columns of the two items that were compared among {table.listing()}.",
            "Call them left and right, and name the winner under label.",
        )
    return found


def _by_id(said: pl.Series, left: pl.Series, right: pl.Series) -> pl.Series:
    """The outcome where a cell is empty, or is one of its row's ids however it is spelled."""

    def compare(*columns: pl.Series) -> pl.Series:
        is_left, is_right = (columns[0] == side for side in columns[1:])
        outcome = (is_left.cast(pl.Int8) - is_right.cast(pl.Int8)).replace(0, None)
        return outcome.set(said.is_null(), OUTCOMES["tie"])

    if not (exact := compare(said, left, right)).has_nulls():
        return exact
    return exact.fill_null(compare(*(respell(each, _loosely) for each in (said, left, right))))


def _loosely(ids: pl.Series) -> pl.Series:
    """pandas writes a column of numbers that has gaps with `.0`."""
    return ids.str.to_lowercase().str.replace(r"^([0-9]+)\.0$", "${1}")


def _no_winner(table: Table, said: pl.Series, by_id: pl.Series, by_word: pl.Series) -> Exception:
    row = first(min(by_id, by_word, key=pl.Series.null_count).is_null())
    left, right = (side[row] for side in sides_of(table))
    if by_id[row] is None and by_word[row] is None:
        problem = f"The winner {said[row][:60]!r} is neither {left!r} nor {right!r}."
    else:
        problem = f"{said[row][:60]!r} names its winner in another way than the other rows do."
    remedy = (
        "Give every winner's id, or every winner's side (left or right), and leave a tie empty. "
        "For codes, use for example --recode 1=left --recode 2=right --recode 0=tie."
    )
    return table.error(problem, remedy, row)


def _from_ticks(table: Table) -> pl.Series:
    names = {name_key(name): name for name in table.frame.columns}
    if not names.keys() >= {*_TICKED[:2]}:
        problem = f"There is no column of winners among {table.listing()}."
        raise table.error(problem, "Call it label, or name it with --label-column.")
    left, right = (_ticked(table, names[key]) for key in _TICKED[:2])
    if (both := left + right > 1).any():
        raise table.error("Both sides win here.", "Keep one, or neither for a tie.", first(both))
    return (left - right).alias("outcome")


def _ticked(table: Table, column: str) -> pl.Series:
    """1 where a flag is set, and otherwise 0."""
    cells = table.text(column)
    return (
        cells.is_in([cell for cell in distinct(cells) if is_true(cell)])
        .fill_null(False)
        .cast(pl.Int8)
    )
