"""What a kind of answer must offer, so that a campaign can collect it without knowing which.

To add a kind, write its `Task` and its `Fit`, and list the task in `kinds.py`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import polars as pl
from pydantic_core import from_json

from crowdtally.adaptive.policy import Policy
from crowdtally.data.collected import Collected
from crowdtally.data.items import Conclusion, Item, Known, StoredAnswer
from crowdtally.data.keywords import Keywords
from crowdtally.data.suggestions import Suggestion
from crowdtally.files import StrPath
from crowdtally.formats.options import TableOptions

if TYPE_CHECKING:
    from crowdtally.adaptive.values import ReadingValues
    from crowdtally.maths.arrays import Floats

Json = Any


class Evidence(NamedTuple):
    """A campaign's readings at one moment.

    Attributes:
        items: By name. Training and gold items have their `gold`.
        groups: The worker and group of each reader who has a group. Once a model has read, it
            lists every reader, with the `model` that they are, if any, and their `price`.
        readings: The item's name, the worker's name and the answer of each.
        price: What the usual reading costs.
        miss_cost: How many false alarms are as bad as one miss. The consensus must follow it.
        suggestions: By the item's and the worker's name, for each reading that drew one.
    """

    items: Mapping[str, Item]
    groups: pl.DataFrame
    readings: Sequence[tuple[str, str, StoredAnswer]]
    price: float
    miss_cost: float = 1.0
    suggestions: Mapping[tuple[str, str], Suggestion] = MappingProxyType({})

    def gold(self, *, unread: bool = False) -> Known:
        """The answers of the training and gold items that were read, or of all of them."""
        names = self.items if unread else {item for item, _, _ in self.readings}
        return {
            n: item.gold for n, item in self.items.items() if item.gold is not None and n in names
        }


class Grade(NamedTuple):
    """An answer against gold: a score from 0 to 1, and fields of feedback that explain it."""

    score: float
    details: Mapping[str, Json]


class Tally(NamedTuple):
    """Several answers to one item: how often each part was given, and what a vote makes of it."""

    counts: Json
    winner: StoredAnswer


class Screening(NamedTuple):
    """The question that includes or excludes an item, and the names of its answers."""

    question: str
    include: str
    exclude: str
    maybe: str | None
    reasons: tuple[str, ...]


class Scorecard(NamedTuple):
    """What `score` prints: `record` as JSON, or each table's header and rows, and then a note."""

    record: Mapping[str, Json]
    tables: Mapping[tuple[str, ...], Sequence[Sequence[object]]]
    note: str = ""


class SimulatedWorker(NamedTuple):
    """Somebody in a rehearsal. An expert is in a group that is paid more."""

    name: str
    guesser: bool = False
    expert: bool = False


Simulator = Callable[[SimulatedWorker, str], StoredAnswer]
"""Gives a worker's answer for the item with this name."""


class Result(Protocol):
    """What `aggregate` gives users. `summary["warnings"]` is a list, which its report shows."""

    @property
    def workers(self) -> Any:
        """A Polars frame with a `worker` column, and their rates."""

    @property
    def summary(self) -> dict[str, Any]: ...

    def report(self) -> str: ...

    def save(self, folder: StrPath) -> None: ...


class Fit(Protocol):
    """A task's model, fitted to a campaign's readings."""

    @property
    def result(self) -> Result:
        """Each worker's quality, and the report."""

    def conclusions(self) -> Mapping[str, Conclusion]:
        """The answer and the doubt of each item that was read."""

    def reading_values(self) -> "ReadingValues":
        """What one more reading of each item is worth."""

    def score(self, truth: Known) -> float:
        """The task's `measure` of the answers, on the items that `truth` names."""


class Ranker(Protocol):
    """Learns which items are likeliest to be included. It remembers each item that it is given."""

    def __contains__(self, name: str) -> bool: ...

    def add(self, items: Sequence[Item]) -> None:
        """Take in items that it has not been given before."""

    def chances(self, evidence: Evidence, unread: Sequence[str]) -> "Floats":
        """A number from 0 to 1 by which to order each unread item. It has been given them all."""


