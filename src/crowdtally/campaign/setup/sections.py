"""Which settings share a form."""

from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from crowdtally.campaign.settings import Settings
from crowdtally.campaign.setup.fields import Field, fields_of
from crowdtally.campaign.setup.wording import WORDING
from crowdtally.task import Task

_PAGES = (
    Field("instructions", "markdown", "Instructions"),
    Field("consent", "markdown", "Consent"),
)
_NEVER_SHOWN = "database"


@cache
def sections_of(task: type[Task]) -> dict[str, Field]:
    """Each form of a campaign with this task, as a table of its settings, in the menu's order."""
    own = fields_of(TypeAdapter(task).json_schema(), {})
    shared = fields_of(Settings.model_json_schema(), WORDING)
    everything = Field("", "table", "", parts=(*_PAGES, *own, *shared))
    unclaimed = {name for name in everything.leaves() if name.split(".")[0] != _NEVER_SHOWN}

    def section(key: str, title: str, description: str, *names: str) -> Field:
        """A form with the settings at or under these names that no earlier form has."""
        leaves = {leaf for leaf in unclaimed for n in names if f"{leaf}.".startswith(f"{n}.")}
        unclaimed.difference_update(leaves)
        order = [name.split(".")[0] for name in names]
        parts = sorted(everything.only(leaves).parts, key=lambda part: order.index(part.key))
        return replace(everything, key=key, title=title, description=description, parts=(*parts,))

    first = [
        section(
            "about", "Title", "What the campaign is called, and is for.", "title", "description"
        ),
        section("task", own[0].title, own[0].description, *(field.key for field in own)),
        section("instructions", "Instructions", "The rules that workers read.", "instructions"),
        section("consent", "Consent", "What workers agree to before they start.", "consent"),
    ]
    last = [
        section("policy", "Policy", "Who reads what.", "work", "adaptive", "newcomers"),
        section("quiz", "Quiz", "Statements to call true or false, before any work.", "quiz"),
        section("survey", "Survey", "Questions about the worker, after the quiz.", "survey"),
        section("gold", "Training and gold", "Teach the task, and check it.", "training", "gold"),
        section("pay", "Pay", "Earnings are recorded in a ledger.", "pay"),
        section(
            "groups",
            "Groups",
            "Known kinds of worker, such as experts. Each has its own invitations and pay.",
            *("groups", "recruiting.group"),
        ),
        section("recruiting", "Recruiting", "How workers arrive and leave.", "recruiting"),
    ]
    others = [section(part.key, part.title, part.description, part.key) for part in shared]
    return {form.key: form for form in (*first, *others, *last) if form.parts}
