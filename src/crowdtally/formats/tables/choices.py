"""From cells of choices to one label a row, under the names that the user asked for.

Where several choices can be ticked, each becomes a yes-or-no question called `question: choice`.
Every table of labels and every tool's export passes through here.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key
from crowdtally.formats import limits
from crowdtally.formats.oddities import usual_spellings
from crowdtally.formats.recoding import recoded
from crowdtally.formats.syntax.choice_cells import (
    MAY_HOLD_SEVERAL,
    NO_SEPARATOR,
    as_list,
    is_ours,
    split_cells,
)
from crowdtally.formats.tables.free_text import refuse_free_text
from crowdtally.formats.tables.table import Table, distinct, respell

Chosen = dict[str, dict[str, list[str]]]
"""For each question, the choices in each of its different cells."""

_KEYS = ["question", "label"]


def one_label_each(table: Table, name: str, *, blanks_answer: bool = True) -> Table:
    """Split and recode a table's `label` column.

    Args:
        table: A table with `label`, and perhaps `question`. Its other columns are carried along.
        name: What to call the question, if it takes several choices and has no name.
        blanks_answer: In such a question, an empty label says that nothing was ticked.
    """
    labels, empty = table.frame["label"], table.options.empty
    if empty == "answer" and labels.has_nulls():
        table = _with_labels(table, labels.cast(pl.String).fill_null(as_list([])))
    elif labels.dtype.is_integer() or not distinct(labels).str.contains(MAY_HOLD_SEVERAL).any():
        return recoded_labels(table)
    chosen, separator = {}, table.options.choice_separator
    whole = [old for old in table.options.recode if re.search(MAY_HOLD_SEVERAL, old)]
    for question, written in _cells(table).items():
        if len(written) > limits.CLASSES:  # Prose is refused before all of it is split.
            sample = split_cells(written[: 2 * limits.CLASSES], separator).choices
            if len({name for names in sample.values() for name in names}) > limits.CLASSES:
                refuse_free_text(table)
        chosen[question], doubt = split_cells(written, separator, whole)
        if doubt:
            _ask_about(*doubt, table)
    if all(names == [cell] for cells in chosen.values() for cell, names in cells.items()):
        return recoded_labels(table)
    chosen = _renamed(chosen, table)
    options = {}
    for question, cells in chosen.items():
        if _takes_several(cells, empty) and (found := _options(question, cells, table)):
            options[question] = {option: f"{question or name}: {option}" for option in found}
            _announce(question or name, cells, table)
    return _expanded(table, chosen, options, blanks_answer=blanks_answer and empty != "unread")


def gold_for(table: Table, questions: Collection[str]) -> Table:
    """Split and recode gold, so that it answers the questions that the workers' labels became."""
    if table.frame["label"].dtype.is_integer() and not any(": " in each for each in questions):
        return recoded_labels(table)
    chosen, options = {}, {}
    for question, written in _cells(table).items():
        known = _options_among(questions, question)
        separator = table.options.choice_separator if known else NO_SEPARATOR
        chosen[question] = split_cells(written, separator, known).choices
        options[question] = known
    chosen = _renamed(chosen, table)
    for question, cells in chosen.items():
        named = {class_key(name): name for names in cells.values() for name in names}
        strays = sorted(named[key] for key in named.keys() - map(class_key, options[question]))
        if not options[question] or len(strays) == len(named) > 0:
            del options[question]
            if unsure := [names for names in cells.values() if names[1:]]:
                message = f"Gold that accepts several answers is left out, such as {unsure[0]}."
                notices.warn(message, table.source)
        elif strays:
            notices.warn(f"No worker ticked these choices of the gold: {strays[:8]}.", table.source)
    blanks = _keyed(table).filter(pl.col("label").is_null(), pl.col("question").is_in([*options]))
    if table.options.empty == "auto" and (count := blanks.collect().height):
        message = (
            f"Empty gold left out: {count:,}. If nothing should be ticked, use --empty answer."
        )
        notices.warn(message, table.source)
    if not options and all(v == [k] for cells in chosen.values() for k, v in cells.items()):
        return table
    return _expanded(table, chosen, options, blanks_answer=table.options.empty == "answer")


def _with_labels(table: Table, labels: pl.Series) -> Table:
    return replace(table, frame=table.frame.with_columns(label=labels))


def recoded_labels(table: Table) -> Table:
    """Give whole labels the names that the user asked for."""
    if not table.options.recode:
        return table
    labels = table.frame["label"]
    labels = labels.cast(pl.String) if labels.dtype.is_integer() else labels
    new = recoded(distinct(labels), table.options.recode, table.source, companion=table.companion)
    names = {old: name or None for old, name in new.items()}
    return _with_labels(table, respell(labels, lambda text: text.replace(names)))


def _keyed(table: Table) -> pl.LazyFrame:
    asked = pl.col("question") if "question" in table.frame.columns else pl.lit("")
    return table.frame.lazy().with_columns(question=asked).cast(dict.fromkeys(_KEYS, pl.String))


