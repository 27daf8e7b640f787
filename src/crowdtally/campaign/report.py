"""The report that the organiser makes of a running campaign.

It is kept in the campaign's folder, where every server process finds it. It names workers, so it
must not outlive the erasure of one, even if that comes while it is being made.
"""

import logging
from collections import Counter
from pathlib import Path

from crowdtally import files, notices
from crowdtally.campaign.fitting.evidence import FITTING, load_evidence
from crowdtally.campaign.folder import Campaign
from crowdtally.data.groups import model_names
from crowdtally.errors import CrowdtallyError, InputError
from crowdtally.reports.page import lead_with
from crowdtally.store import totals
from crowdtally.task import Evidence

_NO_FILES = (
    '<p class="note aside">This report is of a running campaign, so no results are saved with it. '
    "For the files that it names, download the export and run <code>crowdtally aggregate</code> "
    "on it.</p>"
)


def report_path(campaign: Campaign) -> Path:
    """Where the report is, once it has been made."""
    return campaign.folder / "report" / "report.html"


def problem_path(campaign: Campaign) -> Path:
    """Where the reason is, if the report could not be made."""
    return report_path(campaign).with_name("problem.txt")


def discard_report(campaign: Campaign) -> None:
    """Delete the last report."""
    for path in (report_path(campaign), problem_path(campaign)):
        path.unlink(missing_ok=True)


def make_report(campaign: Campaign) -> None:
    """Leave a report of the readings so far in the folder, or else the reason for none."""
    while True:
        with campaign.database.read() as db:
            erased = totals.erased(db)
        path, content = _attempt(campaign)
        with campaign.database.write() as db:  # Nobody can be erased during this.
            if totals.erased(db) == erased:
                with files.new_file(path) as scratch:
                    scratch.write_text(content, encoding="utf-8")
                return


def report_html(campaign: Campaign) -> str:
    """Fit the default model to the readings so far, and return its report."""
    with campaign.database.read() as db:
        evidence = load_evidence(db, campaign.settings)
    if not evidence.readings:
        raise InputError("There are no readings yet.", "Try again once workers have begun.")
    if campaign.settings.in_pairs:
        evidence = _without_first_votes(evidence)
    with FITTING:
        report = campaign.settings.task.fit(evidence).result.report()
    return lead_with(report, _NO_FILES)


def _without_first_votes(evidence: Evidence) -> Evidence:
    """The organiser may be an item's second reader, and must not see the first one's answer."""
    models, known = model_names(evidence.groups), evidence.gold()
    counts = Counter(item for item, worker, _ in evidence.readings if worker not in models)
    whole = [each for each in evidence.readings if counts[each[0]] > 1 or each[0] in known]
    if not whole:
        raise InputError("No item has both of its readings yet.", "Try again once some have.")
    readers = list({worker for _, worker, _ in whole})
    groups = evidence.groups.filter(evidence.groups["worker"].is_in(readers))
    return evidence._replace(readings=whole, groups=groups)


def _attempt(campaign: Campaign) -> tuple[Path, str]:
    try:
        with notices.collecting(quiet=True):  # The report lists its own warnings.
            return report_path(campaign), report_html(campaign)
    except CrowdtallyError as error:
        return problem_path(campaign), f"{error.problem} {error.remedy}"
    except Exception:
        logging.getLogger(__name__).exception("The report could not be made.")
        return problem_path(campaign), "The report could not be made. The server's log says why."
