"""Spreading array work over the machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")

MOST_THREADS = 8
_BATCH_CELLS, _FEWEST_ROWS = 120_000, 200


def in_threads(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Yield `work(part)` in the parts' order, so that sums do not depend on the core count.

    Only a few results wait at a time, however many parts there are.
    """
    threads = min(len(parts), os.cpu_count() or 1, MOST_THREADS)
    if threads <= 1:
        yield from map(work, parts)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for part in parts:
            running.append(pool.submit(work, part))
            if len(running) > threads:
                yield running.popleft().result()
        for future in running:
            yield future.result()


def batches(rows: int, width: int) -> list[slice]:
    """Cut rows of this many cells into parts that stay in the processor's cache."""
    size = max(_BATCH_CELLS // width, _FEWEST_ROWS)
    return [slice(at, at + size) for at in range(0, rows, size)]
