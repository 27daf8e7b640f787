"""Reading items, and the answers already known for them, in a campaign's own terms."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import polars as pl

from crowdtally import notices
from crowdtally.campaign.answers import along_branches, stored_spans
from crowdtally.campaign.items import pubmed
from crowdtally.campaign.settings import Question, Settings
from crowdtally.data.classes import class_key, obvious_positive
from crowdtally.data.documents import Corpus, Document, Span
from crowdtally.errors import InputError
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_gold
from crowdtally.formats.options import TableOptions
from crowdtally.store.items import Item, StoredAnswer

Known = dict[str, StoredAnswer]
"""Trusted answers, by the name of their item."""


def read_new_items(
    settings: Settings, path: Path, options: TableOptions
) -> tuple[list[Item], Known]:
    """Read a file of items or of PMIDs, with any answers that it holds."""
    pmids = pubmed.read_pmids(path)
    given = path if pmids is None else pubmed.fetch_items(pmids)
    if settings.takes_spans:
        corpus = read_corpus(given, options=options)
        if not corpus.documents:
            remedy = "Put their text in a documents.jsonl beside it."
            raise InputError("This file has offsets, but no documents.", remedy, source=path)
        found = [Item(d.id, text=d.text, passages=d.passages) for d in corpus.documents.values()]
        return _showable(found, path), _known_spans(settings, corpus, path)
    table = read_items(given, options)
    found = [_question_item(row, path) for row in table.iter_rows(named=True)]
    return _showable(found, path), _answers_in_columns(settings, table, path)


def read_known(
    settings: Settings, path: Path, items: Sequence[Item], options: TableOptions
) -> Known:
    """Read a file of gold or truth, and keep what it says about these items."""
    by_name = {item.name: item for item in items}
    if settings.takes_spans:
        corpus = read_corpus(path)
        known = _known_spans(settings, corpus, path)
        for name in known.keys() & by_name.keys():
            _check_fit(by_name[name], corpus.documents.get(name), known[name], path)
    else:
        known = _known_choices(settings, _gold_rows(settings, read_gold(path, options), path), path)
    kept = {name: answer for name, answer in known.items() if name in by_name}
    if not kept:
        remedy = "Check that it uses the same ids, and holds answers."
        raise InputError("This file has answers for none of the items.", remedy, source=path)
    if strangers := len(known) - len(kept):
        notices.warn(f"Answers left out because there is no such item: {strangers:,}.", path)
    return kept


def _question_item(row: Mapping[str, str | None], path: Path) -> Item:
    image = row.get("image") or ""
    if "://" in image:
        raise InputError(
            f"The image of item {row['item']} is a web address, and workers' pages load nothing "
            "from other hosts.",
            "Download the images, and give their paths.",
            source=path,
        )
    return Item(
        str(row["item"]),
        row.get("title") or "",
        row.get("text") or row.get("abstract") or "",
        image=image and str(path.parent / image),
    )


def _showable(found: Sequence[Item], path: Path) -> list[Item]:
    """Drop empty items. PostgreSQL cannot hold NUL, so it becomes U+FFFD: offsets stay right."""
    kept = [
        item._replace(title=_storable(item.title), text=_storable(item.text))
        for item in found
        if item.title.strip() or item.text.strip() or item.image
    ]
    if not kept:
        raise InputError(
            "No item here has a title, text or image to show.",
            "Name the column of text with --text-column.",
            source=path,
        )
    if odd := next((item.name for item in kept if _storable(item.name) != item.name), None):
        raise InputError(f"The id {odd!r} is not text.", "Change it.", source=path)
    if empty := len(found) - len(kept):
        notices.warn(f"Items left out because they have nothing to show: {empty:,}.", path)
    return kept


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd")


def _check_fit(item: Item, document: Document | None, spans: StoredAnswer, path: Path) -> None:
    overrun = any(int(span[1]) > len(item.text) for span in spans)
    if overrun or (document is not None and _storable(document.text) != item.text):
        raise InputError(
            f"The spans of document {item.name} were marked on a different text.",
            "Give spans whose offsets count into the campaign's own text.",
            source=path,
        )


def _known_spans(settings: Settings, corpus: Corpus, path: Path) -> Known:
    """A document's spans are those that most of its readers marked."""
    found = {span.label for reading in corpus.readings for span in reading.spans}
    if not found:
        return {}
    labels = _label_map(settings.labels, found, path)
    known: Known = {}
    for doc, readings in corpus.readings_by_doc().items():
        votes = Counter(
            span
            for reading in readings
            for span in {Span(s.start, s.end, labels.get(s.label, "")) for s in reading.spans}
        )
        known[doc] = stored_spans(s for s in votes if s.label and 2 * votes[s] > len(readings))
    if len(known) < len(corpus.readings):
        notices.warn("Where a document has several readers, their majority is taken.", path)
    return known


