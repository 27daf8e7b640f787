"""The rules that judge a pair of records. docs/how-it-works/duplicates.md has them as a table."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from crowdtally.citations.duplicates.evidence import Evidence
from crowdtally.citations.duplicates.titles import Titles

_MATCHING = (Titles.SAME, Titles.EXTENDED)


class Strength(IntEnum):
    """How far a pair is held to be one paper."""

    DOUBTFUL = 1
    UNOPPOSED = 2
    """Nothing differs, but nothing pins it down. It is joined unless it fits another paper too."""
    PINNED = 3
    """An identifier or a page is the same."""
    DECIDED = 4
    """A person said so."""


class Verdict(NamedTuple):
    """What a rule found, with its reason in words for a reviewer."""

    strength: Strength
    reason: str


def judge(pair: Evidence) -> Verdict | None:
    """Say whether two records are one paper, or might be. None means that they are two."""
    if not _vetoed(pair):
        for rule, strength, reason in _JOINING:
            if rule(pair):
                return Verdict(strength, reason.format(fields=_shared(pair)))
    if _is_doubtful(pair):
        return Verdict(Strength.DOUBTFUL, _doubt(pair))
    return None


def _vetoed(pair: Evidence) -> bool:
    if pair.pmid is not None:
        return not pair.pmid
    if pair.titles is Titles.CONTRASTED or pair.registration is False:
        return not (pair.doi and pair.same_article_pages)
    if not pair.same_notice:
        # Some databases do not say that a correction is one. A reply shares its letter's page.
        unmarked = {pair.ours.notice, pair.theirs.notice} == {"", "correction"}
        one_page = pair.pages and pair.volume and pair.both_brief and pair.doi is not False
        return not (unmarked and one_page)
    if pair.doi is False:  # A journal that changes its publisher may get new DOIs.
        return not (pair.titles is Titles.SAME and pair.volume and pair.same_article_pages)
    return bool(pair.revised and not pair.doi and (pair.issue is False or not pair.near_in_time))


def _by_pmid(pair: Evidence) -> bool:
    """A PMID needs support, since a column of row numbers may have been taken for PMIDs."""
    if not pair.pmid:
        return False
    if pair.titles in _MATCHING or pair.similarity >= 0.7:
        return True
    if pair.titles is Titles.MISSING:
        return pair.near_in_time and pair.authors is not False
    placed = (pair.journal or pair.pages or pair.doi) and not pair.clash
    return bool(pair.authors and pair.near_in_time and (placed or not pair.unrelated))


def _by_doi(pair: Evidence) -> bool:
    """A DOI needs support, since all the abstracts of a supplement may share one."""
    if not pair.doi:
        return False
    if pair.titles is Titles.SAME and pair.distinctive and pair.authors is not False:
        return True
    if pair.pages is False or pair.authors is False:
        return pair.titles is Titles.SAME and pair.distinctive and not pair.both_brief
    garbled = pair.similarity >= 0.9 and not (pair.ours.meeting or pair.theirs.meeting)
    retitled = pair.authors and (pair.translated or pair.abstract or garbled)
    return bool(pair.titles in _MATCHING or pair.same_article_pages or retitled)


def _by_page(pair: Evidence) -> bool:
    """The same title on the same page."""
    untitled = not pair.ours.title and not pair.theirs.title
    if not pair.pages or not (pair.titles in _MATCHING or untitled):
        return False
    if pair.titles is Titles.EXTENDED and pair.both_brief and pair.abstract is False:
        return False  # A group's abstracts for one meeting are often printed side by side.
    if pair.heading:
        signed = pair.authors or not (pair.ours.authors or pair.theirs.authors or untitled)
        unopposed = False not in (pair.year, pair.volume, pair.issue, pair.abstract)
        return bool(signed and pair.journal and (pair.volume or pair.year) and unopposed)
    if pair.authors is False:  # One database names the study group, and another its members.
        return bool(pair.volume and pair.distinctive and pair.same_article_pages)
    if pair.same_article_pages and pair.authors:
        return bool(pair.volume or pair.year or (pair.journal and pair.near_in_time))
    if pair.volume:
        return pair.near_in_time and (pair.distinctive or _one_issue(pair))
    return bool(pair.volume is None and pair.year and pair.journal is not False)


def _by_page_range(pair: Evidence) -> bool:
    """Another wording of the title, as from two translators, on the same pages."""
    if not (pair.pages and pair.year and (pair.volume or (pair.volume is None and pair.journal))):
        return False
    if not pair.same_article_pages:
        return bool(pair.authors and pair.translated and pair.similarity >= 0.6)
    if pair.unrelated:
        return False
    if pair.authors:
        return pair.journal is not False or pair.similarity >= 0.5
    return bool(pair.authors is None and pair.journal and pair.similarity >= 0.6)


def _listed_twice(pair: Evidence) -> bool:
    """One abstract printed twice in a meeting's programme, as a talk and as a poster."""
    same_work = pair.titles is Titles.SAME and pair.distinctive and pair.authors
    same_venue = pair.journal and pair.year and pair.volume
    same_issue = pair.issue or (pair.ours.issue is None and pair.theirs.issue is None)
    brief = pair.pages is False and pair.both_brief and pair.abstract is not False
    return bool(same_work and same_venue and same_issue and brief)


