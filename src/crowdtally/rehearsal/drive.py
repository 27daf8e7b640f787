"""Driving simulated workers through the web API, in simulated time.

Their requests interleave as a real crowd's would, with many leases open at once, but in an
order that the seed decides.
"""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, cast

import httpx

from crowdtally.campaign.fitting.refit import Refitter, refit
from crowdtally.campaign.folder import Campaign
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import roster
from crowdtally.campaign.work import suggestions
from crowdtally.data.items import Item, StoredAnswer
from crowdtally.notices import Advance
from crowdtally.rehearsal.crowd import Player
from crowdtally.store import items, leases
from crowdtally.suggesting import SuggestingTask
from crowdtally.task import Simulator, Task
from crowdtally.web.app import create_api
from crowdtally.web.worker import api

START = 1_767_225_600.0
_REFITS_A_ROUND = 2
"""Refits for each reading that the average item gains. There is also one if everyone waits."""


class _Visitor:
    """One worker's side of the conversation."""

    def __init__(self, client: httpx.AsyncClient, player: Player) -> None:
        self.player = player
        self.lease: int | None = None
        self._client = client
        self._headers: dict[str, str] = {}

    async def join(self, invitation: str) -> None:
        arrival = await self.post("workers", worker=self.player.worker.name, invitation=invitation)
        self._headers = {"Authorization": f"Bearer {arrival['token']}"}

    async def next_step(self) -> Any:
        return (await self._client.get("next", headers=self._headers)).raise_for_status().json()

    async def post(self, path: str, **body: Any) -> Any:
        response = await self._client.post(path, json=body, headers=self._headers)
        if response.status_code == api.STATUS["lease_expired"]:
            return None
        return response.raise_for_status().json()


class Driver:
    """Runs a crowd against a campaign until nobody can get more work."""

    def __init__(
        self, campaign: Campaign, answer: Simulator, random: Random, step: Advance
    ) -> None:
        self._campaign, self._answer, self._random, self._step = campaign, answer, random, step
        self._now = START
        self._agenda: list[tuple[float, int, _Visitor]] = []
        self._tickets: Iterator[int] = itertools.count()
        self._idle: list[_Visitor] = []
        self._readings = self._fitted = 0
        self._between_refits = max(Overview(campaign).items["regular"] / _REFITS_A_ROUND, 20)
        self._refitter = Refitter()
        campaign.clock = lambda: self._now

    async def run(self, crowd: Sequence[Player]) -> None:
        """Let everyone join, and play their turns in order of time."""
        app = create_api(self._campaign)
        groups = sorted({player.group for player in crowd})
        invitations = {group: roster.invite(self._campaign, group).token for group in groups}
        base = f"http://rehearsal.invalid{api.router.prefix}/"
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=base) as client:
            for player in crowd:
                self._idle.append(_Visitor(client, player))
                await self._idle[-1].join(invitations[player.group])
            done = None
            while done != self._readings:  # Those sent away try again, until that gains nothing.
                done = self._readings
                self._wake()
                await self._play()

    async def _play(self) -> None:
        while self._agenda:
            self._now, _, visitor = heapq.heappop(self._agenda)
            await (self._ask(visitor) if visitor.lease is None else self._submit(visitor))
            grown = self._readings >= self._fitted + self._between_refits
            if grown and self._campaign.settings.follows_fits:
                self._wake()

    def _wake(self) -> None:
        if self._campaign.settings.follows_fits:
            refit(self._campaign, self._refitter)
            self._fitted = self._readings
        for visitor in self._idle:
            self._schedule(visitor, visitor.player.rest / 10)
        self._idle = []

    async def _ask(self, visitor: _Visitor) -> None:
        step = await visitor.next_step()
        if step["stage"] == "reading":
            visitor.lease = step["lease"]
            self._schedule(visitor, visitor.player.seconds)
            return
        if step["stage"] == "quiz":
            key = [question.answer for question in self._campaign.settings.quiz.questions]
            await visitor.post("quiz", answers=key)
        elif step["stage"] in ("consent", "survey"):
            await visitor.post(step["stage"])
        elif step["reason"] == "sitting_over":
            await visitor.post("sittings")
        else:
            self._idle.append(visitor)
            return
        self._schedule(visitor, 0)

    async def _submit(self, visitor: _Visitor) -> None:
        # The API does not say which item a lease is for, and a simulated worker has to know.
        with self._campaign.database.read() as db:
            lease = leases.get(db, visitor.lease)
            item = lease and items.get(db, lease.item_id)
        assert lease and item
        visitor.lease = None
        task = self._campaign.settings.task
        worker = visitor.player.worker
        answer = self._answer(worker, item.name)
        if (shown := suggestions.as_drawn(item, lease.suggestion).suggested) is not None:
            answer = cast(SuggestingTask, task).simulate_correcting(worker, item, answer, shown)
        body = {task.answer_field: task.as_sent(answer), "reason": _reason(task, item, answer)}
        if await visitor.post(f"readings/{lease.id}", **body):
            self._readings += 1
            self._step(1)
        self._schedule(visitor, 0 if lease.role == "training" else visitor.player.rest)

    def _schedule(self, visitor: _Visitor, usual_seconds: float) -> None:
        due = self._now + usual_seconds * self._random.lognormvariate(0, 0.3)
        heapq.heappush(self._agenda, (due, next(self._tickets), visitor))


def _reason(task: Task, item: Item, answer: StoredAnswer) -> str:
    """A made-up reason for an exclusion, which is the same for all who exclude this item."""
    screening = task.screening()
    if screening and screening.reasons and task.headline(answer) == screening.exclude:
        return Random(item.name).choice(screening.reasons)
    return ""
