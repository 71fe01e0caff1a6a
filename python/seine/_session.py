"""A context of the library: its calls one at a time, its messages and its failures."""

from __future__ import annotations

import atexit
import errno
import json
import logging
import os
import sys
import threading
import warnings
from contextlib import closing
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from . import _native
from ._arguments import Progress, Settings, lasting
from ._table import Table, columns_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

_log = logging.getLogger("seine")
_ERRNO_OF = {
    _native.NOT_FOUND: errno.ENOENT,
    _native.NO_SPACE: errno.ENOSPC,
    _native.CLOSED_PIPE: errno.EPIPE,
    _native.STOPPED: errno.EINTR,
}

_busy: set[Session] = set()
_exiting = threading.Event()
os.register_at_fork(after_in_child=_busy.clear)


@atexit.register
def _stop_daemon_calls() -> None:
    """The interpreter would end daemon threads under their calls, and leave unfinished files."""
    _exiting.set()
    for session in _busy.copy():
        session.native.stop()
        with session.lock:
            pass


class SeineWarning(UserWarning):
    """What the command would print as a warning."""


class Result(NamedTuple):
    text: str
    summary: str
    items: list[Any]


def _exception(status: int, message: str) -> Exception:
    if status in (_native.FAILED, _native.INVALID):
        return ValueError(message)
    if status == _native.NO_MEMORY:
        return MemoryError(message)
    return OSError(_ERRNO_OF[status], message) if status in _ERRNO_OF else OSError(message)


def _callers_level() -> int:
    """The stack level of the first frame outside this package."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("seine._"):
        frame, level = frame.f_back, level + 1
    return level


def _require_mpi() -> None:
    """MPI would end the process if it were called before its start or after its end."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi and (not mpi.Is_initialized() or mpi.Is_finalized()):
        raise RuntimeError("MPI is not running")


def _leave_if_exiting() -> None:
    if _exiting.is_set() and threading.current_thread().daemon:
        raise SystemExit


class Session:
    def __init__(self, settings: Settings) -> None:
        self.native = _native.Session()
        self.lock = threading.RLock()
        self.process = os.getpid()
        options: dict[str, Any] = dict(settings)
        if options.get("scratch") is not None:
            options["scratch"] = lasting(options["scratch"])
        comm = options.pop("comm", None)
        if comm is not None and not hasattr(comm, "py2f"):
            raise TypeError(f"comm takes an mpi4py communicator, not {type(comm).__name__}")
        if comm is not None:
            _require_mpi()
        self.comm = comm if comm is not None and comm.Get_size() > 1 else None
        self.run("start", {**options, "comm": self.comm and self.comm.py2f()})

    def run(
        self, command: str, options: dict[str, Any], progress: Progress | None = None
    ) -> Result:
        if os.getpid() != self.process:
            raise RuntimeError(
                "an index or database cannot be used after a fork: open it in the child process"
            )
        if progress is not None and not callable(progress):
            raise TypeError(f"progress takes a function, not {type(progress).__name__}")
        if self.comm is not None:
            _require_mpi()
        with self.lock:
            is_outermost = self not in _busy
            try:
                _busy.add(self)
                _leave_if_exiting()
                status, text, summary, items = self.native.run(
                    command, options, self._on_message, progress
                )
            finally:
                if is_outermost:
                    _busy.discard(self)
        if not status:
            return Result(text, summary, items)
        _leave_if_exiting()
        if status == _native.RANKS_LOST and self.comm is not None:
            self._on_message(_native.FATAL, text)
        raise _exception(status, text)

    def _on_message(self, severity: int, text: str) -> None:
        if severity == _native.NOTE:
            _log.info("%s", text)
        elif severity == _native.WARNING:
            warnings.warn(text, SeineWarning, stacklevel=_callers_level())
        else:
            # The other ranks would wait for ever, so an exception is not enough.
            _log.critical("%s", text)
            if self.comm is not None:
                self.comm.Abort(1)

    def close(self) -> None:
        if os.getpid() == self.process:
            self.run("close", {})
            self.comm = None


_Self = TypeVar("_Self", bound="Opened")


class Opened:
    """What an index and a database have in common."""

    _session: Session

    def _call(self, command: str, arguments: dict[str, Any], **replaced: Any) -> Result:
        """Runs a command on a method's `locals()`."""
        options = {**arguments, **replaced}
        del options["self"]
        progress = options.pop("progress", None)
        return self._session.run(command, options, progress)

    def _table(self, command: str, arguments: dict[str, Any], **replaced: Any) -> Table:
        result = self._call(command, arguments, **replaced)
        table = Table(columns_of(result.items[0]))
        table._summary_text = result.summary
        return table

    def close(self) -> None:
        """Frees the memory and the threads, once any other thread's call has ended."""
        self._session.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        name = type(self).__name__
        raise TypeError(f"cannot pickle or copy {name}: pass its path, and open it in each process")


def topo(**settings: Unpack[Settings]) -> dict[str, Any]:
    """Gives the backend, and each rank's GPU, CPUs and NUMA node, as `seine topo --json` does."""
    with closing(Session(settings)) as session:
        return dict(json.loads(session.run("topo", {}).text))
