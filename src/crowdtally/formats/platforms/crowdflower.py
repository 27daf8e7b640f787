"""CrowdFlower's full report in CSV, and its JSON report; later Figure Eight's and Appen's."""

from collections.abc import Iterator
from typing import Any

from crowdtally.data.documents import NOBODY
from crowdtally.formats.platforms.flat_rows import announce, answer_columns, asks_for_table
from crowdtally.formats.platforms.submissions import Submission
from crowdtally.formats.platforms.tool import Tool
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.json_nodes import Node, first_node, read_nodes, spell
from crowdtally.formats.tables.columns import name_key
from crowdtally.formats.tables.opening import export_rows, header_keys
from crowdtally.formats.tables.table import is_true

_UNIT, _WORKER = "_unit_id", "_worker_id"
_TAINTED = "Tainted judgments left out"


def _recognise(source: Source) -> bool:
    if source.syntax == "json":
        results = first_node(source).get("results")
        return isinstance(results, Node) and "judgments" in results
    names = header_keys(source)
    ours = all(names.get(name_key(name), "").startswith("_") for name in (_UNIT, _WORKER))
    return ours and not asks_for_table(source, _WORKER)


def _parse(source: Source) -> Iterator[Submission]:
    return _parse_json(source) if source.syntax == "json" else _parse_table(source)


def _parse_table(source: Source) -> Iterator[Submission]:
    rows = list(export_rows(source, _UNIT, _WORKER))
    names = list(rows[0][1]) if rows else []
    own = {name_key(name): name for name in names if name.startswith("_")}
    golds = {name[:-5].lower(): name for name in names if name.lower().endswith("_gold")}
    columns = [name for name in names if not _is_bookkeeping(name)]
    golden, tainted = own.get("golden", ""), own.get("tainted", "")
    # A test question's inputs can be edited while the job runs, so they show nothing.
    work = ((row[_UNIT], row) for _, row in rows if not is_true(row.get(golden, "")))
    sure = [c for c in columns if any(row.get(golds.get(c.lower(), "")) for _, row in rows)]
    asked = answer_columns(work, columns, sure, source)
    if columns and not asked:  # The report puts answers before inputs.
        announce(asked := columns[:1], source)
    before = columns[: columns.index(asked[-1]) + 1] if asked else []
    asked = [name for name in before if name in asked or name.lower() in golds]
    for line, row in rows:
        if is_true(row.get(tainted, "")):
            source.warnings.add(_TAINTED, line)
            continue
        inputs = {name: row[name] for name in columns if name not in asked}
        answers = {name: _choices(row[name]) for name in asked}
        yield Submission(row[_UNIT], row[_WORKER], line, inputs, answers)
        if is_true(row.get(golden, "true")):
            gold = {n: _choices(row[golds[n.lower()]]) for n in asked if n.lower() in golds}
            yield Submission(row[_UNIT], NOBODY, line, inputs, gold, trusted=True)


def _parse_json(source: Source) -> Iterator[Submission]:
    for unit in read_nodes(source):
        data, item = unit.child("data"), unit.text("id")
        inputs = {key: spell(value) for key, value in data.items() if not _is_bookkeeping(key)}
        judgments = unit.child("results").children("judgments")
        asked = dict.fromkeys(key for each in judgments for key in each.child("data"))
        yield Submission(item, None, unit.line, inputs)
        for each in judgments:
            if each.get("tainted") or each.get("rejected"):
                source.warnings.add(_TAINTED, each.line)
                continue
            answers = {key: _choices(each.child("data").get(key)) for key in asked}
            yield Submission(item, each.text("worker_id"), each.line, inputs, answers)
        if unit.text("state").endswith(("golden", "gold")):
            gold = {key[:-5]: _choices(data[key]) for key in data if key.endswith("_gold")}
            yield Submission(item, NOBODY, unit.line, inputs, gold, trusted=True)


def _is_bookkeeping(name: str) -> bool:
    return name.startswith("_") or name.lower().endswith(("_gold", "_gold_reason", "__golden"))


def _choices(value: Any) -> list[str]:
    """Ticked boxes come as a list, or each on a line of its own."""
    return list(map(spell, value)) if isinstance(value, list) else spell(value).splitlines()


FORMAT = Tool(_recognise, _parse, _UNIT, input_ids=()).format()
