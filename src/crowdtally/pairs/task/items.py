"""Reading what a campaign compares, as a list of entries or as ready pairs, and known answers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from pathlib import Path

import polars as pl

from crowdtally import notices
from crowdtally.data.items import Item, Known, storable
from crowdtally.errors import InputError
from crowdtally.files import StrPath, is_path, source_of
from crowdtally.formats.images import image_path
from crowdtally.formats.items import read_items
from crowdtally.formats.options import TableOptions
from crowdtally.formats.pairs import read_trusted, scores_in, table_of
from crowdtally.formats.registry import detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import open_table
from crowdtally.formats.tables.pair_rows import (
    is_answered,
    outcomes_of,
    side_columns,
    without_self_pairs,
)
from crowdtally.formats.tables.table import Table
from crowdtally.pairs.task.entries import (
    Entry,
    answer_for,
    any_order,
    clear_pairs,
    entries_of,
    first_pairs,
    ids_of,
    is_listed,
    listed_entries,
    pair_of,
)

MOST_PAIRS = 1_000_000

_PARTS = {"text": ("text", "response", "answer", "output"), "image": ("image",)}
_CONTEXT = ("text", "prompt", "context", "question")


def items_in(source: Path | pl.DataFrame, partners: int, options: TableOptions) -> list[Item]:
    """Read ready pairs; or read a list of entries, and make its first pairs."""
    if is_path(source):
        with notices.collecting(quiet=True):
            found = detect(opened := Source(source, options))
            has_sides = (found.is_table or found.name == "jsonl") and side_columns(
                open_table(opened)
            )
        if has_sides:
            return _ready_pairs(table_of(source, "items", options))
    rows, path = read_items(source, options), source_of(source, "items")
    entries = {entry.id: entry for entry in _entries(rows, path)}
    if len(entries) * min(partners, len(entries)) > 2 * MOST_PAIRS:
        problem = f"These entries make more than {MOST_PAIRS:,} first pairs, the limit."
        raise InputError(problem, "Lower `partners`, or split the file.", source=path)
    known = clear_pairs(entries, _known_scores(Table(rows, path, options=options, companion=True)))
    return list({i.name: i for i in (*first_pairs([*entries.values()], partners), *known)}.values())


def pairs_for(path: Path, items: Mapping[str, Item], options: TableOptions) -> Iterator[Item]:
    """The pairs of listed entries that a file of trusted answers speaks of."""
    entries, trusted = listed_entries(items.values()), read_trusted(path, "gold", options)
    if "score" in trusted:
        yield from clear_pairs(entries, dict(trusted.rows()))
        return
    for left, right in trusted["left", "right"].rows():
        if left in entries and right in entries:
            yield any_order(entries[left], entries[right])


def answers_in(
    path: Path, items: Mapping[str, Item], options: TableOptions, *, as_truth: bool
) -> Known:
    """Read trusted comparisons or scores.

    Scores answer only pairs that lie far apart, since gold must be fair to a careful worker.
    As the truth, they answer every pair, and are kept.
    """
    trusted = read_trusted(path, "gold", options)
    if "score" not in trusted:
        return _compared(trusted, items, path)
    scores = dict(trusted.rows())
    if not as_truth:
        return {i.name: i.gold for i in clear_pairs(listed_entries(items.values()), scores)}
    both = {name: [scores.get(each) for each in ids_of(item)] for name, item in items.items()}
    return {
        name: answer_for(first - second) | {"scores": [first, second]}
        for name, (first, second) in both.items()
        if first is not None and second is not None
    }


def refuse_changed_entries(new: Sequence[Item], stored: Iterable[Item]) -> None:
    """The ranking goes by ids, so two lists must not use one id for two things."""
    seen, fresh = listed_entries(stored), listed_entries(new)
    if seen and fresh and seen.keys().isdisjoint(fresh):
        notices.warn(
            "No pair links these entries to the earlier ones yet. The adaptive policy will add "
            "some. Under the fixed policy, put a few earlier entries in the same file."
        )
    for entry in (entry for item in filter(is_listed, new) for entry in entries_of(item)):
        old = seen.setdefault(entry.id, entry)
        # Until it has been copied, an image has a path, which says nothing of its content.
        are_copies = all(Path(each.image).name == each.image for each in (old, entry))
        if old[:3] != entry[:3] or (are_copies and old.image != entry.image):
            raise InputError(
                f"The id {entry.id} already stands for an entry with different content.",
                "An entry never changes, so give the new one another id. Nothing was added.",
            )


def _known_scores(listed: Table) -> dict[str, float]:
    """The numbers in a list's `score` or `label` column."""
    column = next((c for c in listed.frame.columns if name_key(c) in ("label", "score")), None)
    if column is None:
        return {}
    if not listed.text(column).str.contains("[0-9]").any():
        notices.warn(f"The column {column!r} holds no scores: left out.", listed.source)
        return {}
    try:
        return dict(scores_in(listed, column).rows())
    except InputError as error:
        error.line = None  # The items no longer know their lines, so the message names one.
        raise


