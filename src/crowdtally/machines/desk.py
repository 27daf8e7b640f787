"""One item, from its lease to an answer or a skip. Several threads may each be doing this."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from crowdtally.errors import CrowdtallyError
from crowdtally.machines.forms.form import ItemForm
from crowdtally.machines.memory import Memory
from crowdtally.machines.reader import Attempt, Json, Reader, Shown
from crowdtally.machines.site import Refused, Site
from crowdtally.machines.usage import Prices, Usage
from crowdtally.services.retry_after import Abandoned

TRIES = 3

_UNFIT = ("invalid", "too_large")
_TOO_LATE = ("lease_expired", "wrong_stage", "already_answered")


class Done(NamedTuple):
    """What came of a lease. With neither `feedback` nor the `fault` of a skip, it was too late."""

    feedback: Json | None = None
    fault: str = ""


class Desk(NamedTuple):
    """What it takes to answer an item.

    Attributes:
        spend: Is told of each try's usage at once, whatever becomes of its item.
        stop: Once it is set, no further try is paid for.
    """

    site: Site
    reader: Reader
    form: ItemForm
    memory: Memory
    prices: Prices | None
    spend: Callable[[Usage], None]
    stop: threading.Event

    def answer(self, step: Json) -> Done:
        """Answer a step's item, or else skip it."""
        item = self._shown(step)
        if step["training"]:
            self.memory.note_training(step["lease"])
        try:
            done = self._answer(item)
        except Refused as refusal:
            if refusal.code in _TOO_LATE:
                return Done()  # Its answer is kept, in case a later run gets the item.
            raise
        self.memory.forget(item)
        if step["training"] and done.feedback:
            self.reader.learn(Shown(done.feedback, item.images))
        return done

    def recall_training(self) -> None:
        """Give the reader the feedback that it had in earlier runs."""
        for lease in self.memory.training():
            try:
                feedback = self.site.feedback(lease)
            except Refused:  # It was skipped, or is not answered yet.
                continue
            if feedback["kind"] == "training":
                self.reader.learn(self._shown(feedback))

    def take_quiz(self, step: Json) -> None:
        """Make one of the campaign's tries at the quiz."""
        earlier: list[Attempt] = []
        while len(earlier) < TRIES:
            earlier.append(attempt := self.reader.take_quiz(step, earlier))
            self.spend(attempt.usage)
            if attempt.body is not None:
                return self.site.answer_quiz(attempt.body)
        problem = f"The model gave no usable answer to the quiz. It was told: {attempt.fault}"
        raise CrowdtallyError(problem, "Try another model, or the models' link, which has no quiz.")

    def _answer(self, item: Shown) -> Done:
        lease, usage = item.view["lease"], Usage()
        earlier: list[Attempt] = []
        while len(earlier) < TRIES and not (earlier and earlier[-1].is_last):
            attempt = (not earlier and self.memory.unsent(item)) or self._try(item, earlier)
            usage += attempt.usage
            if attempt.body is not None:
                if usage.requests:
                    self.memory.keep(item, attempt.body, usage)
                try:
                    return Done(self.site.submit(lease, {**attempt.body, **self._bill(usage)}))
                except Refused as refusal:
                    if refusal.code not in _UNFIT:
                        raise
                    attempt = attempt._replace(fault=refusal.message)
            earlier.append(attempt)
        self.site.skip(lease, {"reason": attempt.fault[:500], **self._bill(usage)})
        return Done(fault=attempt.fault)

    def _try(self, item: Shown, earlier: list[Attempt]) -> Attempt:
        if self.stop.is_set():
            raise Abandoned
        attempt = self.reader.read(item, earlier)
        self.spend(attempt.usage)
        return attempt

    def _bill(self, usage: Usage) -> Json:
        return usage.as_sent(self.prices)

    def _shown(self, view: Json) -> Shown:
        numbers = self.form.image_numbers(view)
        return Shown(view, [self.site.image(view["lease"], number) for number in numbers])