def _cells(table: Table) -> dict[str, list[str]]:
    """Each question's different cells, the commonest first."""
    counts = _keyed(table).drop_nulls("label").group_by(_KEYS).len()
    ranked = counts.sort("len", *_KEYS, descending=[True, False, False])
    cells = ranked.group_by("question", maintain_order=True).agg("label")
    return dict(cells.collect(engine="streaming").rows())


def _ask_about(cell: str, mark: str, table: Table) -> None:
    spelled = {"\n": "\\n", "\t": "tab"}.get(mark, mark)
    notices.warn(
        f"{cell[:60]!r} is read as one class. If it is several choices, use --choice-separator "
        f"'{spelled}', and if it is not, --choice-separator {NO_SEPARATOR}.",
        table.source,
    )


def _renamed(chosen: Chosen, table: Table) -> Chosen:
    """Recode the choices, and name each once in its cell."""
    old = {name for cells in chosen.values() for names in cells.values() for name in names}
    new = recoded(old, table.options.recode, table.source, companion=table.companion)
    return {
        question: {
            cell: list({class_key(new[name]): new[name] for name in names if new[name]}.values())
            for cell, names in cells.items()
        }
        for question, cells in chosen.items()
    }


def _takes_several(cells: Mapping[str, list[str]], empty: str) -> bool:
    several = any(len(names) > 1 for names in cells.values())
    return several or (empty != "unread" and not cells.keys().isdisjoint(("[]", as_list([]))))


def _options(question: str, cells: Mapping[str, list[str]], table: Table) -> list[str]:
    uses = Counter(name for names in cells.values() for name in names)
    if len(uses) > 20:
        rows = _keyed(table).filter(question=question).select(_KEYS).drop_nulls().collect()
        names = pl.Series("label", [cells[cell] for cell in rows["label"]], pl.List(pl.String))
        refuse_free_text(replace(table, frame=rows.with_columns(names).explode("label")))
    options = sorted(set(usual_spellings(uses, "choice", table.source).values()))
    if len(options) > limits.CHOICES:
        whose = f"Question {question!r} has" if question else "These labels have"
        raise table.error(
            f"{whose} more than {limits.CHOICES} options to choose several from, the limit.",
            f"Choose another column with --label-column, or use --choice-separator {NO_SEPARATOR}.",
        )
    return options


def _announce(question: str, cells: Mapping[str, list[str]], table: Table) -> None:
    several = any(len(names) > 1 for names in cells.values())
    takes = "takes several choices" if several else "can be left unticked"
    message = f"{question!r} {takes}, so each choice is read as a yes-or-no question."
    if cut := next((c for c, names in cells.items() if names[1:] and not is_ours(c)), None):
        message += f" If {cut[:60]!r} is one class, use --choice-separator {NO_SEPARATOR}."
    notices.warn(message, table.source)


def _options_among(questions: Collection[str], asked: str) -> dict[str, str]:
    """The choices of a question that became several, each with the name of its own."""
    prefixes = {asked} if asked else {each.partition(": ")[0] for each in questions}
    if asked in questions or len(prefixes) != 1:
        return {}
    prefix = f"{prefixes.pop()}: "
    return {each.removeprefix(prefix): each for each in questions if each.startswith(prefix)}


def _expanded(
    table: Table, chosen: Chosen, options: Mapping[str, Mapping[str, str]], *, blanks_answer: bool
) -> Table:
    """Give each row its one choice, or else a row for each of its question's options."""
    rows = _keyed(table).with_columns(_line=pl.Series(table.line_numbers(), dtype=pl.Int64))
    sizes = rows.group_by("question").len().collect().rows()
    if sum(size * len(options.get(question, "")) for question, size in sizes) > limits.SHEET_CELLS:
        problem = f"These choices make more than {limits.SHEET_CELLS:,} labels, the limit."
        raise table.error(problem, "Split the file, or leave out rare choices with --recode NAME=.")
    meanings: list[tuple[str, str | None, str, str | None]] = []
    for question, _ in sizes:
        for cell, names in [*chosen.get(question, {}).items(), (None, [])]:
            ticked = set(map(class_key, names))
            counts = names or (blanks_answer if cell is None else table.options.empty != "unread")
            if question in options and counts:
                meanings += [
                    (question, cell, own, "yes" if class_key(option) in ticked else "no")
                    for option, own in options[question].items()
                ]
            else:
                meanings.append((question, cell, question, names[0] if len(names) == 1 else None))
    schema = dict.fromkeys([*_KEYS, "_question", "_label"], pl.String)
    meaning = pl.LazyFrame(meanings, schema, orient="row")
    joined = rows.join(meaning, on=_KEYS, nulls_equal=True, maintain_order="left_right")
    frame = joined.with_columns(question="_question", label="_label").collect()
    columns = table.frame.columns
    if options and "question" not in columns:
        frame = frame.filter(pl.col("question") != "")
        columns.insert(columns.index("label") + 1, "question")
    return replace(table, frame=frame.select(columns), lines=frame["_line"])
