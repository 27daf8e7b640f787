"""The organiser's pages on setting a campaign up: its template, and a form for each section."""

from fastapi import APIRouter, HTTPException
from starlette.responses import Response

from crowdtally import notices
from crowdtally.campaign.setup import saving, starting
from crowdtally.campaign.setup.fields import Field
from crowdtally.campaign.setup.forms import Form
from crowdtally.campaign.setup.sections import sections_of
from crowdtally.campaign.template_list import TEMPLATES
from crowdtally.web.organiser.sign_in import OrganiserVisit
from crowdtally.web.visit import Visit

router = APIRouter(prefix="/organiser/settings")


@router.get("")
def first_section(visit: OrganiserVisit) -> Response:
    return section(visit, next(iter(_sections(visit))))


@router.get("/template")
def templates(visit: OrganiserVisit) -> Response:
    return visit.page(
        "organiser/settings_templates.html",
        templates=[(name, about, starting.settings_of(name)) for name, about in TEMPLATES.items()],
        can_start_again=starting.can_start_again(visit.campaign),
        seen=starting.version_of(visit.campaign),
    )


@router.post("/template")
def choose_template(visit: OrganiserVisit) -> Response:
    starting.start_from(visit.campaign, visit.field("template"), visit.field("seen"))
    notice = "The campaign is ready to try on samples. Make it your own, then upload your items."
    return visit.redirect(router.prefix, notice)


@router.post("/discard")
def discard_edit(visit: OrganiserVisit) -> Response:
    saving.discard_edit(visit.campaign)
    return visit.redirect(router.prefix, "The files hold the settings that are in use again.")


@router.get("/{name}")
def section(visit: OrganiserVisit, name: str) -> Response:
    return _page(visit, Form.showing(_section(visit, name), saving.values_of(visit.campaign)))


@router.post("/{name}")
def save(visit: OrganiserVisit, name: str) -> Response:
    """Save a form, or for any other `action` show it again with all that was typed."""
    form = Form.receiving(_section(visit, name), lambda key: [*map(str, visit.form.getlist(key))])
    if action := visit.field("action"):
        form.rearrange(*action.partition(" ")[::2])
        return _page(visit, form)
    with notices.collecting(quiet=True) as told:
        is_saved = saving.save(visit.campaign, form)
    if is_saved:
        return visit.redirect(f"{router.prefix}/{name}", " ".join(["Saved, and in use.", *told]))
    return _page(visit, form, 200 if visit.wants_json else 422)


def _sections(visit: Visit) -> dict[str, Field]:
    return sections_of(type(visit.campaign.settings.task))


def _section(visit: Visit, name: str) -> Field:
    if name not in _sections(visit):
        raise HTTPException(404)
    return _sections(visit)[name]


def _page(visit: Visit, form: Form, status: int = 200) -> Response:
    return visit.page(
        "organiser/settings.html",
        status,
        form=form,
        sections=_sections(visit),
        can_start_again=starting.can_start_again(visit.campaign),
    )
