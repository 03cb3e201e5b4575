"""The one process of the command that does all the work."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ._frames import Column

_PROGRAM = Path(__file__).with_name("langevin.exe" if sys.platform == "win32" else "langevin")
_SECONDS_TO_SAVE = 2  # a checkpoint, after an interrupt


class Error(Exception):
    """A call failed. The message is the command's, with its caret."""


class Reply(NamedTuple):
    status: int
    stdout: str
    stderr: str
    text: str


class _Server:
    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, args: Sequence[str], columns: Sequence[Column], folder: str) -> Reply:
        sizes = [{"name": c.name, "isLabels": c.is_labels, "bytes": c.data.nbytes} for c in columns]
        header = json.dumps({"args": args, "folder": folder, "columns": sizes}).encode() + b"\n"
        with self.lock:
            if self.process is None or self.process.poll() is not None:
                self.stop()
                # In a session of its own, it does not hear a Ctrl-C that was meant for something else.
                self.process = subprocess.Popen([_PROGRAM, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
            assert self.process.stdin and self.process.stdout
            try:
                with contextlib.suppress(BrokenPipeError):
                    self.process.stdin.writelines([header, *(c.data for c in columns)])
                    self.process.stdin.flush()
                line = self.process.stdout.readline()
                if not line:
                    raise Error(f"the langevin process ended with status {self.process.wait()}, perhaps for want of memory")
            except BaseException:
                self.stop()
                raise
        return Reply(**json.loads(line))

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


_server = _Server()
atexit.register(_server.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_server.forget)


def run(args: Sequence[str], columns: Sequence[Column] = (), folder: str | None = None) -> Reply:
    """Run the command with some arguments, among which - stands for the columns."""
    reply = _server.ask(args, columns, folder or os.getcwd())
    message = reply.stderr.removeprefix("langevin: ").rstrip()
    if reply.status != 0:
        raise Error(message or reply.text)
    if message:
        warnings.warn(message, stacklevel=3)
    return reply
