"""The counts of a review's records, from the searches to the included studies."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from crowdtally.errors import InputError
from crowdtally.reports.page import counted

NO_REASON = ""


@dataclass(frozen=True)
class FullText:
    """The stages after screening, as far as the reviewer has counted them. None is a blank.

    Attributes:
        excluded: The reports that were assessed and excluded, by reason.
        reports: The reports of included studies.
        studies: The included studies. A study may have several reports, and the reverse.
    """

    not_retrieved: int | None = None
    excluded: Mapping[str, int] = field(default_factory=dict)
    reports: int | None = None
    studies: int | None = None


@dataclass(frozen=True, kw_only=True)
class Flow:
    """What became of every record. Counts that do not add up are an `InputError`.

    Attributes:
        databases: The records from each database, by its name. `registers` and `other_methods`
            are alike.
        unrecorded: Records whose source is not known.
        empty: Records with no title and no abstract, which nobody could screen.
        unread: Records that were left unread because `certified_recall` had been reached.
        excluded: Records excluded in screening, by reason or under `NO_REASON`.
        excluded_by_models: Those of them that no person read.
        awaiting: Records that have no decision yet.
        doubtful_pairs: Pairs of records that may be duplicates, and are still counted apart.
        samples: Whether the records are made-up ones.
    """

    databases: Mapping[str, int] = field(default_factory=dict)
    registers: Mapping[str, int] = field(default_factory=dict)
    other_methods: Mapping[str, int] = field(default_factory=dict)
    unrecorded: int = 0
    duplicates: int = 0
    empty: int = 0
    unread: int = 0
    excluded: Mapping[str, int] = field(default_factory=dict)
    excluded_by_models: int = 0
    awaiting: int = 0
    included: int = 0
    full_text: FullText = FullText()
    certified_recall: float | None = None
    doubtful_pairs: int = 0
    samples: bool = False

    def __post_init__(self) -> None:
        self._check_signs()
        self._check_screening()
        self._check_full_text()

    @property
    def identified(self) -> int:
        """The records from all sources."""
        named = (self.databases, self.registers, self.other_methods)
        return sum(sum(sources.values()) for sources in named) + self.unrecorded

    @property
    def all_excluded(self) -> int:
        """The records excluded in screening, for any reason."""
        return sum(self.excluded.values())

    @property
    def screened(self) -> int:
        """The records that have a decision, or await one."""
        return self.included + self.all_excluded + self.awaiting

    @property
    def assessed(self) -> int | None:
        """The reports that were retrieved, if that is known."""
        missing = self.full_text.not_retrieved
        return None if missing is None else self.included - missing

    @property
    def is_provisional(self) -> bool:
        """Whether decisions that are still to be made will change the counts."""
        return bool(self.awaiting or self.doubtful_pairs)

    def _check_signs(self) -> None:
        for value in (*vars(self).values(), *vars(self.full_text).values()):
            counts = value.values() if isinstance(value, Mapping) else [value]
            if any(isinstance(count, int) and count < 0 for count in counts):
                raise InputError("A count is below zero.", "Give whole numbers from 0 up.")

    def _check_screening(self) -> None:
        accounted = self.duplicates + self.empty + self.unread + self.screened
        if accounted != self.identified:
            raise InputError(
                f"The sources hold {counted(self.identified, 'record')}, but those removed, "
                f"unread and screened come to {accounted:,}.",
                "Count each record once.",
            )
        if self.unread and self.certified_recall is None:
            raise InputError(
                "Records are left unread, but no recall is certified.", "Count them as awaiting."
            )

    def _check_full_text(self) -> None:
        later = self.full_text
        if later.not_retrieved is None:
            if later != FullText():
                raise InputError(
                    "The number of reports not retrieved is missing.", "Give 0 if you got them all."
                )
            return
        excluded = sum(later.excluded.values())
        accounted = later.not_retrieved + excluded + (later.reports or 0)
        if accounted > self.included or (later.reports is not None and accounted < self.included):
            raise InputError(
                f"Screening left {counted(self.included, 'report')} to retrieve, but "
                f"{later.not_retrieved:,} not retrieved, {excluded:,} excluded and "
                f"{later.reports or 0:,} included make {accounted:,}.",
                "Count each report once.",
            )
        if later.studies is not None and bool(later.studies) != bool(later.reports):
            raise InputError(
                "Included studies and their reports go together.", "Give the number of both."
            )
