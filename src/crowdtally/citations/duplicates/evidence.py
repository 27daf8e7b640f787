"""What two profiles agree and differ on. Each finding is True, False, or None for unknown."""

from dataclasses import dataclass
from typing import Self

from rapidfuzz import fuzz

from crowdtally.citations.duplicates.names import same_journal, shared_authors
from crowdtally.citations.duplicates.profiles import Profile
from crowdtally.citations.duplicates.registrations import same_registration
from crowdtally.citations.duplicates.titles import (
    Titles,
    are_unrelated,
    compare_titles,
    is_distinctive,
    is_heading,
)

_ARTICLE = range(3, 100)
"""The pages of an article. Fewer may hold several letters, and more are a whole supplement."""
_ARTICLE_NUMBER = 10_000
_ONE_LINE = 80
_RUNNING_ISSUE = 100
"""Higher numbers run through all volumes, or are the article's, and sources disagree on them."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """The comparison of two records, field by field."""

    ours: Profile
    theirs: Profile
    titles: Titles
    similarity: float
    """How alike the titles are, from 0 to 1."""
    authors: bool | None
    journal: bool | None
    year: bool | None
    volume: bool | None
    issue: bool | None
    pages: bool | None
    doi: bool | None
    pmid: bool | None
    registration: bool | None
    abstract: bool | None

    @classmethod
    def of(cls, ours: Profile, theirs: Profile) -> Self:
        """Compare two profiles."""
        ours, theirs = _realigned(ours, theirs), _realigned(theirs, ours)
        return cls(
            ours,
            theirs,
            titles=compare_titles(ours, theirs),
            similarity=fuzz.ratio(ours.title, theirs.title) / 100,
            authors=_graded(shared_authors(ours.authors, theirs.authors), 0.3, 0.6),
            journal=same_journal(ours.journal, theirs.journal),
            year=_same(ours.year, theirs.year),
            volume=_same(ours.volume, theirs.volume),
            issue=_same_issue(ours.issue, theirs.issue),
            pages=_same_pages(ours, theirs),
            doi=_same(ours.doi, theirs.doi),
            pmid=_same(ours.pmid, theirs.pmid),
            registration=same_registration(ours.registrations, theirs.registrations),
            abstract=_same_abstract(ours.abstract, theirs.abstract),
        )

    @property
    def near_in_time(self) -> bool:
        """Whether the years could be those of one paper, online and then in print."""
        if self.ours.year is None or self.theirs.year is None:
            return True
        return abs(self.ours.year - self.theirs.year) <= (0 if self.revised else 1)

    @property
    def revised(self) -> bool:
        """Whether these could be two versions of one review."""
        return self.ours.revised or self.theirs.revised

    @property
    def distinctive(self) -> bool:
        """Whether both titles are long enough to name one piece of work."""
        return is_distinctive(self.ours.title) and is_distinctive(self.theirs.title)

    @property
    def heading(self) -> bool:
        """Whether a title is missing, or names no subject."""
        return is_heading(self.ours.title) or is_heading(self.theirs.title)

    @property
    def translated(self) -> bool:
        """Whether a title is said to be a translation."""
        return self.ours.translated or self.theirs.translated

    @property
    def unrelated(self) -> bool:
        """Whether the titles are on different subjects, and no translation or abstract says why."""
        explained = self.titles is not Titles.REWORDED or self.translated or self.abstract
        return not explained and are_unrelated(self.ours.title, self.theirs.title)

    @property
    def same_first_author(self) -> bool:
        """Whether the lists start with one author, whichever of their names is put first."""
        ours, theirs = self.ours.authors.split()[:2], self.theirs.authors.split()[:2]
        return bool(ours and theirs) and (ours[0] in theirs or theirs[0] in ours)

    @property
    def same_notice(self) -> bool:
        """Whether both are papers, or both corrections, comments or replies."""
        return self.ours.notice == self.theirs.notice

    @property
    def same_article_pages(self) -> bool:
        """Whether both have one range of pages, or article number, that is one paper's alone."""
        ours, theirs = self.ours, self.theirs
        if self.pages and self.both_brief:
            return (ours.page or 0) >= _ARTICLE_NUMBER
        same = (ours.page, ours.last_page) == (theirs.page, theirs.last_page)
        return same and ours.length in _ARTICLE and ours.page != 1

    @property
    def both_brief(self) -> bool:
        """Whether neither is known to be longer than a letter or a meeting's abstract."""
        return max(self.ours.length, self.theirs.length) < _ARTICLE.start

    @property
    def online_first(self) -> bool:
        """Whether the earlier record is not yet in a volume, and the later one is."""
        early, late = sorted((self.ours, self.theirs), key=lambda profile: profile.year or 0)
        return early.volume is None and late.volume is not None and not early.meeting

    @property
    def meeting_and_article(self) -> bool:
        """Whether one is from a meeting or supplement, and the other looks like an article."""
        other, meeting = sorted((self.ours, self.theirs), key=lambda profile: profile.meeting)
        if other.meeting or not meeting.meeting:
            return False
        if other.length in _ARTICLE:
            return True
        in_an_issue = other.issue and meeting.volume and not meeting.issue
        return bool(self.both_brief and (other.pmid or in_an_issue or not other.volume))

    @property
    def clash(self) -> bool:
        """Whether something says that these are two papers, and not just too little is known."""
        differing = False in (self.doi, self.pmid, self.registration, self.volume, self.pages)
        elsewhere = not self.volume and (self.journal is False or not self.near_in_time)
        return differing or elsewhere or not self.same_notice or self.titles is Titles.CONTRASTED


def _same(ours: object, theirs: object) -> bool | None:
    return None if ours is None or theirs is None else ours == theirs


def _same_issue(ours: int | None, theirs: int | None) -> bool | None:
    return None if max(ours or 0, theirs or 0) >= _RUNNING_ISSUE else _same(ours, theirs)


def _realigned(ours: Profile, theirs: Profile) -> Profile:
    """Mend a record that has its volume where the issue belongs, and maybe its issue as a page."""
    if ours.volume is not None or ours.issue is None or ours.issue != theirs.volume:
        return ours
    if ours.page == theirs.issue != theirs.page and not ours.length:
        return ours._replace(volume=ours.issue, issue=ours.page, page=None)
    return ours._replace(volume=ours.issue, issue=None)


def _graded(score: float | None, low: float, high: float) -> bool | None:
    return None if score is None or low <= score < high else score >= high


def _same_abstract(ours: str, theirs: str) -> bool | None:
    if not ours or not theirs:
        return None
    same = _graded(fuzz.ratio(ours, theirs), 60, 85)
    # One line may be a stock phrase, which says nothing unless the other has a different line.
    lines = sum(len(text) < _ONE_LINE for text in (ours, theirs))
    return same if lines == 0 or (lines == 2 and not same) else None


def _same_pages(ours: Profile, theirs: Profile) -> bool | None:
    if ours.page is None or theirs.page is None:
        return None
    if ours.page == theirs.page:
        return True
    # Letters can end on one page, but articles cannot: one of the first pages has a slip.
    if ours.last_page and ours.last_page == theirs.last_page:
        return not {ours.length, theirs.length} & {1, 2}
    # A paper that is not yet in an issue, or that has an article number, is paged from 1.
    vague = any((p.page == 1 and p.length > 1) or p.length >= _ARTICLE.stop for p in (ours, theirs))
    return None if vague else False