def _short_form(pair: Evidence) -> bool:
    """A page or two under an article's title in its own volume, with no mark of what it is.

    That is an abstract of it or a correction to it, and so the same study. One that says what it
    is, or has an identifier of its own, is a report in its own right.
    """
    same_work = pair.titles is Titles.SAME and pair.distinctive and pair.authors
    same_volume = pair.journal and pair.year and pair.volume and pair.pages is False
    unmarked = not any(p.meeting or p.notice for p in (pair.ours, pair.theirs))
    short = bool({pair.ours.length, pair.theirs.length} & {1, 2})
    one_team = pair.same_first_author and pair.abstract is not False
    return bool(same_work and same_volume and unmarked and short and one_team)


def _by_title(pair: Evidence) -> bool:
    """The same title, where pages are missing and nothing else differs."""
    extended = pair.titles is Titles.EXTENDED and pair.abstract
    if not (pair.titles is Titles.SAME or extended) or not _unopposed(pair):
        return False
    if pair.heading:
        return bool(pair.abstract or (pair.authors and pair.volume and pair.issue and pair.journal))
    if pair.year is False:
        one_printing = pair.volume or pair.online_first
        return bool(one_printing and pair.authors and pair.journal and pair.distinctive)
    if pair.abstract or (pair.distinctive and pair.ours == pair.theirs):
        return True
    venue = pair.journal or pair.volume
    if not venue and pair.ours.journal and pair.theirs.journal:
        return False
    support = sum(map(bool, (pair.authors, pair.year, pair.journal, pair.volume)))
    return bool(pair.authors or pair.volume) and support >= (2 if pair.distinctive else 3)


def _without_title(pair: Evidence) -> bool:
    """A record that has lost its title, but not its DOI or its abstract."""
    known = pair.doi or pair.abstract
    return bool(pair.titles is Titles.MISSING and known and _unopposed(pair))


def _unopposed(pair: Evidence) -> bool:
    differing = False in (pair.authors, pair.issue, pair.abstract)
    return pair.near_in_time and not (pair.clash or differing or pair.meeting_and_article)


def _one_issue(pair: Evidence) -> bool:
    """Whether a short title is not that of a column which recurs, or of another journal's paper."""
    recurring = pair.issue is False and pair.ours.page == 1
    return bool((pair.authors or pair.journal) and not recurring)


_JOINING: list[tuple[Callable[[Evidence], bool], Strength, str]] = [
    (_by_pmid, Strength.PINNED, "Same {fields}"),
    (_by_doi, Strength.PINNED, "Same {fields}"),
    (_by_page, Strength.PINNED, "Same {fields}"),
    (_by_page_range, Strength.PINNED, "Same {fields}; the title is worded differently"),
    (_listed_twice, Strength.UNOPPOSED, "Same {fields}; listed twice in one issue"),
    (_short_form, Strength.UNOPPOSED, "Same {fields}; one may be its abstract or a correction"),
    (_by_title, Strength.UNOPPOSED, "Same {fields}"),
    (_without_title, Strength.UNOPPOSED, "Same {fields}"),
]


def _is_doubtful(pair: Evidence) -> bool:
    if pair.pmid or (pair.revised and pair.pages and pair.similarity >= 0.8):
        return True
    if pair.doi or (pair.pages and pair.volume and pair.near_in_time):
        if pair.heading:
            return bool(pair.authors)
        one_place = pair.same_article_pages and (pair.authors or pair.journal)
        return bool(one_place) or pair.similarity >= (0.5 if pair.authors else 0.8)
    if pair.heading or not (pair.near_in_time and pair.same_notice) or pair.authors is False:
        return False
    if pair.clash:
        close = pair.titles is Titles.SAME or (pair.pages and pair.similarity >= 0.8)
        return bool(close and pair.distinctive and pair.authors)
    return pair.titles in _MATCHING or (bool(pair.authors) and pair.similarity >= 0.85)


def _findings(pair: Evidence) -> dict[str, bool | None]:
    title = {Titles.SAME: True, Titles.MISSING: None, Titles.EXTENDED: None}.get(pair.titles, False)
    return {
        "PMID": pair.pmid,
        "DOI": pair.doi,
        "registration number": pair.registration,
        "title": title,
        "main title": pair.titles is Titles.EXTENDED or None,
        "authors": pair.authors,
        "year": pair.year,
        "journal": pair.journal,
        "volume": pair.volume,
        "issue": pair.issue,
        "pages": pair.pages,
        "abstract": pair.abstract,
    }


def _listed(pair: Evidence, finding: bool) -> str:
    names = [name for name, found in _findings(pair).items() if found is finding]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _shared(pair: Evidence) -> str:
    return _listed(pair, True)


def _doubt(pair: Evidence) -> str:
    if not pair.same_notice:
        against = f"one is marked as a {pair.ours.notice or pair.theirs.notice}"
    elif differing := _listed(pair, False):
        against = f"not the same {differing}"
    elif pair.meeting_and_article:
        against = "one may be a conference abstract"
    else:
        against = "too little else to be sure"
    return f"Same {_shared(pair)}, but {against}"
