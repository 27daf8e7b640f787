"""The quiz on the instructions."""

from crowdtally.machines.forms.form import Form, Unfit, by_name, object_of
from crowdtally.machines.reader import Json


class QuizForm(Form):
    """The model says of each numbered statement whether it is true."""

    field = "true"

    def question(self, step: Json) -> str:
        """The whole quiz. After a failed try it has the score, which is all that people see."""
        lines = [
            "Before the items, here is a quiz on the instructions. Is each statement true?",
            "",
            *(f"{number}. {text}" for number, text in _numbered(step).items()),
            "",
            'Reply as {"true": {"1": …, "2": …}}, with true or false for each number.',
        ]
        if step["last_score"] is not None:
            lines.append(f"Your last try had {step['last_score']:.0%} right, which is too few.")
        return "\n".join(lines)

    def schema(self, view: Json) -> Json:
        return object_of({"true": object_of(dict.fromkeys(_numbered(view), _TRUTH))})

    def read(self, reply: Json, view: Json) -> Json:
        given = by_name(reply["true"], self.field)
        for number in _numbered(view):
            if not isinstance(given.get(number), bool):
                raise Unfit(f'Statement "{number}" needs true or false.')
        return {"answers": [given[number] for number in _numbered(view)]}


_TRUTH = {"type": "boolean"}


def _numbered(step: Json) -> dict[str, str]:
    return {str(number): text for number, text in enumerate(step["statements"], 1)}
