"""Choices between two entries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from crowdtally.machines.forms.form import ItemForm, chosen, object_of, one_of
from crowdtally.machines.reader import Json

_TIE = "tie"


@dataclass(frozen=True)
class PairForm(ItemForm):
    """The entries are A and B, in the random order in which the campaign shows them."""

    comparison: str
    ties: bool

    field = "better"

    @classmethod
    def of(cls, settings: Json) -> Self:
        return cls(settings["comparison"], settings["ties"])

    @property
    def task(self) -> str:
        tie = ' If neither is ahead, reply as {"better": "tie"}.' if self.ties else ""
        return (
            f'Each item has two entries, "A" and "B", in random order. {self.comparison}\n\n'
            f'Reply as {{"better": "A"}} or {{"better": "B"}}.{tie}'
        )

    def data(self, view: Json) -> Json:
        data, numbers = {}, iter(("the first image", "the second image"))
        for letter, entry in _entries(view).items():
            data[letter] = {part: entry[part] for part in ("title", "text") if entry[part]}
            if entry["image"] is not None:
                data[letter]["image"] = next(numbers)
        return data

    def image_numbers(self, view: Json) -> Sequence[int]:
        return [entry["image"] for entry in _entries(view).values() if entry["image"] is not None]

    def schema(self, view: Json) -> Json:
        return object_of({"better": one_of(self._keys(view))})

    def read(self, reply: Json, view: Json) -> Json:
        keys = self._keys(view)
        return {"better": keys[chosen(reply["better"], list(keys), '"better"')]}

    def known(self, feedback: Json) -> Json:
        letters = {key: letter for letter, key in self._keys(feedback).items()}
        return {"better": letters[feedback["gold_better"]]}

    def _keys(self, view: Json) -> dict[str, str]:
        """What the API calls each answer."""
        keys = {letter: entry["key"] for letter, entry in _entries(view).items()}
        return keys | {_TIE: _TIE} if self.ties else keys


def _entries(view: Json) -> dict[str, Json]:
    return dict(zip("AB", view["payload"]["entries"], strict=True))
