"""The answer in a form that the highlighter or the questions have filled."""

from pydantic import TypeAdapter, ValidationError

from crowdtally.campaign.work.steps import MAX_SPANS, Answer, Mark, Refusal
from crowdtally.web.visit import Visit

_MARKS = TypeAdapter(list[Mark])


def posted_answer(visit: Visit) -> Answer:
    """Read the form. Whether the answer fits its item is for the campaign to judge."""
    settings = visit.campaign.settings
    if not settings.takes_spans:
        given = ((q.name, visit.field(f"answer-{n}")) for n, q in enumerate(settings.questions))
        return Answer(answers={name: choice for name, choice in given if choice})
    try:
        return Answer(spans=_MARKS.validate_json(visit.field("spans")))
    except ValidationError:
        raise Refusal(
            "invalid", f"The marks could not be read, or there are more than {MAX_SPANS:,}."
        ) from None
