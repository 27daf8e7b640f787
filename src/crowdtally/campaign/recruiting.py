"""The settings of how workers arrive and leave, and the links that follow from them."""

from typing import Annotated, Literal
from urllib.parse import quote

from pydantic import StringConstraints

from crowdtally.data.sections import Count, Name, Positive, Section

Address = Annotated[str, StringConstraints(pattern=r"^(https?://\S+)?$")]
Outcome = Literal["finished", "screened_out", "no_work"]


class Exit(Section):
    """How a worker goes back to their recruiter."""

    code: str = ""
    redirect: Address = ""

    def address(self, worker: str, submission: str) -> str:
        """The redirect, with `{code}`, `{worker}` and `{submission}` filled in."""
        address = self.redirect
        for name, value in (("code", self.code), ("worker", worker), ("submission", submission)):
            address = address.replace(f"{{{name}}}", quote(value, safe=""))
        return address


_PROLIFIC_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
_PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc={code}"


class Recruiting(Section):
    """How workers arrive and leave."""

    service: Literal["link", "prolific"] = "link"
    public_url: Address = ""
    invitation_only: bool = False
    require_id: bool = False
    group: str = ""
    id_parameter: Name = "worker"
    study_parameter: Name = "study"
    submission_parameter: Name = "submission"
    sitting_readings: Count | None = None
    sitting_minutes: Positive | None = None
    finished: Exit = Exit()
    screened_out: Exit = Exit()
    no_work: Exit = Exit()

    @property
    def parameters(self) -> tuple[str, str, str]:
        """The names, in the link, of the worker's id, the study's and the submission's."""
        if self.service == "prolific":
            return _PROLIFIC_PARAMETERS
        return self.id_parameter, self.study_parameter, self.submission_parameter

    @property
    def needs_id(self) -> bool:
        """Whether a link admits only those whose id is in it."""
        return self.require_id or self.service == "prolific"

    def link(self, address: str, invitation: str = "", *, with_id: bool = False) -> str:
        """The link for workers, with a place for their id if it is needed or asked for."""
        query = []
        if self.service == "prolific":
            query = [f"{name}={{{{%{name}%}}}}" for name in _PROLIFIC_PARAMETERS]
        elif with_id or self.require_id:
            query = [f"{quote(self.id_parameter, safe='')}=THEIR_ID"]
        if invitation:
            query.append(f"invitation={invitation}")
        return f"{address.rstrip('/')}/?{'&'.join(query)}".removesuffix("?")

    def models_link(self, address: str, invitation: str) -> str:
        """The link of an invitation for models, which need no recruiter's id."""
        return f"{address.rstrip('/')}/?invitation={invitation}"

    def exit(self, outcome: Outcome) -> Exit:
        """The way back after this outcome. Prolific's redirect follows from the code."""
        way: Exit = getattr(self, outcome)
        if self.service == "prolific" and way.code and not way.redirect:
            return Exit(code=way.code, redirect=_PROLIFIC_EXIT)
        return way
