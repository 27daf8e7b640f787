"""The organiser's pages on duplicate records: deciding doubtful pairs, and undoing any decision."""

from typing import get_args

from fastapi import APIRouter, HTTPException
from starlette.responses import Response

from crowdtally.campaign.records import decisions
from crowdtally.errors import Refusal
from crowdtally.store.pairs import PairState
from crowdtally.web.organiser.sign_in import OrganiserVisit
from crowdtally.web.visit import Visit
from crowdtally.web.worker.api import STATUS

router = APIRouter(prefix="/organiser/duplicates")

_DONE = {
    "joined": "These two are now one study.",
    "apart": "These two are now different studies, and later searches will keep them so.",
    "doubtful": "This pair is undecided again.",
}


@router.get("")
def pairs(
    visit: OrganiserVisit, show: PairState = "doubtful", page: int = 1, decided: int = 0
) -> Response:
    return _list(visit, show, page, last=decisions.find_pair(visit.campaign, decided))


@router.get("/{pair}")
def one_pair(visit: OrganiserVisit, pair: int) -> Response:
    if (found := decisions.find_pair(visit.campaign, pair)) is None:
        raise HTTPException(404)
    return visit.page("organiser/duplicates_pair.html", pair=found)


@router.post("/{pair}")
def decide(
    visit: OrganiserVisit, pair: int, show: PairState = "doubtful", page: int = 0, item: int = 0
) -> Response:
    """Afterwards, go back to the `page` of a list, to an `item`, or else to the pair itself."""
    state = next((each for each in get_args(PairState) if each == visit.field("state")), None)
    if state is None:
        raise Refusal("invalid", "The decision could not be read.", "Reload the page.")
    try:
        decisions.decide(visit.campaign, pair, state, seen=visit.field("seen"))
    except Refusal as refusal:
        return _list(visit, show, page, STATUS[refusal.code], str(refusal))
    if not page:
        place = f"/organiser/items/{item}" if item else f"{router.prefix}/{pair}"
        return visit.redirect(place, _DONE[state])
    place = f"{router.prefix}?show={show}&page={page}"
    if show == "doubtful" != state:
        return visit.redirect(f"{place}&decided={pair}")
    return visit.redirect(place, _DONE[state])


def _list(
    visit: Visit,
    show: PairState,
    page: int,
    status: int = 200,
    problem: str = "",
    last: decisions.Pair | None = None,
) -> Response:
    found = decisions.list_pairs(visit.campaign, show, page)
    context = {"page": found, "show": show, "problem": problem, "last": last}
    return visit.page("organiser/duplicates.html", status, **context)
