"""A run of `work`: asking for steps, keeping a few items in hand, and knowing when to stop.

The calling thread asks for every step and keeps the count. Each item gets a thread of its own.
"""

import contextvars
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import NamedTuple

from crowdtally import notices, signals
from crowdtally.errors import CrowdtallyError
from crowdtally.machines.desk import Desk, Done
from crowdtally.machines.forms import form_for
from crowdtally.machines.forms.form import ItemForm
from crowdtally.machines.memory import sign_in
from crowdtally.machines.outcome import SKIPS_IN_A_ROW, Outcome
from crowdtally.machines.reader import Json, Reader
from crowdtally.machines.site import Site
from crowdtally.machines.usage import Prices, Usage
from crowdtally.services.retry_after import Abandoned


class Limits(NamedTuple):
    """When a run takes no further item, and how many it may have in hand."""

    items: int | None
    cost: Decimal | None
    concurrency: int


class Shift:
    """One run of one worker."""

    def __init__(
        self,
        site: Site,
        reader: Reader,
        form: ItemForm,
        limits: Limits,
        prices: Prices | None,
        stop: threading.Event,
    ) -> None:
        memory = sign_in(site, reader)
        self._desk = Desk(site, reader, form, memory, prices, self._spend, stop)
        self._outcome = Outcome(memory.worker["worker"], memory.worker["group"], prices)
        self._limits, self._spending = limits, threading.Lock()
        self._in_hand: dict[int, threading.Thread] = {}
        self._finished: queue.SimpleQueue[tuple[int, Done | BaseException]] = queue.SimpleQueue()
        self._taken = self._skips_in_a_row = 0

    def run(self) -> Outcome:
        """Work until there is a reason to stop."""
        with (
            signals.unwinding(),
            self._tidying_up(),
            notices.collecting(),
            notices.progress("Reading", self._limits.items) as advance,
        ):
            self._desk.recall_training()
            while not self._outcome.ending:
                self._hand_out()
                if self._in_hand:
                    self._collect()
                    advance(1)
        self._leave()
        return self._outcome

    def _hand_out(self) -> None:
        """Start as many items as there is room for. With none in hand, take any other step."""
        while not (ending := self._own_ending()) and len(self._in_hand) < self._room():
            step = self._desk.site.next_step(self._in_hand)
            if step["stage"] == "reading":
                self._start(step)
                if step["training"]:  # The next item must have this one as an example.
                    return
            elif self._in_hand:
                return
            elif ending := self._take_other(step):
                break
        if not self._in_hand:
            self._outcome.ending = ending

    def _room(self) -> int:
        """The first item goes alone, so that a wrong key or setting fails once, and cheaply."""
        return self._limits.concurrency if self._taken > len(self._in_hand) else 1

    def _own_ending(self) -> str:
        limits, cost = self._limits, self._outcome.cost
        if limits.items is not None and self._taken >= limits.items:
            return "limit"
        if limits.cost is not None and cost is None:
            raise CrowdtallyError(
                "The chat server did not report its tokens, so the cost cannot be limited.",
                "Use --limit instead of --max-cost.",
            )
        if limits.cost is not None and cost is not None and cost >= limits.cost:
            return "cost"
        if self._skips_in_a_row >= SKIPS_IN_A_ROW:
            return "skips"
        return "" if self._desk.memory.has_turn else "replaced"

    def _take_other(self, step: Json) -> str:
        """Take a step that is no reading. If it is the last, say why."""
        match step:
            case {"stage": "quiz"}:
                self._desk.take_quiz(step)
            case {"stage": "wait"}:
                if step["reason"] == "paused":
                    notices.warn("The campaign is paused, so the model waits. Ctrl-C stops it.")
                time.sleep(step["retry_seconds"])
            case {"stage": "end"}:
                return "gold" if step["blocked_by"] == "gold" else str(step["reason"])
            case _:
                problem = f"The campaign asks for a step that models lack ({step['stage']})."
                raise CrowdtallyError(problem, "Use the same release of crowdtally on both sides.")
        return ""

    def _start(self, step: Json) -> None:
        if form_for(step) != self._desk.form:
            problem = "The organiser has changed the questions, so the prompt is out of date."
            raise CrowdtallyError(problem, "Run again, and the model joins as a new worker.")

        def answer() -> None:
            try:
                self._finished.put((step["lease"], self._desk.answer(step)))
            except BaseException as error:
                self._finished.put((step["lease"], error))

        # A daemon, unlike a pool's thread, lets a second Ctrl-C end the process.
        thread = threading.Thread(target=contextvars.copy_context().run, args=[answer], daemon=True)
        thread.start()
        self._in_hand[step["lease"]] = thread
        self._taken += 1

    def _collect(self) -> None:
        """Wait for one item, and count it."""
        lease, done = self._finished.get()
        self._in_hand.pop(lease, None)
        if isinstance(done, BaseException):
            raise done
        outcome = self._outcome
        self._skips_in_a_row = self._skips_in_a_row + 1 if done.fault else 0
        if done.fault:
            outcome.skipped.append(done.fault)
        elif done.feedback is None:
            outcome.late += 1
        else:
            outcome.readings += 1
            if done.feedback["score"] is not None:
                outcome.scores.append(done.feedback["score"])

    def _spend(self, usage: Usage) -> None:
        with self._spending:
            self._outcome.usage += usage

    def _leave(self) -> None:
        """If the campaign cannot be told at once, its leases run out by themselves."""
        self._desk.stop.set()
        with suppress(CrowdtallyError, Abandoned):
            if self._desk.memory.has_turn:
                self._desk.site.leave()

    @contextmanager
    def _tidying_up(self) -> Iterator[None]:
        """After an error or Ctrl-C, send what has been paid for, and free the other items."""
        try:
            yield
        except BaseException:
            self._desk.stop.set()
            if self._in_hand:
                notices.warn("Stopping, once the replies under way are in. Ctrl-C stops at once.")
            for thread in self._in_hand.values():
                thread.join()
            while not self._finished.empty():
                with suppress(CrowdtallyError, Abandoned):
                    self._collect()
            self._leave()
            if self._outcome.readings or self._outcome.usage.requests:
                notices.warn(f"Stopped early. The same command goes on from here.\n{self._outcome}")
            raise
