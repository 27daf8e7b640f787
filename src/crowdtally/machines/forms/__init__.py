"""How each kind of question is put to a chat model, and how its reply is read. One file each."""

from crowdtally.errors import InputError
from crowdtally.machines.forms.choices import ChoiceForm
from crowdtally.machines.forms.form import ItemForm
from crowdtally.machines.forms.pairs import PairForm
from crowdtally.machines.forms.ratings import RatingForm
from crowdtally.machines.forms.spans import SpanForm
from crowdtally.machines.reader import Json

_FORMS: dict[str, type[ItemForm]] = {
    "labels": SpanForm,
    "questions": ChoiceForm,
    "scales": RatingForm,
    "comparison": PairForm,
}
"""By the setting that declares their kind."""


def form_for(settings: Json) -> ItemForm:
    """The form for a campaign, given its description or any of its readings' steps."""
    for setting, form in _FORMS.items():
        if settings.get(setting):
            return form.of(settings)
    raise InputError("This campaign asks an unknown kind of question.", "Upgrade crowdtally.")
