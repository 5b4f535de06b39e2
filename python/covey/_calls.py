"""How long calls run: Ctrl-C, progress, the interpreter's exit, and misspelt keywords."""

from __future__ import annotations

import atexit
import contextvars
import functools
import inspect
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Generic, ParamSpec, TypeVar

from ._core import Control, Display, InputError, suggest

P = ParamSpec("P")
T = TypeVar("T")

GRACE_SECONDS = 5.0  # For a job to end after Ctrl-C, before it is left to end by itself.


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped `solve` or `track`. `result` is what it had by then, or None."""

    result: Any = None


def keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Answers an unknown keyword with the nearest one."""
    names = [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]
    known = frozenset(names)

    @functools.wraps(function)
    def checked(*args: P.args, **given: P.kwargs) -> T:
        if not known.issuperset(given):
            name = next(name for name in given if name not in known)
            raise InputError(f"unknown keyword {name!r}. {suggest(name, names)}")
        return function(*args, **given)

    return checked


class _ThisThread(threading.local):
    job: _Job[Any] | None = None


_this_thread = _ThisThread()

# Threads that are in C++ must leave it before the interpreter shuts down.
_running: set[Control] = set()
_exiting = False


@contextmanager
def running(control: Control) -> Iterator[None]:
    _running.add(control)
    try:
        end_if_unwanted()
        yield
    finally:
        _running.discard(control)


def end_if_unwanted() -> None:
    """Ends a job for which nobody waits, and any thread that the interpreter is leaving behind."""
    job = _this_thread.job
    if job and job.abandoned:
        raise SystemExit
    if _exiting and (job.caller if job else threading.get_ident()) != threading.main_thread().ident:
        raise SystemExit


@atexit.register
def _stop_all() -> None:
    global _exiting
    _exiting = True
    while _running:
        for control in _running.copy():
            control.stop()
        time.sleep(0.01)


os.register_at_fork(after_in_child=_running.clear)


class _Job(threading.Thread, Generic[T]):
    def __init__(self, work: Callable[[Control], T]) -> None:
        super().__init__(name="covey", daemon=True)
        self.caller = threading.get_ident()
        self.control = Control()
        self.done = threading.Event()
        self.abandoned = False
        self.results: list[T] = []
        self.errors: list[BaseException] = []
        self._work = work
        self._caller_context = contextvars.copy_context()

    def run(self) -> None:
        _this_thread.job = self
        try:
            with running(self.control):
                self.results.append(self._caller_context.run(self._work, self.control))
        except BaseException as error:
            self.errors.append(error)
        finally:
            del self._work
            self.done.set()


def run(
    work: Callable[[Control], T],
    watch: Callable[[Control], None] | None = None,
    stops: bool = False,
) -> T:
    """Runs `work` on a new thread, and calls `watch` from this one ten times a second.

    This thread stays free for signals. And HiGHS keeps a scheduler for each thread, so ours never
    meets that of the caller's highspy. `stops` says that Ctrl-C should wait for a partial result.
    """
    end_if_unwanted()
    job = _Job(work)
    try:
        job.start()
        while not job.done.wait(0.1):
            if watch:
                watch(job.control)
    except BaseException as error:
        job.control.stop()
        try:
            if stops and job.ident is not None:
                with suppress(KeyboardInterrupt):
                    job.done.wait(GRACE_SECONDS)
        finally:
            job.abandoned = True
        if not stops or not isinstance(error, KeyboardInterrupt):
            raise
        interrupted = Interrupted()
        interrupted.result = job.results.pop() if job.results else None
        raise interrupted from None
    end_if_unwanted()
    if job.errors:
        raise job.errors.pop()
    return job.results.pop()


@contextmanager
def showing(
    progress: bool | Callable[[T], object], make: Callable[..., T]
) -> Iterator[Callable[[Control], None] | None]:
    """A `watch` that hands each new state to a function, or writes it to standard error."""
    progress = False if progress is None else progress
    if not isinstance(progress, bool) and not callable(progress):
        raise InputError(f"`progress` is {progress!r}. Give True, False or a function.")
    last = None
    display: Display | None = None

    def watch(control: Control) -> None:
        nonlocal last, display
        if not callable(progress):
            display = display or control.display(_columns())
            _write(display.next())
        elif (now := control.progress()) not in (None, last):
            last = now
            progress(make(*now or ()))

    try:
        yield None if progress is False else watch
    finally:
        if display:
            _write(display.last())


def _columns() -> int:
    """0 unless a line can be drawn over, as in a terminal or a notebook."""
    redraws = (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
    return shutil.get_terminal_size().columns if redraws else 0


def _write(text: str) -> None:
    if text:
        print(text, end="", file=sys.stderr, flush=True)