def _label_map(ours: Sequence[str], theirs: set[str], path: Path) -> dict[str, str]:
    by_key = {class_key(label): label for label in ours}
    matched = {label: by_key[class_key(label)] for label in theirs if class_key(label) in by_key}
    others = ", ".join(sorted(theirs - matched.keys())[:10])
    if matched:
        if others:
            notices.warn(f"Spans left out because the campaign lacks their label: {others}.", path)
        return matched
    if len(ours) > 1:
        raise InputError(
            f"The labels here ({others}) are none of the campaign's ({', '.join(ours)}).",
            "Change `labels` in campaign.toml to match.",
            source=path,
        )
    if len(theirs) > 1:
        notices.warn(f"These labels are all taken as {ours[0]}: {others}.", path)
    return dict.fromkeys(theirs, ours[0])


def _answers_in_columns(settings: Settings, table: pl.DataFrame, path: Path) -> Known:
    """A column holds answers if it is named after a question, or is `label` for the only one."""
    questions = {class_key(question.name): question for question in settings.questions}
    if len(settings.questions) == 1:
        questions.setdefault("label", settings.questions[0])
    rows: list[tuple[str, Question, str]] = []
    for column in table.columns[1:]:
        if question := questions.get(class_key(column)):
            cells = table.select("item", column).filter(pl.col(column) != "").rows()
            if any(_choice(question, value) for _, value in cells):
                rows += [(item, question, value) for item, value in cells]
            elif cells:
                notices.warn(f"The column {column!r} holds none of the choices: left out.", path)
    return _known_choices(settings, rows, path)


def _gold_rows(
    settings: Settings, gold: pl.DataFrame, path: Path
) -> Iterable[tuple[str, Question, str]]:
    questions = {class_key(question.name): question for question in settings.questions}
    if len(settings.questions) == 1:
        questions[""] = settings.questions[0]
    for row in gold.drop_nulls("label").cast(pl.String).iter_rows(named=True):
        name = row.get("question") or ""
        if class_key(name) not in questions:
            raise InputError(
                f"The campaign has no question {name!r}." if name else "A row names no question.",
                "The `question` column takes "
                + ", ".join(q.name for q in settings.questions)
                + ".",
                source=path,
            )
        yield row["item"], questions[class_key(name)], row["label"]


def _known_choices(
    settings: Settings, rows: Iterable[tuple[str, Question, str]], path: Path
) -> Known:
    given: dict[str, dict[str, str]] = {}
    for item, question, value in rows:
        choice = _choice(question, value)
        if choice is None:
            raise InputError(
                f"Item {item} has the answer {value[:80]!r}, which is no choice of "
                f"{question.name!r}.",
                f"Use {', '.join(question.choices)}, or leave it empty.",
                source=path,
            )
        if given.setdefault(item, {}).setdefault(question.name, choice) != choice:
            raise InputError(
                f"Item {item} has two different answers to {question.name!r}.",
                "Keep one, or merge them first with `crowdtally aggregate labels`.",
                source=path,
            )
    reached = {item: along_branches(settings, choices) for item, choices in given.items()}
    if unreached := sum(len(given[item]) - len(reached[item]) for item in given):
        notices.warn(f"Answers left out because no earlier one leads to them: {unreached:,}.", path)
    return {item: choices for item, choices in reached.items() if choices}


def _choice(question: Question, value: str) -> str | None:
    """The choice that a value spells. With a positive choice, 1 and 0 or yes and no also serve."""
    key = class_key(value)
    if choice := next((c for c in question.choices if class_key(c) == key), None):
        return choice
    positive = question.positive or obvious_positive(question.choices)
    if positive and obvious_positive([value, "0"]) == value:
        return positive
    if positive and obvious_positive(["1", value]) == "1":
        return next(choice for choice in question.choices if choice != positive)
    return None
