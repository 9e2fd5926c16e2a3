"""The real command in a process of its own, which a test can watch, hold at a chosen file operation, or kill."""

import itertools
import json
import multiprocessing
import os
import re
import sys
import time
from multiprocessing.connection import wait

from widedeep.cli.main import main

PATIENCE_SECONDS = 600
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.faults.warm", "tests.faults.runs", "pytest"])
_FILE_EVENTS = ("open", "os.mkdir", "os.remove", "os.rename")


class Run:
    """`hold_at` is a pattern for "EVENT PATH", with an audit event of Python. The first `skip` matches pass."""

    def __init__(self, *arguments, hold_at=None, skip=0):
        self._output, output = _FORKS.Pipe(duplex=False)
        self._leash, leash = _FORKS.Pipe()
        self._process = _FORKS.Process(target=_command, args=([*map(str, arguments)], output, leash, hold_at, skip))
        self._process.start()
        output.close()
        leash.close()
        self._printed = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def text(self):
        """Standard output and error so far."""
        return self._printed.decode(errors="replace")

    @property
    def finished(self):
        """Whether the cache answered, for each step that the run has reported."""
        return {step: how == "cached" for step, how in re.findall(r"✓ (\w+) +(cached|\d)", self.text)}

    def is_alive(self):
        return self._process.is_alive()

    def wait_for_steps(self, count):
        while len(self.finished) < count and self._read():
            pass

    def is_held(self):
        """Waits until it is, or has ended."""
        assert wait([self._leash], PATIENCE_SECONDS), "the run hangs"
        try:
            return self._leash.recv()
        except EOFError:
            return False

    def wait_until_held(self):
        assert self.is_held(), f"The run ended with {self.wait()} before it got there:\n{self.text}"

    def release(self):
        self._leash.send("go on")

    def wait(self):
        """The exit status."""
        while self._read():
            pass
        self._process.join()
        return self._process.exitcode

    def kill(self, after_seconds=0):
        time.sleep(after_seconds)
        if self.is_alive():
            self._process.kill()
        return self.wait()

    def result(self):
        assert self.wait() == 0, self.text
        return json.loads(self.text[self.text.index("{") :])

    def _read(self):
        assert wait([self._output], PATIENCE_SECONDS), "the run hangs"
        more = os.read(self._output.fileno(), 1 << 16)
        self._printed += more
        return more


def _command(arguments, output, leash, hold_at, skip):
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)

    matches = itertools.count()

    def hold(event, details):
        if event in _FILE_EVENTS and re.search(hold_at, f"{event} {details[0]}") and next(matches) == skip:
            leash.send(True)
            leash.recv()

    if hold_at:
        sys.addaudithook(hold)
    sys.argv = ["widedeep", *arguments]
    main()
