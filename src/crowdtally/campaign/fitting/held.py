"""A campaign's evidence as the fitter keeps it, so that each reading is read only once."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from crowdtally.campaign.fitting.evidence import groups_of
from crowdtally.campaign.settings import Settings
from crowdtally.data.items import Item, StoredAnswer
from crowdtally.data.suggestions import Suggestion
from crowdtally.store import items, listings, news, state
from crowdtally.store.database import Transaction
from crowdtally.task import Evidence


class Held:
    """All the evidence. It follows new readings, but not the organiser's edits.

    Items and workers are named by their database ids, so that nothing made from it says who
    anybody is.

    Attributes:
        edits: The campaign's count of edits when this was read.
        counts: How many readings each ordinary item has.
        of_models: Models' answers to each ordinary item that has some.
    """

    def __init__(self, db: Transaction, settings: Settings) -> None:
        self.edits, self._settings = state.get(db).edits, settings
        self.counts: Counter[str] = Counter()
        self.of_models: defaultdict[str, list[StoredAnswer]] = defaultdict(list)
        self._items: dict[str, Item] = {}
        self._readings: list[tuple[str, str, StoredAnswer]] = []
        self._suggestions: dict[tuple[str, str], Suggestion] = {}
        self._read = news.counts(db)
        self._readers: set[str] = set()
        self.keep(items.every(db, known_only=not settings.grows))
        self._take(db, news.between(db, {}, self._read))

    def keep(self, found: Iterable[tuple[int, Item]]) -> None:
        """Take in these items, with their texts only if something will read them."""
        needs_text = self._settings.task.fits_text or self._settings.likeliest_first
        for number, item in found:
            if item.role != "duplicate":
                kept = item if needs_text else item._replace(title="", text="", passages=())
                name = str(number)
                self._items[name] = kept._replace(name=name)

    def read_on(self, db: Transaction) -> None:
        """Take in the readings that have come since."""
        old, self._read = self._read, news.counts(db)
        found = list(news.between(db, old, self._read))
        self.keep(items.some(db, {item for item, *_ in found if str(item) not in self._items}))
        self._take(db, found)

    def since(self, seen: int, also: Iterable[str]) -> Evidence:
        """The readings after the first so many, with their items and `also` these."""
        readings = self._readings[seen:]
        names = {*also, *(item for item, _, _ in readings)} & self._items.keys()
        return self.evidence._replace(items={n: self._items[n] for n in names}, readings=readings)

    def _take(self, db: Transaction, found: Iterable[news.Reading]) -> None:
        roster = listings.roster(db)
        names, models = {w.id: str(w.id) for w in roster}, {w.id for w in roster if w.model}
        for number, worker, answer, suggestion in found:
            if (item := self._items.get(str(number))) is None:
                continue  # It has been joined to another.
            self._readings.append((item.name, names[worker], answer))
            self._readers.add(names[worker])
            if suggestion is not None:
                self._suggestions[item.name, names[worker]] = suggestion
            if item.gold is None:
                self.counts[item.name] += 1
                if worker in models:
                    self.of_models[item.name].append(answer)
        readers = {names[w.id]: w for w in roster if names[w.id] in self._readers}
        self.evidence = Evidence(
            items=self._items,
            groups=groups_of(db, self._settings, readers),
            readings=self._readings,
            price=float(self._settings.usual_price),
            miss_cost=self._settings.miss_cost,
            suggestions=self._suggestions,
        )
