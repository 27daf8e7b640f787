"""Answering the API's busiest requests in batches, where that saves waiting for the disk."""

import asyncio
from collections import deque
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from crowdtally.store.database import Database, StorageError

Call = Callable[[], Response]

_LARGEST = 32
"""A batch keeps every other writer waiting, so it has to be short."""


class Batches:
    """On SQLite, the requests that come during one commit are done together, and share the next.

    None is answered before its batch is on disk. PostgreSQL joins commits by itself.
    """

    def __init__(self) -> None:
        self._waiting: deque[tuple[Call, asyncio.Future[Response]]] = deque()
        self._running: asyncio.Task[None] | None = None

    async def answer(self, database: Database, call: Call) -> Response:
        """Do a request in a thread."""
        if not database.is_file:
            return await run_in_threadpool(call)
        reply: asyncio.Future[Response] = asyncio.get_running_loop().create_future()
        self._waiting.append((call, reply))
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run(database))
        return await reply

    async def _run(self, database: Database) -> None:
        while size := min(len(self._waiting), _LARGEST):
            calls, replies = zip(*(self._waiting.popleft() for _ in range(size)), strict=True)
            results = await asyncio.to_thread(_together, database, calls)
            for reply, result in zip(replies, results, strict=True):
                if reply.cancelled():
                    continue
                if isinstance(result, Exception):
                    reply.set_exception(result)
                else:
                    reply.set_result(result)


def _together(database: Database, calls: tuple[Call, ...]) -> list[Response | Exception]:
    results: list[Response | Exception] = []
    try:
        with database.batch():
            for call in calls:
                try:
                    results.append(call())
                except StorageError:
                    raise
                except Exception as error:  # It has been undone, and its own request raises it.
                    results.append(error)
    except Exception as error:
        return [error] * len(calls)
    return results
