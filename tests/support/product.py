"""Runs the real `berthline` command, as its users do."""

import os
import re
import secrets
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import requests

from tests.support.processes import free_port, running

COMMAND = Path(sys.executable).with_name("berthline")


class Product:
    """One installation: a data folder, a port, an administrator and the variables of its roles.

    `variables` are settings without their prefix, such as `REDIS_URL`. None unsets one.
    """

    def __init__(self, folder, command=COMMAND, **variables):
        self.folder, self.command = folder, command
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.token, self.password = secrets.token_hex(20), secrets.token_hex(8)
        self.variables = {
            "DATA_DIR": folder / "data",
            "PORT": self.port,
            "ADMIN_TOKEN": self.token,
            "ADMIN_PASSWORD": self.password,
            **variables,
        }
        folder.mkdir(exist_ok=True)

    def environment(self):
        """Leads to no cluster and no data of the developer's."""
        foreign = ("BERTHLINE_", "DJANGO_", "KUBE", "XDG_")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        ours = {f"BERTHLINE_{k}": str(v) for k, v in self.variables.items() if v is not None}
        return inherited | ours | {"HOME": str(self.folder), "TMPDIR": str(self.folder)}

    def sqlite(self):
        """A connection to its SQLite file, for a `with` block. Each statement commits itself."""
        file = self.variables["DATA_DIR"] / "berthline.sqlite3"
        return closing(sqlite3.connect(file, timeout=30, isolation_level=None))

    def run(self, *words):
        """Run a command to its end. The result's `stdout` holds both outputs."""
        return subprocess.run(
            [self.command, *map(str, words)],
            env=self.environment(),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )

    def start(self, role, *flags):
        """Run a role for the length of a `with` block, which gets its `Process` at once."""
        log = self.folder / f"{role}-{len(list(self.folder.glob('*.log')))}.log"
        log.touch()
        command = [self.command, role, *flags]
        return running(command, log, grace=30, env=self.environment(), cwd=self.folder)

    @contextmanager
    def scheduling(self, role, *flags):
        """As `start`, but waits until the API says that pods are being scheduled."""
        with self.start(role, *flags) as process:
            process.until(lambda: self.get("health/")["scheduling"], "scheduling to begin")
            yield process

    def queue_file(self, text):
        path = self.folder / "queues.yaml"
        path.write_text(text)
        return path

    def request(self, method, path, **options):
        """Call the API as the administrator. `path` is relative to /api/v1/."""
        headers = {"Authorization": f"Bearer {self.token}", **options.pop("headers", {})}
        url = f"{self.url}/api/v1/{path}"
        return requests.request(method, url, headers=headers, timeout=30, **options)

    def get(self, path, **query):
        response = self.request("GET", path, params=query)
        response.raise_for_status()
        return response.json()


def printed_link(process):
    """The address that a role prints once it serves. The demo's signs its visitor in."""
    pattern = re.compile(r"(?:is at|signs you in:) (\S+)\n")
    return process.until(lambda: pattern.search(process.output()), "the printed link")[1]
