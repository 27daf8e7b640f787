"""Tidying up when the process is told to stop. Only the main thread can take signals."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def unwinding() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the block, as Ctrl-C does, before they end the process.

    A signal that is ignored, as under `nohup`, or that has a handler, as in a server, is left so.
    """

    def unwind(number: int) -> None:
        raise SystemExit(128 + number)

    fatal = [number for number in _ENDINGS if signal.getsignal(number) == signal.SIG_DFL]
    with _put_off(fatal, on_first=unwind):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C, SIGTERM and SIGHUP back until the block ends."""
    with _put_off([signal.SIGINT, *_ENDINGS]):
        yield


@contextmanager
def _put_off(
    numbers: Iterable[int], on_first: Callable[[int], None] = lambda number: None
) -> Iterator[None]:
    """Catch these signals during the block, and raise them again after it."""
    caught: list[int] = []

    def catch(number: int, frame: object) -> None:
        caught.append(number)
        if len(caught) == 1:
            on_first(number)

    try:
        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                for number in numbers:
                    handlers.callback(signal.signal, number, signal.signal(number, catch))
            yield
    finally:
        for number in caught:
            signal.raise_signal(number)