def _entries(rows: pl.DataFrame, path: StrPath) -> list[Entry]:
    entries = []
    for row in rows.iter_rows(named=True):
        name, image = row["item"], row.get("image") or ""
        text = name if rows.width == 1 else row.get("text") or row.get("abstract") or ""
        shown = (name, row.get("title") or "", text, image and str(image_path(image, name, path)))
        entries.append(Entry(*map(storable, shown)))
    kept = [entry for entry in entries if "".join(entry[1:]).strip()]
    if not kept:
        problem = "No item here has a title, text or image to show."
        raise InputError(problem, "Name the column of text with --text-column.", source=path)
    if len(kept) == 1:
        problem = "There is only one entry here, and nothing to compare it with."
        remedy = "Give a table or a folder of two or more. It may repeat earlier entries."
        raise InputError(problem, remedy, source=path)
    if empty := len(entries) - len(kept):
        notices.warn(f"Entries left out because they have nothing to show: {empty:,}.", path)
    return kept


def _ready_pairs(table: Table) -> list[Item]:
    """A row may have a text or an image for each side, a text above both, and the winner."""
    table, both = without_self_pairs(table)
    names = {name_key(name): name for name in table.frame.columns}

    def column(*keys: str) -> list[str]:
        found = next((names[key] for key in keys if key in names), None)
        cells = table.text(found).fill_null("") if found else [""] * table.frame.height
        return list(map(storable, cells))

    sides = []
    for ids, word, ends in zip(both, ("left", "right"), ("a1", "b2"), strict=True):
        texts, images = (
            column(*(key for noun in nouns for key in (word + noun, *(noun + end for end in ends))))
            for nouns in _PARTS.values()
        )
        paths = [cell and str(image_path(cell, cell, table.source)) for cell in images]
        sides.append([Entry(n, "", t, p) for n, t, p in zip(ids, texts, paths, strict=True)])
    contexts = column(*_CONTEXT)
    if shows_ids := not any(entry.text or entry.image for side in sides for entry in side):
        message = "No column has a text or an image for each side, so workers will see the ids."
        notices.warn(f"{message} To show others, add left_text and right_text.", table.source)
        sides = [[entry._replace(text=storable(entry.id)) for entry in side] for side in sides]
    is_known = is_answered(table)
    outcomes = iter(outcomes_of(table.filter(is_known)) if is_known.any() else ())
    made: dict[str, Item] = {}
    rows = zip(*sides, column("pair", "item", "id"), contexts, is_known, strict=True)
    for row, (first, second, name, context, known) in enumerate(rows):
        if not all((entry.text + entry.image).strip() for entry in (first, second)):
            raise table.error("One side has nothing to show.", "Fill it in.", row)
        item = pair_of(first, second, listed=False)
        if not name:  # The same two may meet again, here or in a later file, over another text.
            shown = [context, *(each.text + Path(each.image).name for each in (first, second))]
            ending = blake2b(repr(shown).encode(), digest_size=4).hexdigest()
            name = item.name if shows_ids and not context else f"{item.name} ({ending})"
        item = item._replace(
            name=name, text=context, gold=answer_for(next(outcomes)) if known else None
        )
        if made.setdefault(name, item) != item:
            problem = f"The pair {name[:80]!r} comes again, with other content or another winner."
            raise table.error(problem, "Keep one, or give each its own id under `pair`.", row)
    return list(made.values())


def _compared(trusted: pl.DataFrame, items: Mapping[str, Item], path: Path) -> Known:
    by_ids = defaultdict(list)
    for name, item in items.items():
        by_ids[frozenset(ids_of(item))].append(name)
    known: Known = {}
    for left, right, outcome in trusted.rows():
        name, *others = by_ids.get(frozenset((left, right))) or [f"{left} and {right}"]
        if others:
            problem = f"Several items compare {left} with {right}, so its answer is unclear."
            raise InputError(problem, "Put the winners in the file of pairs itself.", source=path)
        is_turned = name in items and ids_of(items[name])[0] != left
        answer = answer_for(-outcome if is_turned else outcome)
        if known.setdefault(name, answer) != answer:
            problem = f"There are two different answers for {left} against {right}."
            raise InputError(problem, "Keep the right one.", source=path)
    return known
