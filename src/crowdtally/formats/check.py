"""Looking a file over before any work is done with it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from statistics import median

import polars as pl

from crowdtally import notices
from crowdtally.data.classes import class_key, class_order
from crowdtally.data.documents import NOBODY, Corpus
from crowdtally.data.model_limits import (
    MAX_SPAN_LABELS,
    check_class_count,
    check_question_count,
    check_size,
)
from crowdtally.data.ticks import warn_if_ticks
from crowdtally.errors import InputError
from crowdtally.files import StrPath
from crowdtally.formats.citations.records import holds_records
from crowdtally.formats.corpora.checks import check_edges, count_concepts
from crowdtally.formats.corpus import corpus_in
from crowdtally.formats.groups import checked_groups
from crowdtally.formats.images import image_path, read_image
from crowdtally.formats.items import items_in
from crowdtally.formats.labels import (
    answer_table,
    checked_gold,
    checked_labels,
    gold_in,
)
from crowdtally.formats.options import DETECT, TableOptions
from crowdtally.formats.registry import Detected, detect
from crowdtally.formats.source import Source
from crowdtally.formats.tables.item_rows import COMPARED
from crowdtally.formats.tables.label_rows import is_gold
from crowdtally.formats.tables.opening import open_table
from crowdtally.formats.tables.pair_rows import OUTCOMES, checked_pairs
from crowdtally.formats.tables.table import Table


@dataclass(frozen=True)
class Inspection:
    """What a file holds.

    Attributes:
        format: The format's name.
        content: `labels`, `gold`, `groups`, `spans`, `pairs` or `items`.
        counts: How many there are of each thing, `items` first.
        classes: How often each class, span label or group occurs, by question ("" for none).
        problems: What is odd about the file, or was left out in reading it.
        citations: Whether the items are papers, among which duplicates can be sought.
    """

    format: str
    content: str
    counts: dict[str, int | float]
    classes: dict[str, dict[str, int]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    citations: bool = False

    @property
    def class_noun(self) -> str:
        """What to call one of `classes`."""
        return {"spans": "label", "groups": "group", "pairs": "winner"}.get(self.content, "class")


def check_file(
    path: StrPath,
    *,
    documents: StrPath | None = None,
    options: TableOptions = DETECT,
    images: bool = True,
) -> Inspection:
    """Read a file in any format as the other commands would, and describe it.

    Args:
        path: The file or folder.
        documents: The text for a table of spans.
        options: How to read it.
        images: Whether to open the images that the items name.

    Raises:
        InputError: The file cannot be used as it is.
    """
    with notices.collecting(quiet=True) as problems:
        source = Source(path, options)
        name, _, content = detected = detect(source)
        if content == "labels":
            found = _check_answers(name, answer_table(source), source)
        elif content == "pairs":
            found = _check_pairs(name, open_table(source))
        elif content == "spans":
            found = _check_spans(detected, corpus_in(source, documents))
        else:
            items = items_in(source, (*COMPARED, "abstract"))
            found = _check_items(name, items, source)
            if images and "image" in items.columns:
                _check_images(items, source)
    return replace(found, problems=problems)


def _check_answers(name: str, table: Table, source: Source) -> Inspection:
    if table.has("group") and table.has("worker") and not table.has("item"):
        groups = checked_groups(table).filter(pl.col("group") != "")
        counts = {"items": 0, "workers": groups.height, "groups": groups["group"].n_unique()}
        return Inspection(name, "groups", {**counts}, {"": dict(Counter(groups["group"].sort()))})
    gold = is_gold(table)
    frame = checked_gold(table) if gold else checked_labels(table)
    if frame.is_empty():
        raise table.error("There are no labels here.", "Add a row for each label.")
    if gold and not frame["item"].is_unique().all() and "question" not in frame.columns:
        notices.warn("No column names the worker. If one does, give it with --worker-column.")
    found = _check_labels(name, frame, gold=gold)
    if not gold:
        _check_for_models(found, source)
        if (marked := gold_in(source)) is not None:
            found.counts["gold_items"] = marked["item"].n_unique()
    return found


def _check_pairs(name: str, table: Table) -> Inspection:
    pairs = checked_pairs(table)
    counts = {"items": pl.concat(pairs["left", "right"]).n_unique(), "comparisons": pairs.height}
    counts |= {"workers": pairs["worker"].n_unique()} if "worker" in pairs else {}
    wins = {side: int(pairs["outcome"].eq(outcome).sum()) for side, outcome in OUTCOMES.items()}
    return Inspection(name, "pairs", {**counts}, {"": wins})


def _check_for_models(found: Inspection, source: Source) -> None:
    """Refuse and warn as `aggregate labels` would."""
    if not found.classes:
        raise source.error("There are no labels here.", "Fill in the label of each row.")
    check_question_count(list(found.classes), source.path)
    for question, classes in found.classes.items():
        check_class_count(list(classes), question, source.path)
        check_size(int(found.counts["workers"]), len(classes), question, source.path)


def _check_labels(name: str, frame: pl.DataFrame, *, gold: bool) -> Inspection:
    asked = ["question"] if "question" in frame.columns else []
    given = frame.drop_nulls("label")
    answers = given.select(pl.struct("item", *asked, *["worker"] * (not gold)).n_unique()).item()
    counts: dict[str, int | float] = {
        "items": given["item"].n_unique(),
        "labels": given.height,
        "questions": given["question"].n_unique() if asked else 1,
        "empty_labels": frame.height - given.height,
        "repeats": given.height - answers,
    }
    if counts["empty_labels"]:
        notices.warn(f"Empty labels, which will be left out: {counts['empty_labels']:,}.")
    if counts["repeats"]:
        whose = "an item that already has one" if gold else "an item that their worker already did"
        notices.warn(f"Repeated labels, for {whose}: {counts['repeats']:,}.")
        warn_if_ticks(
            answers,
            given.n_unique(["item", *asked, *["worker"] * (not gold), "label"]),
            given.height,
        )
    if not gold and given.height:
        sizes = given.group_by("item", *asked).len()["len"]
        counts |= {"workers": given["worker"].n_unique()} | _spread("labels", sizes.to_list())
        if counts["max_labels_per_item"] == 1:
            notices.warn("No item has two labels, so workers cannot be compared without gold.")
    return Inspection(name, "gold" if gold else "labels", counts, _classes(given, asked))


def _classes(labels: pl.DataFrame, asked: list[str]) -> dict[str, dict[str, int]]:
    """Count each class under its commonest spelling."""
    tallies = (
        labels.group_by(*asked, "label").len().cast(dict.fromkeys([*asked, "label"], pl.String))
    )
    spellings: dict[tuple[str, str], dict[str, int]] = {}
    for *named, label, count in tallies.sort("len", "label", descending=[True, False]).rows():
        spellings.setdefault(("".join(named), class_key(label)), {})[label] = count
    classes: dict[str, dict[str, int]] = {}
    for question, key in sorted(spellings, key=lambda pair: (pair[0], class_order(pair[1]))):
        usual, *others = found = spellings[question, key]
        classes.setdefault(question, {})[usual] = sum(found.values())
        if others:
            notices.warn(f"{', '.join(map(repr, others[:5]))} and {usual!r} are one class.")
    return classes


def _check_spans(found: Detected, corpus: Corpus) -> Inspection:
    by_doc = corpus.readings_by_doc()
    spans = [span for reading in corpus.readings for span in reading.spans]
    counts: dict[str, int | float] = {
        "items": len(by_doc if found.is_table else corpus.documents or by_doc),
        "workers": len(set(corpus.workers) - {NOBODY}),
        "readings": len(corpus.readings),
        "empty_readings": sum(not reading.spans for reading in corpus.readings),
        "spans": len(spans),
    }
    counts |= count_concepts(corpus)
    if counts["workers"]:
        counts |= _spread("readings", [len(readings) for readings in by_doc.values()])
    if not corpus.documents:
        notices.warn("Offsets were not checked against any text. Give it with --documents.")
    else:
        check_edges(corpus)
    labels = dict(sorted(Counter(span.label for span in spans).items()))
    if len(labels) > MAX_SPAN_LABELS:
        notices.warn(
            f"The spans have {len(labels):,} different labels, and the default model and the "
            f"tagger take up to {MAX_SPAN_LABELS}. Join some with --recode, or use --model vote."
        )
    if not spans:
        notices.warn("Nobody marked anything, so there are no spans to merge.")
    return Inspection(found.name, "spans", counts, {"": labels})


def _check_items(name: str, items: pl.DataFrame, source: Source) -> Inspection:
    shown = [column for column in ("title", "abstract", "text", "image") if column in items.columns]
    filled = {f"with_{column}": items[column].replace("", None).count() for column in shown}
    if name == "jsonl" and (nested := open_table(source).nested) not in (None, "passages"):
        notices.warn(f"The records inside {nested!r} are not read as labels or spans.")
    if not shown and name != "pmids":
        notices.warn(
            "No column is a title, abstract, text or image, so a campaign would have nothing to "
            "show. If one is, name it with --text-column."
        )
    counts: dict[str, int | float] = {"items": items.height, **filled}
    return Inspection(name, "items", counts, citations=holds_records(source))


def _check_images(items: pl.DataFrame, source: Source) -> None:
    for item, image in items.select("item", "image").drop_nulls().rows():
        try:
            read_image(image_path(image, item, source.path), item, size=16)
        except InputError as error:
            source.warnings.example(
                "images that a campaign refuses", f"{error.problem} {error.remedy}"
            )
    source.warnings.report()


def _spread(what: str, sizes: list[int]) -> dict[str, int | float]:
    figures = {"min": min(sizes), "median": median(sizes), "max": max(sizes)}
    return {f"{name}_{what}_per_item": value for name, value in figures.items()}
