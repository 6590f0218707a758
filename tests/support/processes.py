"""Child processes that end with the block that started them."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.waiting import until

_handed_out = set()


def free_port():
    """A loopback port that is free, and that this run has not been given before."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if port not in _handed_out:
            _handed_out.add(port)
            return port


class Process(subprocess.Popen):
    """A program in its own process group, with both its outputs in the file `log`."""

    def __init__(self, command, log, **options):
        self.log = Path(log)
        with self.log.open("ab") as output:
            super().__init__(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **options,
            )

    def output(self):
        return self.log.read_text(errors="replace")

    def until(self, condition, what="", *, timeout=60.0, ignoring=(OSError,)):
        """Wait as `until` does, but fail at once, with the log, if the program ends."""

        def met():
            if self.poll() is not None:
                raise RuntimeError(f"{self.args[0]} ended with status {self.returncode}")
            return condition()

        try:
            return until(met, what or self.args[0], timeout=timeout, ignoring=ignoring)
        except (AssertionError, RuntimeError) as error:
            error.add_note(f"The end of {self.log}:\n{self.output()[-3000:]}")
            raise


@contextmanager
def running(command, log, *, stop=signal.SIGTERM, grace=10.0, **options):
    """Run `command` for the length of the block. `options` go to `subprocess.Popen`.

    It is then sent `stop`, and after `grace` seconds is killed with all its children.
    """
    process = Process(command, log, **options)
    try:
        yield process
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(grace)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
