"""A whole kind of answer in one file: workers count the dots that an item's payload holds.

Nothing in the source knows of it. `installed` lists it in the table of kinds for a while.
"""

import json
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
import polars as pl
from pydantic import StrictInt, TypeAdapter

from crowdtally.adaptive.values import ReadingValues, numbered
from crowdtally.data.items import Conclusion, Item
from crowdtally.errors import Refusal
from crowdtally.kinds import TASKS
from crowdtally.task import Grade, Tally, Task

VIEWS = """
{% set layout, form_class, rates, mark_labels = "asking", "", ["accuracy"], () %}

{% macro show(item, image, answer=none) %}<p id="dots">{{ item.payload.dots }}</p>{% endmacro %}

{% macro editor(item, image, start, verb, remark, final) %}
<section class="card">{{ show(item, image) }}</section>
<div>
  {{ caller() }}
  <label>How many? <input type="number" name="count" value="{{ start or '' }}"></label>
  <p data-part="status" role="alert"></p>
  <button data-part="submit">{{ verb }}</button>
</div>
{% endmacro %}

{% macro feedback(feedback, image) %}
<p id="summary">{% if feedback.score is none %}Thank you.{% else %}Off by {{ feedback.off_by }}.{% endif %}</p>
{{ caller() }}
{% endmacro %}

{% macro answer(item, count, probabilities=[]) %}{{ count }} dots{% endmacro %}

{% macro tally(item, counts, readers) %}{{ counts | tojson }}{% endmacro %}
"""  # noqa: E501

EDITOR = """
import { startEditor } from "../answer.js";

startEditor(class {
  constructor(form, restored, keep) {
    this.input = form.elements.count;
    this.input.value = restored ?? this.input.value;
    this.input.addEventListener("input", () => keep(this.input.value));
  }

  focus() {
    this.input.focus();
  }
});
"""


@dataclass(frozen=True)
class CountTask(Task):
    """An answer is a whole number, from 0 to `most_dots`."""

    most_dots: int

    kind = "counts"
    declared_by = "`most_dots`"
    answer_field = "count"
    answers_file = "counts.csv"
    measure = "accuracy"
    usual_seconds = 5.0

    def read_items(self, source, options):
        rows = pl.read_csv(source).iter_rows(named=True)
        return [Item(row.pop("item"), gold=row.pop("count", None), payload=row) for row in rows]

    def read_known(self, path, items, options):
        return dict(pl.read_csv(path).select("item", "count").rows())

    def present(self, item):
        return {"dots": item.payload["dots"]}

    def check(self, item, given):
        if not 0 <= TypeAdapter(StrictInt).validate_python(given) <= self.most_dots:
            raise Refusal("invalid", f"Count from 0 to {self.most_dots}.")
        return given

    def grade(self, item, answer, gold):
        return Grade(float(answer == gold), {"off_by": abs(answer - gold)})

    def tally(self, answers):
        votes = Counter(sorted(answers))
        return Tally(votes.most_common(), max(votes, key=votes.get, default=0))

    def outdated(self, answer):
        if answer > self.most_dots:
            yield f"the count {answer}"

    def fit(self, evidence, seed=0, truth=None):
        return Vote(self, evidence)

    def unpack_values(self, packed):
        return CountValues.from_bytes(packed)

    def export(self, collected, folder):
        columns = ["item", "worker", "count"]
        readings = list(collected.readings)
        pl.DataFrame(readings, columns, orient="row").write_csv(folder / self.answers_file)
        gold = list(collected.gold.items())
        pl.DataFrame(gold, ["item", "count"], orient="row").write_csv(folder / "gold.csv")

    def simulate(self, items, truth, seed):
        def answer(worker, item):
            random = Random(f"{seed}/{worker.name}/{item}")
            guesses = worker.guesser or random.random() < 0.1
            return random.randint(0, self.most_dots) if guesses else truth[item]

        return answer


class Vote:
    """The toy's fit, and its result: each item's commonest count, and who agrees with it."""

    def __init__(self, task, evidence):
        self.given = defaultdict(list)
        for item, _, count in evidence.readings:
            self.given[item].append(count)
        self.winners = {item: task.tally(counts).winner for item, counts in self.given.items()}
        agreed = [(by, float(count == self.winners[item])) for item, by, count in evidence.readings]
        frame = pl.DataFrame(agreed, ["worker", "accuracy"], orient="row")
        self.workers = frame.group_by("worker").mean().sort("worker")
        self.result, self.summary = self, {"warnings": []}

    def conclusions(self):
        found = {}
        for item, winner in self.winners.items():
            share = self.given[item].count(winner) / len(self.given[item])
            found[item] = Conclusion(winner, [share], 1 - share)
        return found

    def reading_values(self):
        found = self.conclusions()
        readings = np.array([*(len(self.given[item]) for item in found), 0])
        doubts = np.array([*(conclusion.doubt for conclusion in found.values()), 1.0])
        return CountValues(numbered(list(found)), {}, {}, readings, doubts)

    def score(self, truth):
        return np.mean([self.winners.get(item) == count for item, count in truth.items()])

    def report(self):
        return f"<!doctype html><title>Counts</title><p>{len(self.winners)} items.</p>"

    def save(self, folder):
        Path(folder, "report.html").write_text(self.report())
        Path(folder, "summary.json").write_text(json.dumps(self.summary))


@dataclass(frozen=True)
class CountValues(ReadingValues):
    """One more reading is taken to clear a tenth of an item's doubt."""

    doubts: np.ndarray

    def gains(self, items, workers, room, miss_cost):
        return np.where(room > 0, self.doubts[items] / 10, 0.0)


@contextmanager
def installed(folder):
    """List the kind, with its two files for the browser written to `folder`."""
    (folder / "static").mkdir(parents=True)
    (folder / "views.html").write_text(VIEWS, encoding="utf-8")
    (folder / "static" / "editor.js").write_text(EDITOR, encoding="utf-8")
    with (
        patch.dict(TASKS, counts=CountTask),
        patch.object(CountTask, "browser", folder, create=True),
    ):
        yield


def write_items(path, count=30):
    """Items with their true counts. `drawn_by` is a part of the payload that workers never see."""
    dots = [n % 7 + 1 for n in range(count)]
    columns = {"item": [f"card-{n:02}" for n in range(count)], "dots": ["•" * n for n in dots]}
    pl.DataFrame(columns | {"drawn_by": "a hidden hand", "count": dots}).write_csv(path)
    return path
