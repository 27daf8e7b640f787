"""Running jobs in this process, in several, or on a Dask cluster, behind one interface."""

import asyncio
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from itertools import chain, islice
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import NamedTuple, TypeVar

from crowdtally.errors import CrowdtallyError, InputError

Job = TypeVar("Job")
Result = TypeVar("Result")

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 600
_AGAIN = "Then run this again: any parts that are finished are kept."


class Pool(NamedTuple):
    """Where jobs run: on the cluster at `scheduler`, or else in so many processes."""

    processes: int
    scheduler: str | None = None

    def run(
        self,
        work: Callable[[Job], Result],
        jobs: Iterable[Job],
        *,
        in_order: bool,
        fewest: int = 2,
    ) -> Generator[tuple[Job, Result], None, None]:
        """Yield each job with its result. Only a few are taken up ahead of those yielded.

        Args:
            fewest: Fewer jobs than this are not worth starting processes for.
        """
        first = deque(islice(jobs := iter(jobs), fewest))
        is_alone = self.scheduler is None and (self.processes == 1 or len(first) < fewest)
        jobs = chain((first.popleft() for _ in range(len(first))), jobs)
        if is_alone:
            yield from ((job, work(job)) for job in jobs)
            return
        running: dict[Future[Result], Job] = {}

        def take() -> tuple[Job, Result]:
            future = next(iter(running if in_order else wait(running, None, FIRST_COMPLETED).done))
            return running.pop(future), future.result()

        pool = _local(self.processes) if self.scheduler is None else _cluster(self.scheduler)
        with pool as (executor, width):
            for job in jobs:
                running[executor.submit(work, job)] = job
                while len(running) > 2 * width():
                    yield take()
            while running:
                yield take()


_Started = Iterator[tuple[Executor, Callable[[], int]]]
"""An executor, and a function that says how many jobs it can run at once just now."""


@contextmanager
def _local(processes: int) -> _Started:
    context = get_context("spawn")  # Polars' and PyTorch's threads do not survive a fork.
    lifeline, held = context.Pipe(duplex=False)
    try:
        with ProcessPoolExecutor(processes, context, _start, (lifeline,)) as executor, held:
            yield executor, lambda: processes
    except BrokenProcessPool as error:
        raise CrowdtallyError(
            "One of the processes died, perhaps for want of memory.",
            f"Ask for fewer with --processes. {_AGAIN}",
        ) from error


def _start(lifeline: Connection) -> None:
    """Keep a new process to one core, and end it when its parent lets go, or is killed."""

    def follow() -> None:
        with suppress(EOFError):
            lifeline.recv()
        os._exit(0)

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", POLARS_MAX_THREADS="1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


@contextmanager
def _cluster(address: str) -> _Started:
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            f"--scheduler needs Dask, which cannot be imported ({error}).",
            "In crowdtally's clone, install it: pip install '.[dask]'.",
        ) from error

    async def knock() -> None:
        """A client waits for ever at a port that is open but silent, such as the dashboard's."""
        credentials = distributed.Security().get_connection_args("client")
        async with distributed.rpc(address, connection_args=credentials) as scheduler:
            await scheduler.identity()

    try:
        asyncio.run(asyncio.wait_for(knock(), _CONNECT_SECONDS))
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answers here.",
            "Give the address that `dask scheduler` printed, as in tcp://HOST:8786.",
            source=address,
        ) from error
    with client:
        try:
            client.wait_for_workers(1, _WORKER_SECONDS)
            yield client.get_executor(pure=False), lambda: sum(client.nthreads().values()) or 1
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise CrowdtallyError(
                f"The cluster has no workers, keeps losing them, or has gone ({error!r}).",
                f"See its logs. {_AGAIN}",
                source=address,
            ) from error