class Task(Protocol):
    """A kind of answer, with a campaign's settings.

    A task is a frozen dataclass. Its fields are its settings, at the top of `campaign.toml`, and
    the first of them chooses the kind. Workers can see them all.

    Attributes:
        kind: Its name, as in `crowdtally aggregate KIND`.
        declared_by: How to name its first setting to somebody who has chosen no kind.
        answer_field: The name under which a worker sends an answer.
        answers_file: The exported file that `aggregate` takes.
        measure: The name of its score.
        usual_seconds: How long a simulated worker takes over an item.
        merged_columns: The columns that tell its merged items.csv from a table of labels.
        makes_items: Whether it adds `further_items` as it learns, under the adaptive policy.
        fits_text: Whether its model reads items' titles or texts. If not, the fitter forgets them.
        browser: The folder with its `views.html`, and its `static/editor.js`.
        stylesheet: A file in `static/` that every page loads, if it has styles of its own.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    kind: ClassVar[str]
    declared_by: ClassVar[str]
    answer_field: ClassVar[str]
    answers_file: ClassVar[str]
    measure: ClassVar[str]
    usual_seconds: ClassVar[float]
    merged_columns: ClassVar[tuple[str, ...]] = ()
    makes_items: ClassVar[bool] = False
    fits_text: ClassVar[bool] = True
    browser: ClassVar[Path]
    stylesheet: ClassVar[str] = ""

    def read_items(self, source: Path | pl.DataFrame, options: TableOptions) -> list[Item]:
        """Read items, each with any answer that the file holds for it as its `gold`."""

    def read_known(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> Known:
        """Read a file of trusted answers for these items."""

    def check(self, item: Item, given: Json) -> StoredAnswer:
        """Put a worker's answer in its stored form, or raise `Refusal` or `ValidationError`."""

    def grade(self, item: Item, answer: StoredAnswer, gold: StoredAnswer) -> Grade:
        """Compare an answer with gold."""

    def tally(self, answers: Sequence[StoredAnswer]) -> Tally:
        """Count the answers to one item, of which there may be none."""

    def outdated(self, answer: StoredAnswer) -> Iterator[str]:
        """Name whatever a stored answer uses that the settings no longer have."""

    def fit(self, evidence: Evidence, seed: int = 0, truth: Known | None = None) -> Fit:
        """Fit the default model to some readings. `truth` only scores it, in the report."""

    def unpack_values(self, packed: bytes) -> "ReadingValues":
        """Read the values that a fit in another process has packed."""

    def export(self, collected: Collected, folder: Path) -> None:
        """Write the items, `answers_file` and gold.csv, as `aggregate` takes them."""

    def simulate(self, items: Mapping[str, Item], truth: Known, seed: int) -> Simulator:
        """Make a crowd that errs on the truth. The same seed gives the same answers."""

    # The rest have defaults, which suit most kinds.

    def read_truth(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> Known:
        """As `read_known`, for a rehearsal. It may keep more, for `simulate` and `Fit.score`."""
        return self.read_known(path, items, options)

    def items_for(self, path: Path, items: Mapping[str, Item], options: TableOptions) -> list[Item]:
        """Any items that must be made from these, for a file of trusted answers to apply."""
        return []

    def check_new(self, new: Sequence[Item], stored: Iterable[Item]) -> None:
        """Raise `InputError` if items that are being added cannot stand beside the others."""

    def refit(self, last: Any, added: Evidence) -> Fit | None:
        """Go on from a fit with only the readings since, if that can be done. `last` is used up.

        The new fit's conclusions and values need only cover `added.items`, and any that have moved.
        """
        return None

    def further_items(self, fit: Any, evidence: Evidence, policy: Policy) -> list[Item]:
        """New items that are worth their price. The evidence has the unread items too."""
        return []

    def arranged(self, item: Item, random: Random) -> Item:
        """The item as one worker gets it, to `present` and to `check`, such as in another order."""
        return item

    def warning_signs(self, fit: Any) -> Mapping[str, str]:
        """A few words on each worker whom this task's fit finds suspect, as in its report."""
        return {}

    def merge_options(self, miss_cost: float) -> list[str]:
        """The options with which `aggregate` weighs a miss as `fit` does."""
        return []

    def screening(self) -> Screening | None:
        """The question that includes or excludes an item, if this task is a screening."""
        return None

    def ranker(self, keywords: Keywords) -> Ranker | None:
        """A way to put the likeliest items first. Every task with a `screening` has one."""
        return None

    def can_hedge(self) -> bool:
        """Whether `definite` may change an answer."""
        return False

    def definite(self, answer: StoredAnswer) -> StoredAnswer:
        """What an answer counts as, to the model and against gold, if it hedges with a Maybe."""
        return answer

    def headline(self, answer: StoredAnswer) -> str:
        """A word or two by which to sort and count answers. A task has only a few of them."""
        return "Answered"

    def brief(self, answer: StoredAnswer) -> str:
        """What to call one reader's answer, where `headline` would make different ones alike."""
        return self.headline(answer)

    def agreed(self, answers: Sequence[StoredAnswer]) -> StoredAnswer | None:
        """The answer on which an item's readers agree, or None if they are in conflict."""
        return answers[0] if all(answer == answers[0] for answer in answers) else None

    def present(self, item: Item) -> Mapping[str, Json]:
        """What a worker may see of an item's payload."""
        return item.payload or {}

    def as_sent(self, answer: StoredAnswer) -> Json:
        """A stored answer as a worker would send it: the inverse of `check`."""
        return answer

    def from_form(self, form: Mapping[str, str]) -> Json:
        """The answer in the form that this kind's editor has filled."""
        return from_json(form.get(self.answer_field, ""))

    def from_sample(self, item: Item) -> Item:
        """Finish an item as a template's `samples.toml` has written it."""
        return item
