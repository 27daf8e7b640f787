"""Decisions that people added to an export of citations, told from the export's own columns."""

import re
from dataclasses import replace

import polars as pl

from crowdtally import notices
from crowdtally.formats.tables import citation_columns
from crowdtally.formats.tables.columns import SURE_IDS, name_key, usual_columns
from crowdtally.formats.tables.item_rows import id_column, paper_ids, report_id_column, tells_apart
from crowdtally.formats.tables.table import Table, distinct

_PERSON = re.compile("reviewer|rater|screener|coder|judge|annotator|worker")
_ABOUT_A_PAPER = re.compile(
    r"(title|author|editor|contributor|year|date|month|day|volume|issue|page|count|cite|cited"
    r"|citation|reference|record|language|publisher|publication|source|journal|access|type|status"
    r"|keyword|issn|isbn|doi|url|link|affiliation|address|database|library|conference|funding"
    r"|number|rank|code|version|edition|section|series|right|is|has)s?"
)
_FIELD_TAG = re.compile("(?!R[1-9])[A-Z][A-Z0-9]")
_DECISION = r"(?i)^\s*((in|ex)clu(de|ded|sion)|(ir|not )?relevant|maybe|unsure)\s*$"
_FLAG = r"(?i)^\s*([01]|y|n|yes|no|true|false)\s*$"
_MOST_DECISIONS = 20


def screening_labels(table: Table) -> Table:
    """Make a table of citations ready to be read as labels. Any other table stays as it is."""
    if not citation_columns.holds_citations(table):
        return table
    answers = decisions_only(table)
    if answers is not table:
        _report_choices(table, answers)
    if (name := answers.find("item")) is None or answers.values(name).has_nulls():
        return answers
    ids = answers.values(name).cast(pl.String)
    if (parted := paper_ids(table, ids)).equals(ids):
        return answers
    return replace(answers, frame=answers.frame.with_columns(parted))


def decisions_only(table: Table) -> Table:
    """Keep an export's ids, its titles and what people added to it. Any other table stays whole.

    Its counts, flags and spare fields share their values as raters' columns do.
    """
    if table.options.layout == "wide" or not citation_columns.is_export(table):
        return table
    frame, ids = table.frame, _ids(table)
    named = {name_key(name) for name in table.options.named_columns().values()}
    shown = {name for role in ("title", "abstract") for name in _usual(table, role)}
    others = [name for name in frame.columns if name not in {ids, *shown}]
    added = [name for name in others if _was_added(table, name)]
    decided = [name for name in others if _holds_decisions(table, name)]
    if len(decided) > 1 and not (table.options.worker or usual_columns("worker", added)):
        added = usual_columns("question", added)
    kept = {ids, *shown, *added, *decided, *(n for n in frame.columns if name_key(n) in named)}
    frame = frame.select(column for column in frame if column.name in kept)
    if ids and not (table.options.item or usual_columns("item", frame.columns) == [ids]):
        frame = frame.rename({ids: "item"})
    return replace(table, frame=frame)


def _report_choices(table: Table, answers: Table) -> None:
    """Name the column of ids if it is unusual, and any column left out that could be answers."""
    ids = _ids(table)
    if ids and ids not in answers.frame.columns:
        report_id_column(table, ids)
    unused = table.frame.drop(*answers.frame.columns, ids or "", strict=False)
    values = (distinct(column) for column in unused if not column.dtype.is_nested())
    if flags := [repr(v.name) for v in values if len(v) and v.str.contains(_FLAG).all()]:
        message = f"Taken as facts about the papers, and not as answers: {', '.join(flags)}."
        notices.warn(f"{message} Rename any that is a worker's, as in 'reviewer 3'.", table.source)


def _usual(table: Table, role: str) -> list[str]:
    return usual_columns(role, table.frame.columns)


def _ids(table: Table) -> str | None:
    """The usual column of ids in a table of labels, if it is one. Otherwise the items' own."""
    usual = _usual(table, "item")
    if len(usual) != 1 or table.options.item or citation_columns.has_field_tags(table):
        return id_column(table)
    is_right = name_key(usual[0]) in SURE_IDS or tells_apart(table, usual[0])
    return usual[0] if is_right else id_column(table)


def _was_added(table: Table, name: str) -> bool:
    key = name_key(name)
    is_tag = citation_columns.has_field_tags(table) and _FIELD_TAG.fullmatch(name)
    is_spare = citation_columns.is_from_refworks(table) and re.fullmatch("user[0-9]+", key)
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    is_field = any(map(_ABOUT_A_PAPER.fullmatch, words)) and not _PERSON.match(key)
    if is_tag or is_spare or is_field:
        return False
    return not usual_columns("item", [name]) and (key == "label" or table.frame[name].count() > 0)


def _holds_decisions(table: Table, name: str) -> bool:
    column = table.frame[name]
    if column.dtype.is_nested() or column.n_unique() > _MOST_DECISIONS:
        return False
    return bool(distinct(column).str.contains(_DECISION).any())
