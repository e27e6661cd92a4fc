"""Lets a small `parse` call go before a large one that another thread is running.

A large call's threads would hold the cores and the interpreter for seconds. So between two steps
of its work each of them calls `give_way`, which waits while a much smaller call is running.
That is also where a call `in_background` ends, once nobody waits for its result.
"""

import contextlib
import contextvars
import dataclasses
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")

SMALLER = 4  # A call gives way to one with this many times fewer sentences.
# It waits at most a second and this share of its time, so a stream of small calls cannot stall it.
WAITING_SHARE = 0.75


@dataclasses.dataclass(eq=False)
class _Call:
    size: int
    began: float = dataclasses.field(default_factory=time.monotonic)
    waited: float = 0.0  # In seconds, up to the time `waited_until`.
    waited_until: float = 0.0


_own: contextvars.ContextVar[_Call | None] = contextvars.ContextVar("call", default=None)
_abandoned: contextvars.ContextVar[threading.Event] = contextvars.ContextVar("abandoned")
_running: set[_Call] = set()
_changed = threading.Condition()
_turn = threading.RLock()


@contextlib.contextmanager
def parse_call(size: int, *, alone: bool = False) -> Iterator[None]:
    """Marks the work of one call on `size` sentences. Calls that run `alone` take turns."""
    with _turn if alone else contextlib.nullcontext():
        token = _own.set(call := _Call(size))
        with _changed:
            _running.add(call)
        try:
            yield
        finally:
            _own.reset(token)
            with _changed:
                _running.remove(call)
                _changed.notify_all()


@contextlib.contextmanager
def in_background(threads: int) -> Iterator[Callable[..., Future]]:
    """Gives a function that starts a call on another thread. Leaving stops the calls that run."""
    abandoned = threading.Event()
    with ThreadPoolExecutor(threads, initializer=_abandoned.set, initargs=(abandoned,)) as pool:
        try:
            yield pool.submit
        finally:
            abandoned.set()


def give_way() -> None:
    """Waits while a much smaller call than this thread's is running."""
    if (abandoned := _abandoned.get(None)) and abandoned.is_set():
        raise CancelledError
    if len(_running) < 2 or (call := _own.get()) is None:
        return
    with _changed:
        now = time.monotonic()
        allowed = 1 + WAITING_SHARE * (now - call.began) - call.waited
        _changed.wait_for(lambda: all(SMALLER * c.size > call.size for c in _running), allowed)
        since, call.waited_until = max(now, call.waited_until), time.monotonic()
        call.waited += call.waited_until - since


def giving_way(items: Iterable[Item]) -> Iterator[Item]:
    """The items of a long loop, with a `give_way` before each."""
    for item in items:
        give_way()
        yield item
