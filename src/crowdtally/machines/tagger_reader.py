"""A trained tagger as a reader."""

from collections.abc import Sequence
from pathlib import Path

from crowdtally.data.classes import class_key
from crowdtally.errors import InputError
from crowdtally.files import StrPath, checksum
from crowdtally.machines.reader import Attempt, Json, Shown
from crowdtally.machines.site import WHERE_THE_LINK_IS
from crowdtally.tagger.model import Tagger


class TaggerReader:
    """Its name is its file's, with a checksum, so a tagger that is trained again is another."""

    prompt = ""

    def __init__(self, path: StrPath, about: Json) -> None:
        if not about.get("labels"):
            problem = "A tagger marks spans, and this campaign asks other questions."
            raise InputError(problem, "Send a chat model, with --model and --url.")
        self._tagger = Tagger.load(path)
        self._labels = {class_key(label): label for label in about["labels"]}
        if set(map(class_key, self._tagger.labels_)) != self._labels.keys():
            raise InputError(
                f"This tagger marks {', '.join(self._tagger.labels_)}, "
                f"but the campaign asks for {', '.join(about['labels'])}.",
                "Train one on just the campaign's labels.",
                source=path,
            )
        self.name = f"{Path(path).name[:180]}@{checksum(path)[:8]}"

    def read(self, item: Shown, earlier: Sequence[Attempt]) -> Attempt:
        """It would mark the same again, so it has one try."""
        ((_, found),) = self._tagger.tag({"item": item.view["text"]})
        spans = [
            {"start": span.start, "end": span.end, "label": self._labels[class_key(span.label)]}
            for span in found
        ]
        return Attempt({"spans": spans}, is_last=True)

    def take_quiz(self, step: Json, earlier: Sequence[Attempt]) -> Attempt:
        """It cannot."""
        problem = "This link leads to a quiz, which a tagger cannot take."
        raise InputError(problem, f"The models' link has none. {WHERE_THE_LINK_IS}")

    def learn(self, feedback: Shown) -> None:
        """It learns only from `train`."""
