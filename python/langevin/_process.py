"""The processes of the command that do all the work."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ._frames import Column

_PROGRAM = Path(__file__).with_name("langevin.exe" if sys.platform == "win32" else "langevin")
_SECONDS_TO_SAVE = 2  # a checkpoint, after an interrupt


class Error(Exception):
    """A call failed. The message is the command's, with its caret."""


class ProcessEnded(Error):
    """The process was killed, so the call may succeed if it is made again."""


class Reply(NamedTuple):
    status: int
    stdout: str
    stderr: str
    text: str


# A carrier takes an ask to every partition of a frame, and returns their replies.
Carrier = Callable[[dict[str, Any]], list[str]]


class _Server:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, request: Mapping[str, object], columns: Sequence[Column], carry: Carrier | None = None) -> Reply:
        with self.lock:
            if self.process is None or self.process.poll() is not None:
                self.start()
            try:
                reply = self.exchange(request, columns)
                while carry and "ask" in reply:
                    reply = self.exchange({"replies": carry(reply["ask"])}, ())
            except BaseException:
                self.stop()
                raise
        return Reply(**reply)

    def exchange(self, request: Mapping[str, object], columns: Sequence[Column]) -> dict[str, Any]:
        assert self.process and self.process.stdin and self.process.stdout
        header = json.dumps({**request, "columns": [c.header() for c in columns]}).encode() + b"\n"
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.writelines([header, *(part for c in columns for part in (c.data, c.codes))])
            self.process.stdin.flush()
        line = self.process.stdout.readline()
        if not line.endswith(b"\n"):
            raise ProcessEnded(f"the langevin process ended with status {self.process.wait()}, perhaps for want of memory")
        return dict(json.loads(line))

    def start(self) -> None:
        self.stop()
        # In a session of its own, it does not hear a Ctrl-C that was meant for something else.
        self.process = subprocess.Popen([_PROGRAM, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)

    def stop(self) -> None:
        process, self.process = self.process, None
        if process is None:
            return
        with contextlib.suppress(BrokenPipeError), process:
            try:
                process.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired, BrokenPipeError):
                    process.communicate(timeout=_SECONDS_TO_SAVE)
            finally:
                process.kill()


class _Pool:
    """Servers for partitions, of which each thread at work needs its own."""

    def __init__(self) -> None:
        self.idle: list[_Server] = []

    @contextlib.contextmanager
    def take(self) -> Iterator[_Server]:
        try:
            server = self.idle.pop()
        except IndexError:
            server = _Server()
        try:
            yield server
        finally:
            self.idle.append(server)

    def stop(self) -> None:
        for server in self.idle:
            server.stop()


_server, _pool = _Server(), _Pool()
atexit.register(_server.stop)
atexit.register(_pool.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_server.forget)
    os.register_at_fork(after_in_child=_pool.idle.clear)


def _message(reply: Reply) -> str:
    message = reply.stderr.removeprefix("langevin: ").rstrip()
    if reply.status != 0:
        raise Error(message or reply.text)
    return message


def run(args: Sequence[str], columns: Sequence[Column] = (), folder: str | None = None, carry: Carrier | None = None) -> Reply:
    """Run the command with some arguments, among which - stands for the columns. With a carrier, their rows lie elsewhere."""
    reply = _server.ask({"args": args, "folder": folder or os.getcwd(), "isSpread": carry is not None}, columns, carry)
    if message := _message(reply):
        warnings.warn(message, stacklevel=3)
    return reply


def run_for_maps(args: Sequence[str], columns: Sequence[Column]) -> dict[str, Any]:
    """Return the groups of a fit as arrays in base 64."""
    reply = _server.ask({"args": args, "folder": os.getcwd(), "wantsMaps": True}, columns)
    _message(reply)
    return dict(json.loads(reply.stdout))


def run_on_partition(request: Mapping[str, object], columns: Sequence[Column]) -> str:
    """Return the output of a request about one partition, from any thread."""
    with _pool.take() as server:
        reply = server.ask(request, columns)
    _message(reply)
    return reply.stdout


def run_with_callback(search: Mapping[str, object], carry: Carrier) -> str:
    """Return the output of a search whose function carry evaluates. It has a process to itself, so that the function can make calls too."""
    with _pool.take() as server:
        reply = server.ask({"callback": search}, (), carry)
    _message(reply)
    return reply.stdout
